"""The words of many columns at once, for the usual case in which every value is a finite number that needs no care.

``Column.words`` defines the words. Whatever is not plain is left to it.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .bitsets import narrowest

Numbers = NDArray[np.float64]
"""(columns, parts). A coder may overwrite them."""

FEW = 2**14
"""Comparisons that take less time than a few more calls of NumPy."""
SEARCHED = 64
"""Above this many cuts, searching is quicker than comparing with each."""


class _Bounded:
    def __init__(self, columns: Sequence[Any]) -> None:
        self._lows, self._highs = np.array([each.span for each in columns], float).T[:, :, None]

    def _hold(self, numbers: Numbers) -> bool:
        """Three times as quick as clipping."""
        least, greatest = (end(axis=1, keepdims=True) for end in (numbers.min, numbers.max))
        return bool(((least >= self._lows) & (greatest <= self._highs)).all())


class _Fixed(_Bounded):
    def __init__(self, columns: Sequence[Any]) -> None:
        super().__init__(columns)
        fields = [(each.gain * 2.0**each.exponent, each.offset) for each in columns]
        self._scales, self._offsets = np.array(fields, float).T[:, :, None]

    @staticmethod
    def takes(column: Any) -> bool:
        """If float64 holds its scale and every step exactly."""
        return abs(column.exponent) < 900 and max(abs(column.low), abs(column.high)) + abs(column.offset) < 2**52

    def __call__(self, numbers: Numbers) -> NDArray[Any]:
        with np.errstate(over="ignore"):
            numbers *= self._scales
        np.rint(numbers, out=numbers)
        numbers -= self._offsets
        return numbers if self._hold(numbers) else numbers.clip(self._lows, self._highs, out=numbers)


class _Whole(_Bounded):
    @staticmethod
    def takes(column: Any) -> bool:
        return True

    def __call__(self, numbers: Numbers) -> NDArray[Any] | None:
        return numbers if self._hold(numbers) and (np.floor(numbers) == numbers).all() else None


class _Ranks:
    """Its columns come with most cuts first."""

    def __init__(self, columns: Sequence[Any]) -> None:
        self._searched = [each.thresholds for each in columns if len(each.cuts) > SEARCHED]
        counts = np.array([len(each.cuts) for each in columns])
        self._cuts = np.full((counts[0], len(columns), 1), np.inf)
        for place, each in enumerate(columns):
            self._cuts[: len(each.cuts), place, 0] = each.thresholds
        start = len(self._searched)
        self._layers = [self._cuts[k, start : np.sum(counts > k)] for k in range(counts[start:].max(initial=0))]
        self._type = narrowest(0, counts[0])

    @staticmethod
    def takes(column: Any) -> bool:
        return True

    def __call__(self, numbers: Numbers) -> NDArray[Any]:
        if numbers.size * len(self._cuts) <= FEW:
            return (numbers > self._cuts).sum(axis=0)
        ranks, start = np.zeros(numbers.shape, self._type), len(self._searched)
        for place, cuts in enumerate(self._searched):
            ranks[place] = np.searchsorted(cuts, numbers[place])
        for cuts in self._layers:
            own = slice(start, start + len(cuts))
            ranks[own] += (numbers[own] > cuts).view(np.uint8)
        return ranks


CODERS: dict[str, Any] = {"fixed_column": _Fixed, "integer_column": _Whole, "rank_column": _Ranks}


class PlainRows:
    def __init__(self, columns: Sequence[Any]) -> None:
        taken = [place for place, each in enumerate(columns) if each.kind in CODERS and CODERS[each.kind].takes(each)]
        self.others = sorted(set(range(len(columns))) - set(taken))
        """The places of the columns that it leaves out."""
        self.places: list[int] = []
        """The places of those that it codes, in the order in which it takes their numbers."""
        self._coders = []
        for kind, coder in CODERS.items():
            if own := [place for place in taken if columns[place].kind == kind]:
                own.sort(key=lambda place: -len(columns[place].cuts) if coder is _Ranks else 0)
                rows = slice(len(self.places), len(self.places) + len(own))
                self._coders.append((coder([columns[place] for place in own]), rows, np.array(own)))
                self.places += own

    def code(self, numbers: Numbers, words: NDArray[Any]) -> bool:
        """Fills their rows of the (size, parts) ``words``, unless a value is not plain."""
        if not np.isfinite(numbers).all():
            return False
        for coder, rows, places in self._coders:
            if (coded := coder(numbers[rows])) is None:
                return False
            words[places] = coded.astype(words.dtype, copy=False)
        return True
