"""The comparator array. Hyperrectangles, rules, stumps and tree leaves all lower to it."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..errors import require
from ..stage import Integers, Vector, node
from .bitsets import BoxArray, Sides, exclusive_runs
from .sums import check_weights, sum_bounds

FEW_PARTS = 6
"""Up to here, taking parts one by one is quicker than working on sets of them."""


@node("boxes")
class Boxes(Vector):
    """``bias`` plus the weights of the boxes that hold the input.

    ``lows`` and ``highs`` are (boxes, features) inclusive bounds; one at the end of the feature's range is open, and
    costs nothing when baked. ``weights`` is (boxes, outputs). With ``nearest``, the boxes that count are those with
    the fewest features outside their bounds.
    """

    source: Vector
    lows: Integers
    highs: Integers
    weights: Integers
    bias: Integers
    nearest: bool = False

    def check(self) -> None:
        shape = (len(self.lows), self.source.size)
        require(self.lows.shape == self.highs.shape == shape, "a box needs bounds for each feature")
        least, greatest = self.source.bounds
        ordered = (least <= self.lows) & (self.lows <= self.highs) & (self.highs <= greatest)
        require(ordered.all(), "a box is empty, or reaches beyond its features' range")
        check_weights(self.weights, self.bias, len(self.lows), 1)

    @cached_property
    def bounds(self) -> tuple[Integers, Integers]:
        return sum_bounds(self.weights, self.bias, 0, 1)

    @cached_property
    def closed(self) -> NDArray[np.bool_]:
        """(boxes, features): whether the box bounds the feature on either side."""
        least, greatest = self.source.bounds
        return (self.lows > least) | (self.highs < greatest)

    @cached_property
    def runs(self) -> list[Integers]:
        """Consecutive boxes of which at most one counts for any part."""
        alone = list(np.arange(len(self.lows))[:, None])
        return alone if self.nearest else list(exclusive_runs(self.lows, self.highs))

    def evaluate(self, *inputs: Integers) -> Integers:
        rows = inputs[0]
        if len(rows) > FEW_PARTS:
            sums = self._array.sums(rows)
        else:
            sums = np.empty((len(rows), len(self.bias)), np.int64)
            for own, misses in zip(sums, map(self._sides.misses, rows), strict=True):
                own[:] = self.weights[np.flatnonzero(misses == (misses.min() if self.nearest else 0))].sum(axis=0)
        sums += self.bias
        return sums

    @cached_property
    def _sides(self) -> Sides:
        return Sides(self.lows, self.highs, *self.source.bounds)

    @cached_property
    def _array(self) -> BoxArray:
        return BoxArray(self._sides, self.runs, self.weights, self.nearest)
