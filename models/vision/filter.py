"""Weighted sums over a window."""

from collections.abc import Sequence
from functools import cached_property
from math import gcd
from typing import Any

import numpy as np

from ..errors import require
from ..stage import Integers, node
from .map import OPENCV_DEPTHS, Map, Plane, Window, check_window, weighted_span

Taps = list[tuple[int, Any]]
"""The place and weight of each weight that is not 0."""
SMALL_PLANE = 2**13
"""Pixels up to which one call of OpenCV is quicker than several of NumPy."""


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

    @property
    def strip_margin(self) -> int | None:
        return None if self._is_box or self._separated else self.radii[0]

    @cached_property
    def _is_box(self) -> bool:
        return bool(np.all(self.kernel == 1)) and np.dtype(self.source.dtype).itemsize <= 2

    @cached_property
    def _short_kernel(self) -> Plane | None:
        """The kernel for OpenCV, if every partial sum fits 16 bits, so that its float32 is exact."""
        reach = int(np.abs(self.kernel).sum()) * max(1, -self.source.span[0], self.source.span[1])
        return self.kernel.astype(np.float32) if reach < 2**15 else None

    @cached_property
    def _separated(self) -> tuple[Plane, Plane] | None:
        if self._short_kernel is None or len(self.factors) > 1:
            return None
        ((column, row),) = self.factors.items()
        return np.array(row, np.float32), np.array(column, np.float32)

    def evaluate(self, *planes: Plane) -> Plane:
        import cv2

        plane, edge = planes[0], cv2.BORDER_REPLICATE
        if self._is_box:
            depth = cv2.CV_32S if self._short_kernel is None else cv2.CV_16S
            total = cv2.boxFilter(plane, depth, self.kernel.shape[::-1], normalize=False, borderType=edge)
        elif self._separated:
            total = cv2.sepFilter2D(plane, cv2.CV_16S, *self._separated, borderType=edge)
        elif self._short_kernel is not None and plane.size <= SMALL_PLANE and self.kernel.size < 50:
            # From 50 weights on, OpenCV may go through a Fourier transform, which is not exact.
            total = cv2.filter2D(plane, cv2.CV_16S, self._short_kernel, borderType=edge)
        else:
            total = self._in_integers(plane)
        return total.astype(self.dtype, order="C", copy=False)

    def _in_integers(self, plane: Plane) -> Plane:
        """Partial sums may wrap, but not the total, which fits the type."""
        height, width = plane.shape
        rows, columns = self.radii
        padded = repeat_edges(plane, rows, rows, columns, columns).astype(self.dtype, copy=False)
        # On the flat array a move along a row or a column is one contiguous slice, which NumPy adds fastest.
        flat, stride = padded.ravel(), padded.shape[1]
        total = np.zeros(height * stride, padded.dtype)
        inside = total[: len(total) - 2 * columns]
        for column, row in self._terms:
            inside += _slide(_slide(flat, column, 2 * rows, stride), row, 2 * columns, 1)
        return total.reshape(height, stride)[:, :width]

    @cached_property
    def _terms(self) -> list[list[Taps]]:
        def taps(weights: Sequence[int]) -> Taps:
            return [(place, weight) for place, weight in enumerate(np.array(weights).astype(self.dtype)) if weight]

        terms = [[taps(column), taps(row)] for column, row in self.factors.items()]
        return [term for term in terms if all(term)]


def repeat_edges(plane: Plane, top: int, bottom: int, left: int, right: int) -> Plane:
    if plane.dtype.type not in OPENCV_DEPTHS:
        return np.pad(plane, ((top, bottom), (left, right)), "edge")
    import cv2

    return cv2.copyMakeBorder(plane, top, bottom, left, right, cv2.BORDER_REPLICATE)


def _slide(flat: Plane, taps: Taps, reach: int, step: int) -> Plane:
    length = len(flat) - reach * step
    moved = [(weight, flat[place * step : place * step + length]) for place, weight in taps]
    first, *others = [values if weight == 1 else values * weight for weight, values in moved]
    if not others:
        return first
    total = first + others[0]
    for term in others[1:]:
        total += term
    return total
