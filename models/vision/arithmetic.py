"""Arithmetic between maps, pixel by pixel."""

from functools import cached_property

import numpy as np

from ..errors import require
from ..stage import node, require_narrow
from .map import OPENCV_DEPTHS, Map, Plane, narrowest, weighted_span


@node("blend")
class Blend(Map):
    """(Σ weight × map + offset) >> shift, held within ``floor`` and ``ceiling`` where they are given."""

    sources: tuple[Map, ...]
    weights: tuple[int, ...]
    offset: int = 0
    shift: int = 0
    floor: int | None = None
    ceiling: int | None = None

    def check(self) -> None:
        super().check()
        require(len(self.sources) == len(self.weights) > 0, "a blend needs a weight for each map")
        require(all(self.weights) and 0 <= self.shift < 62, "a blend's weights are not 0, and its shift is 0 to 61")
        require(None in (self.floor, self.ceiling) or self.floor <= self.ceiling, "a floor lies above its ceiling")  # type: ignore
        require_narrow(self._reach, "a blend")

    @cached_property
    def free_span(self) -> tuple[int, int]:
        """The range before ``floor`` and ``ceiling``."""
        low, high = weighted_span([(w, source.span) for w, source in zip(self.weights, self.sources, strict=True)])
        return (low + self.offset) >> self.shift, (high + self.offset) >> self.shift

    @cached_property
    def span(self) -> tuple[int, int]:
        low, high = self.free_span
        if self.floor is not None:
            low, high = max(low, self.floor), max(high, self.floor)
        if self.ceiling is not None:
            low, high = min(low, self.ceiling), min(high, self.ceiling)
        return low, high

    @cached_property
    def _reach(self) -> int:
        terms = (abs(w) * max(1, -s.span[0], s.span[1]) for w, s in zip(self.weights, self.sources, strict=True))
        return max(sum(terms) + abs(self.offset), -self.span[0], self.span[1])

    @property
    def strip_margin(self) -> int | None:
        return None if self._in_one_pass else 0

    @cached_property
    def _in_one_pass(self) -> tuple[float, float, float] | None:
        """Two gains and an offset, where float32 holds every step exactly and its rounding acts as the shift does."""
        short = all(np.dtype(each.dtype).itemsize <= 2 for each in (self, *self.sources))
        if not (short and len(self.sources) <= 2 and self._reach + 2**self.shift < 2**23):
            return None
        first, second = (*self.weights, 0)[:2]
        return first / 2**self.shift, second / 2**self.shift, (self.offset + 0.5) / 2**self.shift - 0.5

    @cached_property
    def _held_by_type(self) -> bool:
        """Whether saturating to ``dtype`` does all that ``floor`` and ``ceiling`` ask."""
        limits = np.iinfo(self.dtype)
        return self.span == (max(self.free_span[0], limits.min), min(self.free_span[1], limits.max))

    def evaluate(self, *planes: Plane) -> Plane:
        if not (gains := self._in_one_pass):
            return self._in_integers(planes)
        import cv2

        if gains == (1, -1, 0):
            total = cv2.subtract(*planes, dtype=OPENCV_DEPTHS[self.dtype])
        else:
            total = cv2.addWeighted(planes[0], gains[0], planes[-1], *gains[1:], dtype=OPENCV_DEPTHS[self.dtype])
        return total if self._held_by_type else total.clip(*map(self.dtype, self.span), out=total)

    def _in_integers(self, planes: tuple[Plane, ...]) -> Plane:
        kind = narrowest(-self._reach, self._reach)
        total = planes[0].astype(kind)
        if self.weights[0] != 1:
            total *= self.weights[0]
        for weight, plane in zip(self.weights[1:], planes[1:], strict=True):
            term = plane.astype(kind, copy=False)
            (np.add if weight > 0 else np.subtract)(total, term if abs(weight) == 1 else term * abs(weight), out=total)
        if self.offset:
            total += self.offset
        if self.shift:
            total >>= self.shift
        if self.span != self.free_span:
            total.clip(kind(self.span[0]), kind(self.span[1]), out=total)
        return total.astype(self.dtype, copy=False)


@node("absolute")
class Absolute(Map):
    source: Map

    @cached_property
    def span(self) -> tuple[int, int]:
        return 0, max(-self.source.span[0], self.source.span[1])

    def evaluate(self, *planes: Plane) -> Plane:
        return np.abs(planes[0].astype(self._signed, copy=False)).astype(self.dtype, copy=False)

    @cached_property
    def _signed(self) -> type[np.integer]:
        return narrowest(-self.span[1], self.span[1])


@node("between")
class Between(Map):
    """1 where ``low`` ≤ source ≤ ``high``, else 0."""

    source: Map
    low: int
    high: int

    @property
    def span(self) -> tuple[int, int]:
        return 0, 1

    def evaluate(self, *planes: Plane) -> Plane:
        return ((planes[0] >= self.low) & (planes[0] <= self.high)).view(np.uint8)


@node("pick")
class Pick(Map):
    """The least or greatest of some maps."""

    sources: tuple[Map, ...]
    greatest: bool

    def check(self) -> None:
        super().check()
        require(self.sources, "a pick needs a map")

    @cached_property
    def span(self) -> tuple[int, int]:
        lows, highs = zip(*(source.span for source in self.sources), strict=True)
        return (max(lows), max(highs)) if self.greatest else (min(lows), min(highs))

    def evaluate(self, *planes: Plane) -> Plane:
        picked = planes[0]
        for plane in planes[1:]:
            picked = (np.maximum if self.greatest else np.minimum)(picked, plane)
        return picked.astype(self.dtype, copy=False)


@node("product")
class Product(Map):
    left: Map
    right: Map

    @cached_property
    def span(self) -> tuple[int, int]:
        corners = [a * b for a in self.left.span for b in self.right.span]
        return 0 if self.left == self.right else min(corners), max(corners)

    def evaluate(self, *planes: Plane) -> Plane:
        # Casting may wrap a factor, but not the product, which fits the type.
        return np.multiply(*planes, dtype=self.dtype, casting="unsafe")
