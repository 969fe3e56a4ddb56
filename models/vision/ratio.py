"""Division of one map by another."""

from functools import cached_property

import numpy as np

from ..errors import require
from ..stage import node
from .map import Map, Plane


@node("ratio")
class Ratio(Map):
    """⌊numerator × 2^shift / denominator⌋, saturated to ``bits`` bits."""

    numerator: Map
    denominator: Map
    shift: int = 8
    bits: int = 8

    def check(self) -> None:
        super().check()
        require(self.numerator.span[0] >= 0, "a ratio's numerator cannot be negative")
        require(self.denominator.span[0] > 0, "a ratio's denominator must be above 0: add 1 to it")
        require(0 <= self.shift <= 24 and 1 <= self.bits <= 24, "a ratio's shift and bits are at most 24")
        require(self._largest < 2**53, "a ratio takes up to 53 bits")

    @cached_property
    def _largest(self) -> int:
        return max(self.numerator.span[1] << self.shift, self.denominator.span[1])

    @property
    def span(self) -> tuple[int, int]:
        return 0, 2**self.bits - 1

    @property
    def strip_margin(self) -> int:
        return 0

    def evaluate(self, *planes: Plane) -> Plane:
        # While both operands fit the mantissa, a rounded quotient never reaches the next integer.
        kind = np.float32 if self._largest < 2**24 else np.float64
        quotient = planes[0].astype(kind)
        quotient *= 2**self.shift
        quotient /= planes[1].astype(kind)
        return quotient.clip(kind(0), kind(self.span[1]), out=quotient).astype(self.dtype)
