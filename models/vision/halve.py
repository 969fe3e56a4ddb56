"""Halving a map's width and height."""

from functools import cached_property

import numpy as np

from ..errors import require
from ..stage import node, require_narrow
from .filter import repeat_edges
from .map import Map, Plane, narrowest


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
            plane = repeat_edges(plane, 1, 1)[1 : 1 + height + height % 2, 1 : 1 + width + width % 2]
        if self.statistic != "mean":
            pick = np.maximum if self.statistic == "maximum" else np.minimum
            rows = pick(plane[0::2], plane[1::2])
            return pick(rows[:, 0::2], rows[:, 1::2])
        plane = plane.astype(narrowest(min(0, 4 * self.span[0]), max(0, 4 * self.span[1]) + 2))
        rows = plane[0::2] + plane[1::2]
        return ((rows[:, 0::2] + rows[:, 1::2] + 2) >> 2).astype(self.dtype)
