"""Coding: from wide features to the few bits that a machine reads."""

from functools import cached_property

import numpy as np

from ..errors import require
from ..stage import Integers, Vector, node, require_narrow


@node("coding")
class Coding(Vector):
    """Code k is ((source[picks[k]] − offsets[k]) × gains[k]) >> shifts[k], saturated to ``bits`` unsigned bits.

    ``picks`` never falls, so that a circuit can code the features as they stream by.
    """

    source: Vector
    picks: Integers
    offsets: Integers
    gains: Integers
    shifts: Integers
    bits: int

    def check(self) -> None:
        shapes = {array.shape for array in (self.picks, self.offsets, self.gains, self.shifts)}
        require(shapes == {(len(self.picks),)} and len(self.picks), "a coding needs each constant for each code")
        require(np.all(np.diff(self.picks, prepend=0, append=self.source.size - 1) >= 0), "a coding's picks must rise")
        require(1 <= self.bits <= 30, f"codes have 1 to 30 bits, not {self.bits}")
        require(np.all((self.gains >= 0) & (self.shifts >= 0) & (self.shifts < 63)), "a coding's scale is negative")
        reach = np.abs(np.array(self.source.bounds, float)[:, self.picks] - self.offsets).max(axis=0)
        require_narrow(reach * np.maximum(self.gains, 1), "a coding")

    @cached_property
    def bounds(self) -> tuple[Integers, Integers]:
        return np.zeros(len(self.picks), np.int64), np.full(len(self.picks), 2**self.bits - 1, np.int64)

    @property
    def repeats(self) -> int:
        """The most codes that are made of one feature."""
        return int(np.bincount(self.picks).max())

    def evaluate(self, *inputs: Integers) -> Integers:
        scaled = ((inputs[0][:, self.picks] - self.offsets) * self.gains) >> self.shifts
        return np.clip(scaled, 0, 2**self.bits - 1)
