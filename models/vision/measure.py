"""One number from the pixels of a map."""

from math import isqrt

import numpy as np

from ..errors import require
from ..stage import Stage, node
from .map import STRIP, Map, Plane
from .pixels import LONGEST_SIDE
from .zone import WHOLE, Zone

FRACTION_BITS = {"mean": 8, "deviation": 8, "minimum": 0, "maximum": 0, "count": 0, "share": 20}
MOMENT_BITS = 16
"""Fractional bits of the two means that a deviation is made from."""
ROOT_BITS = 4
"""Fractional bits that taking the root adds."""


@node("measure")
class Measure(Stage):
    """One number from the pixels of a map in a zone, in fixed point and rounded down. An empty zone gives 0.

    ``statistic`` is the mean, deviation, minimum or maximum, or the count or share of pixels at or above
    ``threshold``. With ``root`` the measure is the square root of that, which evens out long tails.
    """

    name: str
    source: Map
    statistic: str
    zone: Zone = WHOLE
    threshold: int = 0
    root: bool = False

    def check(self) -> None:
        known = ", ".join(FRACTION_BITS)
        require(self.statistic in FRACTION_BITS, f'"{self.statistic}" is no statistic: choose from {known}')
        low, high = self.source.span
        require(low >= 0 and high < 2**16, f'"{self.name}" measures a map of {low} to {high}, beyond 0 to 65535')

    @property
    def unit(self) -> float:
        """What 1 of the integer is worth."""
        unit = 2.0 ** -FRACTION_BITS[self.statistic]
        return unit**0.5 / 2**ROOT_BITS if self.root else unit

    @property
    def least(self) -> int:
        return 0

    @property
    def greatest(self) -> int:
        return self._rooted(self.plain_greatest)

    @property
    def plain_greatest(self) -> int:
        """Before the root."""
        top = {"count": LONGEST_SIDE**2, "share": 1}.get(self.statistic, self.source.span[1])
        return top << FRACTION_BITS[self.statistic]

    def of(self, tally: "Tally") -> int:
        return self._rooted(self._plain(tally)) if tally.pixels else 0

    def _plain(self, tally: "Tally") -> int:
        fraction = FRACTION_BITS[self.statistic]
        match self.statistic:
            case "mean":
                return (tally.total << fraction) // tally.pixels
            case "deviation":
                mean, square = ((total << MOMENT_BITS) // tally.pixels for total in (tally.total, tally.squares))
                return isqrt(max(0, square - (mean * mean >> MOMENT_BITS)))
            case "minimum":
                return min(int(piece.min()) for piece in tally.pieces)
            case "maximum":
                return max(int(piece.max()) for piece in tally.pieces)
            case "count":
                return tally.count(self.threshold)
            case _:
                return (tally.count(self.threshold) << fraction) // tally.pixels

    def _rooted(self, value: int) -> int:
        return isqrt(value << 2 * ROOT_BITS) if self.root else value


class Tally:
    """The sums over one zone of one map, which its measures share."""

    def __init__(self, pieces: list[Plane]) -> None:
        self.pieces, self.pixels = pieces, sum([piece.size for piece in pieces])
        self._total: int | None = None

    @property
    def total(self) -> int:
        if self._total is None:
            self._total = sum(map(_sum, self.pieces))
        return self._total

    @property
    def squares(self) -> int:
        return sum(map(_sum_of_squares, self.pieces))

    def count(self, threshold: int) -> int:
        return sum([int(np.count_nonzero(piece >= threshold)) for piece in self.pieces])


def _sum(piece: Plane) -> int:
    """OpenCV adds in integers, and gives a float64, which holds 16 bits for each pixel of the largest frame."""
    import cv2

    return int(cv2.sumElems(piece)[0])


def _sum_of_squares(piece: Plane) -> int:
    if piece.size > 8 * STRIP and len(piece) > 1:
        return sum(map(_sum_of_squares, np.array_split(piece, 2)))
    if piece.itemsize == 1:
        return _sum(np.square(piece, dtype=np.uint16))
    return int(np.square(piece, dtype=np.uint32, casting="unsafe").sum(dtype=np.uint64))
