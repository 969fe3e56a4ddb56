"""Weighted sums over a window."""

from functools import cached_property
from math import gcd

import numpy as np

from ..errors import require
from ..stage import Integers, node
from .map import Map, Plane, Window, check_window, narrowest, weighted_span


@node("filter")
class Filter(Window):
    """The sum of ``kernel`` × the window around each pixel, unflipped and exact."""

    source: Map
    kernel: Integers

    def check(self) -> None:
        require(self.kernel.ndim == 2 and self.kernel.any(), "a filter's kernel is a table with a weight in it")
        check_window(*self.kernel.shape)

    @property
    def radii(self) -> tuple[int, int]:
        return self.kernel.shape[0] // 2, self.kernel.shape[1] // 2

    @cached_property
    def span(self) -> tuple[int, int]:
        return weighted_span([(int(weight), self.source.span) for weight in self.kernel.flat])

    @cached_property
    def factors(self) -> dict[tuple[int, ...], list[int]]:
        """The kernel as a sum of column × row products. Columns that are multiples of each other share one."""
        factors: dict[tuple[int, ...], list[int]] = {}
        for place, column in enumerate(self.kernel.T.tolist()):
            if any(column):
                scale = gcd(*column) * (1 if next(filter(None, column)) > 0 else -1)
                row = factors.setdefault(tuple(weight // scale for weight in column), [0] * self.kernel.shape[1])
                row[place] = scale
        return factors

    @cached_property
    def _working_type(self) -> type[np.integer]:
        reach = int(np.abs(self.kernel).sum()) * max(1, -self.source.span[0], self.source.span[1])
        return narrowest(-reach, reach)

    def evaluate(self, *planes: Plane) -> Plane:
        height, width = planes[0].shape
        padded = repeat_edges(planes[0], *self.radii).astype(self._working_type, copy=False)
        # On the flat array a move along a row or a column is one contiguous slice, which NumPy adds fastest.
        flat, stride = padded.ravel(), padded.shape[1]
        total = np.zeros(height * stride, padded.dtype)
        for column, row in self.factors.items():
            down = _slide(flat, column, stride)
            across = _slide(down, row, 1)
            total[: len(across)] += across
        return total.reshape(height, stride)[:, :width].astype(self.dtype)


def repeat_edges(plane: Plane, rows: int, columns: int) -> Plane:
    height, width = plane.shape
    padded = np.empty((height + 2 * rows, width + 2 * columns), plane.dtype)
    middle = padded[rows : rows + height]
    middle[:, columns : columns + width] = plane
    middle[:, :columns], middle[:, columns + width :] = plane[:, :1], plane[:, -1:]
    padded[:rows], padded[rows + height :] = middle[0], middle[-1]
    return padded


def _slide(flat: Plane, weights: tuple[int, ...] | list[int], step: int) -> Plane:
    length = len(flat) - (len(weights) - 1) * step
    moved = [(weight, flat[place * step : place * step + length]) for place, weight in enumerate(weights) if weight]
    first, *others = [values if weight == 1 else values * weight for weight, values in moved]
    if not others:
        return first
    total = first + others[0]
    for term in others[1:]:
        total += term
    return total
