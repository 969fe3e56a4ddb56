"""The square root of a map."""

from functools import cached_property
from math import isqrt

import numpy as np

from ..errors import require
from ..stage import node
from .map import Map, Plane


@node("root")
class Root(Map):
    """⌊√source⌋."""

    source: Map

    def check(self) -> None:
        require(self.source.span[0] >= 0 and self.source.span[1] < 2**50, "a root takes unsigned maps of up to 50 bits")

    @cached_property
    def span(self) -> tuple[int, int]:
        return 0, isqrt(self.source.span[1])

    @property
    def strip_margin(self) -> int:
        return 0

    def evaluate(self, *planes: Plane) -> Plane:
        # Within these widths a rounded root never reaches the next integer.
        return np.sqrt(planes[0].astype(np.float32 if self.source.span[1] < 2**22 else np.float64)).astype(self.dtype)
