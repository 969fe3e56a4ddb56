"""The first step of training: every feature of every part, and what may be done with each."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

import numpy as np
from numpy.typing import NDArray

from ..classify.row import CategoryColumn, Row
from ..errors import require
from ..stage import Integers, Vector
from ..vision.measures import Measures

Picks = list[list[int]]
"""For each machine, the places of the words that it reads."""


@dataclass(frozen=True)
class Demand:
    """A guard of the user or the recipe: the word at ``place`` lies in ``low``..``high``, or the part is rejected."""

    place: int
    low: int
    high: int
    reason: str

    @staticmethod
    def on_measure(source: Measures, place: int, low: float, high: float, reason: str) -> "Demand":
        """From bounds in the measure's own units."""
        least, greatest = (int(ends[place]) for ends in source.bounds)
        low, high = (min(max(end / source.measures[place].unit, least - 1), greatest + 1) for end in (low, high))
        return Demand(place, math.ceil(low), math.floor(high), reason)


@dataclass(frozen=True)
class Features:
    """What the words of a wide source are for. Places are those of ``source``."""

    source: Row | Measures
    candidates: tuple[int, ...]
    """What selection chooses from."""
    guarded: tuple[int, ...] = ()
    """Guarded whatever selection keeps."""
    linked: tuple[tuple[int, ...], ...] = ()
    demands: tuple[Demand, ...] = ()
    frame_size: tuple[int, int] | None = None
    favoured: tuple[int, ...] = ()
    """Join what selection keeps, if there is room."""
    settled: Picks | None = None
    """Given when the circuit exists already. Then nothing is selected, and every word stays."""

    @property
    def categories(self) -> list[int]:
        return categories_of(self.source)

    def needed(self, picks: Picks) -> list[int]:
        """The words that an inspector with these picks keeps."""
        checked = [*self.guarded, *self.categories, *(demand.place for demand in self.demands)]
        needed = {*checked, *(place for each in picks for place in each)}
        return sorted(range(self.source.size) if self.settled else needed)

    def only(self, places: Sequence[int]) -> Row | Measures:
        if isinstance(self.source, Measures):
            return self.source.only(places)
        return self.source.but(columns=tuple(self.source.columns[place] for place in places))

    def linking(self, patterns: Iterable[str]) -> "Features":
        """With the features whose names match a pattern, such as ``arm*.mean``, taken or left together."""
        names, linked = self.source.word_names, list(self.linked)
        for pattern in patterns:
            linked.append(tuple(place for place in self.candidates if fnmatchcase(names[place], pattern)))
            require(linked[-1], f'--link "{pattern}" matches no feature')
        return replace(self, linked=tuple(linked))

    def units(self, places: Iterable[int]) -> list[tuple[int, ...]]:
        """``places`` in the sets that selection takes or leaves whole. Links that overlap are one set."""
        owners = {place: place for place in places}
        for link in self.linked:
            joined = {owners[place] for place in link if place in owners}
            owners = {place: min(joined) if owner in joined else owner for place, owner in owners.items()}
        units: dict[int, list[int]] = {}
        for place, owner in owners.items():
            units.setdefault(owner, []).append(place)
        return [tuple(unit) for unit in units.values()]

    def meet_demands(self, words: Integers) -> NDArray[np.bool_]:
        met = np.ones(len(words), bool)
        for demand in self.demands:
            met &= (demand.low <= words[:, demand.place]) & (words[:, demand.place] <= demand.high)
        return met


def categories_of(source: Vector) -> list[int]:
    """The words that number a nominal column's values. They refuse a value that training never saw."""
    columns = source.columns if isinstance(source, Row) else ()
    return [p for p, column in enumerate(columns) if isinstance(column, CategoryColumn) and column.other is None]
