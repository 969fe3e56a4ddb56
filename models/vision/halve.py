"""Halving a map's width and height."""

from functools import cached_property

import numpy as np

from ..errors import require
from ..stage import node, require_narrow
from .filter import repeat_edges
from .map import Map, Plane


@node("halve")
class Halve(Map):
    """The mean of each 2 × 2 block, rounded half up, or its minimum or maximum. An odd last row or column repeats."""

    source: Map
    statistic: str = "mean"

    def check(self) -> None:
        require(self.statistic in ("mean", "minimum", "maximum"), f'halving cannot take the "{self.statistic}"')
        require_narrow(4 * max(-self.span[0], self.span[1]) + 2, "halving")

    @property
    def span(self) -> tuple[int, int]:
        return self.source.span

    @cached_property
    def halvings(self) -> int:
        return self.source.halvings + 1

    def evaluate(self, *planes: Plane) -> Plane:
        plane = planes[0]
        height, width = plane.shape
        if height % 2 or width % 2:
            plane = repeat_edges(plane, 0, height % 2, 0, width % 2)
        if self.statistic == "mean" and plane.itemsize <= 2:
            import cv2

            return cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        if self.statistic == "mean":
            return ((_in_pairs(np.add, plane.astype(np.int64)) + 2) >> 2).astype(self.dtype)
        return _in_pairs(np.maximum if self.statistic == "maximum" else np.minimum, plane)


def _in_pairs(join: np.ufunc, plane: Plane) -> Plane:
    rows = join(plane[0::2], plane[1::2]).ravel()
    return join(rows[0::2], rows[1::2]).reshape(len(plane) // 2, -1)
