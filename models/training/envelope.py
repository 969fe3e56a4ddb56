"""The guard that is learned: bounds around the parts that training saw."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..classify.decision import REASONS, UNKNOWN
from ..classify.guard import Guard
from ..classify.row import FixedColumn, Row
from ..stage import Integers
from ..vision.measure import Measure
from ..vision.measures import Feature, Measures
from .examples import Examples

MARGINS = (0.25, 0.3, 0.35, 0.4, 0.5, 0.75, 1, 1.5, 2, 3, 4)
"""Shares of the parts' range that may be added on each side."""
WIDEST_VITAL = 0.5
"""The margin of a recipe's guarded measures. Beyond it they begin to miss a dead lamp."""
SHARE_OF_FAR = 0.2


@dataclass(frozen=True)
class Envelope:
    source: Row | Measures
    margins: NDArray[np.float64]

    @staticmethod
    def tuned(
        source: Row | Measures, good: Examples, watched: Collection[int], vital: Collection[int], far: float, seed: int
    ) -> "Envelope":
        """The narrowest margins with which held-out good parts use no more than their share of the FAR limit.

        Words that are not ``watched`` have no bounds.
        """
        splits = [(_ends(good.words[learn]), good.words[held]) for learn, held in good.inner_folds(seed)]

        def alarms(margins: NDArray[np.float64]) -> int:
            guards = ((Envelope(source, margins).around(ends), held) for ends, held in splits)
            return sum(int(guard.evaluate(held).sum()) for guard, held in guards)

        margins = np.full(source.size, np.inf)
        for places, widest in (list(vital), WIDEST_VITAL), ([p for p in watched if p not in vital], MARGINS[-1]):
            margins[places] = widest
            allowed = max(alarms(margins), SHARE_OF_FAR * far * len(good))
            for margins[places] in MARGINS:
                if alarms(margins) <= allowed:
                    break
        return Envelope(source, margins)

    def around(self, words: Integers) -> Guard:
        (least, greatest), (low, high) = self.source.bounds, _ends(words)
        watched = np.isfinite(self.margins)
        margins = np.where(watched, self.margins, 0)
        below = above = np.ceil(margins * (high - low)).astype(np.int64)
        if isinstance(self.source, Measures):
            # Light and sharpness act as factors. A plain margin below a measure often reaches past zero,
            # and would then let a dark, flat or blurred frame in.
            factors = [_is_factor(each) for each in self.source.measures]
            by_ratio = np.ceil(low * (1 - (np.maximum(low, 0) / np.maximum(high, 1)) ** margins)).astype(np.int64)
            below = np.where(factors, by_ratio, below)
        # The ends of a column's word stand for every value beyond, so they never lie inside.
        columns = self.source.columns if isinstance(self.source, Row) else ()
        spare = np.array([isinstance(column, FixedColumn) for column in columns] or 0, int)
        lows = np.where(watched, np.maximum(low - below, least + spare), least)
        highs = np.where(watched, np.minimum(high + above, greatest - spare), greatest)
        return Guard(self.source, lows, highs, REASONS[UNKNOWN])


def _is_factor(feature: Feature) -> bool:
    """A root is steep near zero, so good parts would keep falling below a bound that never gets there."""
    return isinstance(feature, Measure) and feature.statistic != "minimum" and not feature.root


def _ends(words: Integers) -> Integers:
    return np.stack([words.min(axis=0), words.max(axis=0)])
