"""Zones: the part of a map that a measure covers."""

from ..errors import require
from ..stage import Node, node
from .map import Plane


@node("zone")
class Zone(Node):
    """A rectangle in pixels of the frame, or with ``ring`` only its outermost ``ring`` pixels.

    ``right`` and ``bottom`` are one past the end; 0 and below count back from the frame's far edge. What lies beyond
    the frame is left out. On a halved map every figure is halved, rounding up.
    """

    left: int = 0
    top: int = 0
    right: int = 0
    bottom: int = 0
    ring: int = 0

    def check(self) -> None:
        require(min(self.left, self.top, self.ring) >= 0, "a zone starts inside the frame")

    def inner(self, margin: int) -> "Zone":
        """The rectangle less ``margin`` pixels on each side."""
        require(not any(0 < end <= margin for end in (self.right, self.bottom)), "the zone is smaller than its margin")
        return Zone(self.left + margin, self.top + margin, self.right - margin, self.bottom - margin)

    def border(self, margin: int) -> "Zone":
        """What ``inner`` leaves out."""
        return self.but(ring=margin)

    def halved(self, times: int) -> "Zone":
        return Zone(**{name: -(-abs(v) >> times) * (-1 if v < 0 else 1) for name, v in self.parts().items()})

    @property
    def hole(self) -> "Zone | None":
        """The rectangle that a ring leaves out, if there is one."""
        solid = not self.ring or any(0 < end <= self.ring for end in (self.right, self.bottom))
        return None if solid else self.inner(self.ring)

    def cut(self, plane: Plane) -> list[Plane]:
        """The zone's pixels, as rectangles that do not overlap."""
        top, bottom, left, right = self._edges(*plane.shape)
        pieces = [plane[top:bottom, left:right]]
        if self.hole:
            upper, lower, start, end = self.hole._edges(*plane.shape)
            if upper < lower and start < end:
                above, below = plane[top:upper, left:right], plane[lower:bottom, left:right]
                pieces = [above, below, plane[upper:lower, left:start], plane[upper:lower, end:right]]
        return [piece for piece in pieces if piece.size]

    def _edges(self, height: int, width: int) -> tuple[int, int, int, int]:
        bottom = min(self.bottom, height) if self.bottom > 0 else max(0, height + self.bottom)
        right = min(self.right, width) if self.right > 0 else max(0, width + self.right)
        return self.top, bottom, self.left, right


WHOLE = Zone()
