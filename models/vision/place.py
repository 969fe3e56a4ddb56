"""Maps that depend on where a pixel lies. ``like`` gives them their size, and its values are not read."""

from functools import cached_property

import numpy as np

from ..errors import require
from ..stage import Integers, in_order, node
from .map import Map, Plane
from .pixels import LONGEST_SIDE, Camera


@node("coordinate")
class Coordinate(Map):
    """Each pixel's "x" or "y"."""

    like: Map
    axis: str

    def check(self) -> None:
        require(self.axis in ("x", "y"), f'an axis is "x" or "y", not "{self.axis}"')

    @property
    def span(self) -> tuple[int, int]:
        return 0, max(1, (LONGEST_SIDE - 1) >> self.halvings)

    def evaluate(self, *planes: Plane) -> Plane:
        y, x = np.indices(planes[0].shape, self.dtype, sparse=True)
        return np.broadcast_to(x if self.axis == "x" else y, planes[0].shape).copy()


@node("reference")
class Reference(Map):
    """A stored picture, which lies in block RAM. The camera's ``size`` must be set."""

    like: Map
    picture: Integers

    def check(self) -> None:
        sizes = [stage.size for stage in in_order([self.like]) if isinstance(stage, Camera)]
        require(sizes[0], "a reference needs a camera of one size: use camera.but(size=(width, height))")
        shape = tuple(((side - 1) >> self.halvings) + 1 for side in reversed(sizes[0] or ()))
        require(self.picture.shape == shape, f"the reference has the shape {self.picture.shape}, not {shape}")

    @cached_property
    def span(self) -> tuple[int, int]:
        return min(0, int(self.picture.min())), max(self.like.span[1], int(self.picture.max()))

    def evaluate(self, *planes: Plane) -> Plane:
        return self.picture.astype(self.dtype)
