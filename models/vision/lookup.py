"""Any function of a narrow map, as a table."""

from functools import cached_property

import numpy as np

from ..errors import require
from ..stage import Integers, node
from .map import OPENCV_DEPTHS, Map, Plane


@node("lookup")
class Lookup(Map):
    source: Map
    values: Integers

    def check(self) -> None:
        low, high = self.source.span
        require(low >= 0 and high < 2**12, "a look-up takes unsigned maps of up to 12 bits")
        require(self.values.shape == (high + 1,), f"a look-up needs a value for each of 0 to {high}")

    @cached_property
    def span(self) -> tuple[int, int]:
        return int(self.values.min()), int(self.values.max())

    @property
    def strip_margin(self) -> int:
        return 0

    def evaluate(self, *planes: Plane) -> Plane:
        if planes[0].itemsize == 1 and self.dtype in OPENCV_DEPTHS:
            import cv2

            return cv2.LUT(planes[0], self._table)
        return self._table.take(planes[0])

    @cached_property
    def _table(self) -> Plane:
        return np.pad(self.values, (0, max(0, 256 - len(self.values)))).astype(self.dtype)
