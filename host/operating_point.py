"""Trading false alarms against missed flaws in a finished model: only its threshold changes."""

import math
from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from ..models.classify.decision import TWO_WAY
from ..models.errors import require
from ..models.inspector import Inspector, Label, Result
from ..models.scoring import Limits, score
from ..models.training.digests import out_of_fold
from ..models.training.threshold import operating_point

_SLICES = 5


def threshold_of(inspector: Inspector) -> float | None:
    """The score above which a part is flawed, if the model decides that way."""
    decision = inspector.decision
    scored = decision.rule in TWO_WAY and inspector.good == inspector.labels[0]
    return ((decision.threshold or 0) + 0.5) * inspector.score_unit if scored else None


def limits_of(inspector: Inspector, far: float | None = None, ndr: float | None = None) -> Limits:
    """The model's own specification, with ``far`` and ``ndr`` in its place where given."""
    own = Limits(**inspector.record.get("limits", {}))
    return Limits(own.far if far is None else far, own.ndr if ndr is None else ndr)


def move_threshold(
    inspector: Inspector, *, at: float | None = None, far: float | None = None, ndr: float | None = None
) -> Inspector:
    """With its threshold ``at`` a score, or else where λ is least for the limits ``far`` and ``ndr`` (fractions)."""
    require(threshold_of(inspector) is not None, "the model has no threshold between a good class and flawed parts")
    limits, (truth, results) = limits_of(inspector, far, ndr), out_of_fold(inspector)
    moved = "by hand" if at is not None else "for its limits"
    if at is None:
        require(truth, "the model was not trained here and keeps no scores to choose from: give the threshold, --at")
        at = _best(inspector, truth, results, limits)
    low, high = (int(ends[1]) for ends in inspector.decision.bounds)
    within = low * inspector.score_unit <= at < high * inspector.score_unit
    require(within, f"the model's scores lie from {low * inspector.score_unit:g} to {high * inspector.score_unit:g}")
    record = {**inspector.record, "limits": asdict(limits), "threshold_moved": moved}
    record.pop("shrunk", None)  # its figures are those of the old threshold
    steps = math.floor(round(at / inspector.score_unit, 3))  # a part's own score must not fall a step short
    inspector = inspector.but(decision=inspector.decision.but(threshold=steps), record=record)
    if truth:
        record = {**record, "scores": score(truth, held_out_results(inspector), inspector.good, limits).to_json()}
    return inspector.but(record=record)


def held_out_results(inspector: Inspector) -> list[Result]:
    """The out-of-fold result of each training part, at the model's present operating point."""
    (truth, results), moved = out_of_fold(inspector), inspector.record.get("threshold_moved")
    if not (moved and results):
        return results
    thresholds = [threshold_of(inspector) or 0.0] * _SLICES
    if moved == "for its limits":
        # No part may help to set the threshold that judges it.
        for held in range(_SLICES):
            others = [place for place in range(len(truth)) if place % _SLICES != held]
            each = [truth[place] for place in others], [results[place] for place in others]
            thresholds[held] = _best(inspector, *each, limits_of(inspector))
    return [_decided(inspector, result, thresholds[place % _SLICES]) for place, result in enumerate(results)]


def _best(inspector: Inspector, truth: Sequence[Label], results: Sequence[Result], limits: Limits) -> float:
    flawed = np.array([label != inspector.good for label in truth])
    require(0 < flawed.sum() < len(flawed), "the model has too few flawed parts to choose a threshold from: give --at")
    return operating_point(np.array([result.score for result in results]), flawed, limits)[0]


def _decided(inspector: Inspector, result: Result, threshold: float) -> Result:
    good, *flaws = inspector.labels
    if result.reason or (result.score > threshold) == (result.label != good):
        return result
    # Which flaw a part that passed would have been given is not kept.
    return result._replace(label=good if result.label != good else flaws[0] if len(flaws) == 1 else "flawed")
