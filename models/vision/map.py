"""Maps: stages that give an integer for each pixel."""

from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from ..errors import require
from ..stage import Stage, require_narrow

Plane = NDArray[Any]
WIDEST_WINDOW = 31
STRIP = 2**17
"""Pixels whose working arrays stay in the cache."""
OPENCV_DEPTHS: dict[Any, int] = {np.uint8: 0, np.uint16: 2, np.int16: 3, np.int32: 4}


class Map(Stage):
    def __post_init__(self) -> None:
        super().__post_init__()
        require_narrow(max(-self.span[0], self.span[1]), f"a {self.kind} map")

    @property
    def span(self) -> tuple[int, int]:
        """The least and greatest value on any frame. Gateware widths come from these."""
        raise NotImplementedError

    @cached_property
    def maps(self) -> tuple["Map", ...]:
        """The maps that it reads."""
        return tuple(source for source in self.inputs if isinstance(source, Map))

    @cached_property
    def halvings(self) -> int:
        """How often the frame was halved on the way here."""
        return self.maps[0].halvings if self.maps else 0

    @cached_property
    def dtype(self) -> type[np.integer]:
        return narrowest(*self.span)

    def check(self) -> None:
        require(len({source.halvings for source in self.maps}) <= 1, "maps of different sizes cannot be combined")

    def evaluate(self, *planes: Plane) -> Plane:
        """From one array for each of ``self.inputs`` to this map's own, of type ``dtype``."""
        raise NotImplementedError

    @property
    def strip_margin(self) -> int | None:
        """The rows that a strip needs beyond each end. None if it cannot be evaluated by strips, or gains nothing."""
        return None

    def evaluate_large(self, *planes: Plane) -> Plane:
        """The same as ``evaluate``, by strips where that saves time and memory."""
        margin = self.strip_margin
        if margin is None or planes[0].size <= 2 * STRIP:
            return self.evaluate(*planes)
        plane = np.empty(planes[0].shape, self.dtype)
        rows = max(STRIP // planes[0][0].size, 8 * margin, 1)
        for top in range(0, len(plane), rows):
            start = max(0, top - margin)
            strip = self.evaluate(*(each[start : top + rows + margin] for each in planes))
            plane[top : top + rows] = strip[top - start : top - start + rows]
        return plane


class Window(Map):
    """A map of each pixel's neighbourhood in ``source``. Beyond the frame, the edge pixel repeats."""

    source: Map

    @property
    def radii(self) -> tuple[int, int]:
        """How many rows and columns it reaches to each side."""
        raise NotImplementedError


def check_window(height: int, width: int) -> None:
    odd = all(side % 2 == 1 and 1 <= side <= WIDEST_WINDOW for side in (height, width))
    require(odd, f"a window's sides are odd and at most {WIDEST_WINDOW}, not {width} × {height}")


def narrowest(low: int, high: int) -> type[np.integer]:
    for kind, least, greatest in (np.uint8, 0, 255), (np.int16, -(2**15), 2**15 - 1), (np.uint16, 0, 2**16 - 1):
        if least <= low and high <= greatest:
            return cast(type[np.integer], kind)
    return np.int32 if low >= -(2**31) and high < 2**31 else np.int64


def weighted_span(terms: list[tuple[int, tuple[int, int]]]) -> tuple[int, int]:
    """The range of a sum of weight × value, from each weight and its value's range."""
    ends = [sorted((weight * low, weight * high)) for weight, (low, high) in terms]
    return sum(low for low, _ in ends), sum(high for _, high in ends)
