"""The box machine as a map: a score for each cell of a frame."""

from functools import cached_property

import numpy as np

from ..classify.boxes import Boxes
from ..errors import require
from ..stage import Integers, Vector, node
from .map import Map, Plane

DEEPEST = 5
MOST_TREES = 1024
_BLOCK = 2**17
"""Comparisons that are made at once, so that they stay in the cache."""


@node("cell")
class Cell(Vector):
    """The values of some maps at one place, as a machine reads them."""

    lows: Integers
    highs: Integers

    @property
    def bounds(self) -> tuple[Integers, Integers]:
        return self.lows, self.highs


@node("cell score")
class CellScore(Map):
    """The sum of one leaf of each tree.

    All branches of a tree ask the same questions, so that a leaf costs one look-up table a bit. Question k of tree t
    is whether map ``picks[t, k]`` is above ``cuts[t, k]``, and its answer is bit k of the place in ``leaves[t]``.
    """

    sources: tuple[Map, ...]
    picks: Integers
    cuts: Integers
    leaves: Integers

    def check(self) -> None:
        super().check()
        require(self.picks.ndim == 2 and self.picks.shape == self.cuts.shape, "a cell score needs a cut for each pick")
        trees, depth = self.picks.shape
        sized = 1 <= trees <= MOST_TREES and 1 <= depth <= DEEPEST
        require(sized, f"a cell score has 1 to {MOST_TREES} trees of 1 to {DEEPEST} questions")
        require(self.leaves.shape == (trees, 2**depth), "a cell score needs a leaf for each set of answers")
        require(np.all((self.leaves > -(2**15)) & (self.leaves < 2**15)), "a cell score's leaves have up to 16 bits")
        require(np.all((self.picks >= 0) & (self.picks < len(self.sources))), "a cell score picks a map that it lacks")
        lows, highs = (ends[self.picks] for ends in self._cell.bounds)
        require(np.all((lows <= self.cuts) & (self.cuts < highs)), "a cell score's cut lies outside its map's range")

    @cached_property
    def span(self) -> tuple[int, int]:
        return int(self.leaves.min(axis=1).sum()), int(self.leaves.max(axis=1).sum())

    @cached_property
    def _cell(self) -> Cell:
        return Cell(*np.array([source.span for source in self.sources], np.int64).T)

    @cached_property
    def machine(self) -> Boxes:
        """The same sum, with a box for each leaf that can be reached."""
        trees, count = self.leaves.shape
        lows, highs = (np.tile(ends, (trees, count, 1)) for ends in self._cell.bounds)
        for (tree, question), pick in np.ndenumerate(self.picks):
            above, cut = np.arange(count) >> question & 1 == 1, self.cuts[tree, question]
            lows[tree, above, pick] = np.maximum(lows[tree, above, pick], cut + 1)
            highs[tree, ~above, pick] = np.minimum(highs[tree, ~above, pick], cut)
        reached = (lows <= highs).all(axis=2)
        return Boxes(self._cell, lows[reached], highs[reached], self.leaves[reached][:, None], np.zeros(1, np.int64))

    @property
    def strip_margin(self) -> int:
        return 0

    def evaluate(self, *planes: Plane) -> Plane:
        values = np.stack([plane.ravel() for plane in planes])
        cuts, leaves = self.cuts.astype(values.dtype), self.leaves.astype(np.int16)
        total, step = np.zeros(values.shape[1], np.int32), max(1, _BLOCK // values.shape[1])
        for start in range(0, len(leaves), step):
            trees = slice(start, start + step)
            places = answers(values, self.picks[trees], cuts[trees])
            first = np.arange(len(places))[:, None] * leaves.shape[1]
            total += leaves[trees].take(places + first if step > 1 else places).sum(axis=0, dtype=np.int32)
        return total.reshape(planes[0].shape).astype(self.dtype)


def answers(values: Plane, picks: Integers, cuts: Plane) -> Plane:
    """(trees, cells) places among the leaves, from (maps, cells) ``values``."""
    places = np.zeros((len(picks), values.shape[1]), np.uint8)
    for question in reversed(range(picks.shape[1])):
        places += places
        places += (values[picks[:, question]] > cuts[:, question, None]).view(np.uint8)
    return places
