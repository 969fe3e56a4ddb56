"""FAR against NDR, as the threshold moves."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..evaluation import Evaluation
from ..operating_point import threshold_of

WIDTH, HEIGHT = 440, 320
TICKS = (0, 0.01, 0.05, 0.2, 0.5, 1)
_MOST_POINTS = 400


class Point(NamedTuple):
    threshold: str
    false_alarms: int
    misses: int
    x: float
    y: float


@dataclass(frozen=True)
class Tradeoff:
    points: list[Point]
    """By rising threshold."""
    current: int
    """The place of the model's own threshold."""


def position(far: float, ndr: float) -> tuple[float, float]:
    """On the chart. Square roots spread out the small rates that matter, and still reach 0."""
    return round(WIDTH * far**0.5, 1), round(HEIGHT * (1 - ndr**0.5), 1)


def tradeoff(evaluation: Evaluation) -> Tradeoff | None:
    inspector, own = evaluation.inspector, threshold_of(evaluation.inspector)
    flawed = np.array([label != inspector.good for label in evaluation.data.true_labels])
    if own is None or flawed.all() or not flawed.any():
        return None
    scores = np.array([np.inf if result.reason else result.score for result in evaluation.results])
    if not evaluation.out_of_fold:
        # Some guards judge only the parts that pass, so they would stop more at a higher threshold.
        decision = inspector.decision
        lenient = inspector.but(decision=decision.but(threshold=int(decision.bounds[1][1])))
        scores[lenient.decide(evaluation.features)[:, 2] != 0] = np.inf
    good, bad = np.sort(scores[~flawed]), np.sort(scores[flawed])
    distinct = np.unique(scores[np.isfinite(scores)])
    half = inspector.score_unit / 2
    cuts = np.concatenate([distinct[:1] - half, (distinct[:-1] + distinct[1:]) / 2, distinct[-1:] + half])
    decimals = max(1, 1 - math.floor(math.log10(half)))  # enough to tell any two scores apart

    def mistakes(cuts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return len(good) - np.searchsorted(good, cuts, "right"), np.searchsorted(bad, cuts, "right")

    # Keep points that lie evenly along the curve as it is drawn.
    false_alarms, misses = mistakes(cuts)
    along = np.sqrt(misses / len(bad)) - np.sqrt(false_alarms / len(good))
    cuts = np.union1d(cuts[np.unique(np.round(along * _MOST_POINTS / 2), return_index=True)[1]], [own])
    points = [
        Point(f"{cut:.{decimals}f}", int(alarms), int(missed), *position(alarms / len(good), missed / len(bad)))
        for cut, alarms, missed in zip(cuts, *mistakes(cuts), strict=True)
    ]
    return Tradeoff(points, int(np.searchsorted(cuts, own)))
