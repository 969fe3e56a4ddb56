"""The median of a window."""

import numpy as np

from ..errors import require
from ..stage import node
from .map import Map, Plane, Window


@node("median")
class Median(Window):
    source: Map
    size: int = 3

    def check(self) -> None:
        require(self.size in (3, 5), f"a median is 3 or 5 wide, not {self.size}")
        require(np.dtype(self.source.dtype).itemsize <= 2, "a median takes maps of up to 16 bits")

    @property
    def radii(self) -> tuple[int, int]:
        return self.size // 2, self.size // 2

    @property
    def span(self) -> tuple[int, int]:
        return self.source.span

    def evaluate(self, *planes: Plane) -> Plane:
        import cv2

        # OpenCV is twenty times slower on rows that are shorter than its vectors, and one holds fewer floats.
        plane = np.ascontiguousarray(planes[0], np.float32 if planes[0].shape[1] < 72 else None)
        return cv2.medianBlur(plane, self.size).astype(self.dtype, copy=False)
