"""The least or greatest value in a window: erosion and dilation."""

from functools import cached_property

import numpy as np

from ..errors import require
from ..stage import node
from .map import Map, Plane, Window, check_window


@node("extreme")
class Extreme(Window):
    source: Map
    height: int
    width: int
    greatest: bool

    def check(self) -> None:
        check_window(self.height, self.width)
        require(max(-self.span[0], self.span[1]) < 2**53, "a window's extreme takes maps of up to 53 bits")

    @property
    def radii(self) -> tuple[int, int]:
        return self.height // 2, self.width // 2

    @property
    def span(self) -> tuple[int, int]:
        return self.source.span

    @cached_property
    def _window(self) -> Plane:
        return np.ones((self.height, self.width), np.uint8)

    def evaluate(self, *planes: Plane) -> Plane:
        import cv2

        plane = planes[0] if planes[0].itemsize <= 2 else planes[0].astype(np.float64)
        extreme = (cv2.dilate if self.greatest else cv2.erode)(plane, self._window, borderType=cv2.BORDER_REPLICATE)
        return extreme.astype(self.dtype, copy=False)
