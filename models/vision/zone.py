"""Zones: the part of a map that a measure covers."""

from functools import cached_property
from itertools import pairwise

from ..errors import require
from ..stage import Node, node
from .map import Plane

PARTS = 256


@node("zone")
class Zone(Node):
    """A rectangle in pixels of the frame, or with ``ring`` only its outermost ``ring`` pixels.

    ``right`` and ``bottom`` are one past the end; 0 and below count back from the frame's far edge. What lies beyond
    the frame is left out. On a halved map every figure is halved, rounding up. A ``relative`` zone's edges are
    in 256ths of the map's width and height instead, rounded down.
    """

    left: int = 0
    top: int = 0
    right: int = 0
    bottom: int = 0
    ring: int = 0
    relative: bool = False

    def check(self) -> None:
        require(min(self.left, self.top, self.ring) >= 0, "a zone starts inside the frame")
        if self.relative:
            ordered = self.left < self.right <= PARTS and self.top < self.bottom <= PARTS
            require(ordered and not self.ring, f"a relative zone is a plain rectangle within 0 to {PARTS}")

    @staticmethod
    def grid(columns: int, rows: int) -> list["Zone"]:
        """Zones that tile a frame of any size, row by row."""
        xs, ys = ([PARTS * k // count for k in range(count + 1)] for count in (columns, rows))
        return [Zone(x0, y0, x1, y1, relative=True) for y0, y1 in pairwise(ys) for x0, x1 in pairwise(xs)]

    def inner(self, margin: int) -> "Zone":
        """The rectangle less ``margin`` pixels on each side."""
        require(not self.relative, "a relative zone has no margin in pixels")
        require(not any(0 < end <= margin for end in (self.right, self.bottom)), "the zone is smaller than its margin")
        return Zone(self.left + margin, self.top + margin, self.right - margin, self.bottom - margin)

    def border(self, margin: int) -> "Zone":
        """What ``inner`` leaves out."""
        return self.but(ring=margin)

    def halved(self, times: int) -> "Zone":
        figures = (self.left, self.top, self.right, self.bottom, self.ring)
        left, top, right, bottom, ring = (-(-abs(v) >> times) * (-1 if v < 0 else 1) for v in figures)
        return self if self.relative or not times else Zone(left, top, right, bottom, ring)

    @cached_property
    def hole(self) -> "Zone | None":
        """The rectangle that a ring leaves out, if there is one."""
        solid = not self.ring or any(0 < end <= self.ring for end in (self.right, self.bottom))
        return None if solid else self.inner(self.ring)

    @cached_property
    def _is_whole(self) -> bool:
        return self == WHOLE

    def cut(self, plane: Plane) -> list[Plane]:
        """The zone's pixels, as rectangles that do not overlap."""
        if self._is_whole:
            return [plane]
        top, bottom, left, right = self._edges(*plane.shape)
        pieces = [plane[top:bottom, left:right]]
        if self.hole:
            upper, lower, start, end = self.hole._edges(*plane.shape)
            if upper < lower and start < end:
                above, below = plane[top:upper, left:right], plane[lower:bottom, left:right]
                pieces = [above, below, plane[upper:lower, left:start], plane[upper:lower, end:right]]
        return [piece for piece in pieces if piece.size]

    def _edges(self, height: int, width: int) -> tuple[int, int, int, int]:
        if self.relative:
            top, bottom = (height * edge // PARTS for edge in (self.top, self.bottom))
            return top, bottom, width * self.left // PARTS, width * self.right // PARTS
        bottom = min(self.bottom, height) if self.bottom > 0 else max(0, height + self.bottom)
        right = min(self.right, width) if self.right > 0 else max(0, width + self.right)
        return self.top, bottom, self.left, right


WHOLE = Zone()
