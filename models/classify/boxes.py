"""The comparator array. Hyperrectangles, rules, stumps and tree leaves all lower to it."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..errors import require
from ..stage import Integers, Vector, node
from .sums import blocks, check_weights, sum_bounds, weighted_sums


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

    def evaluate(self, *inputs: Integers) -> Integers:
        rows = inputs[0]
        sums = np.empty((len(rows), len(self.bias)), np.int64)
        for block in blocks(len(rows), len(self.lows)):
            missed = self.missed(rows[block])
            counted = missed == (missed.min(axis=1, keepdims=True) if self.nearest else 0)
            sums[block] = weighted_sums(counted, self.weights, 1) + self.bias
        return sums

    def missed(self, rows: Integers) -> NDArray[np.uint16]:
        """(parts, boxes): how many features lie outside the box."""
        missed = np.zeros((len(self.lows), len(rows)), np.uint16)
        for feature in np.flatnonzero(self.closed.any(axis=0)):
            boxes = np.flatnonzero(self.closed[:, feature])
            values = rows[:, feature]
            missed[boxes] += (values < self.lows[boxes, feature, None]) | (values > self.highs[boxes, feature, None])
        return missed.T
