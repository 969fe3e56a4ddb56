"""One number from the pixels of a map."""

from collections.abc import Iterator
from functools import cached_property
from math import isqrt

import numpy as np

from ..errors import require
from ..stage import Stage, node
from .map import Map, Plane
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
                return int(tally.values.min())
            case "maximum":
                return int(tally.values.max())
            case "count":
                return tally.count(self.threshold)
            case _:
                return (tally.count(self.threshold) << fraction) // tally.pixels

    def _rooted(self, value: int) -> int:
        return isqrt(value << 2 * ROOT_BITS) if self.root else value


class Tally:
    """The sums over one zone of one map, which its measures share."""

    def __init__(self, pieces: list[Plane]) -> None:
        flat = [piece.ravel() for piece in pieces] or [np.zeros(0, np.uint8)]
        self.values = flat[0] if len(flat) == 1 else np.concatenate(flat)
        self.pixels = len(self.values)

    @cached_property
    def total(self) -> int:
        return sum(int(run.sum(dtype=np.uint32)) for run in self._runs())

    @cached_property
    def squares(self) -> int:
        wide = np.uint32 if self.values.itemsize == 1 else np.uint64
        return sum(int(np.einsum("i,i", run, run)) for run in (run.astype(wide) for run in self._runs()))

    def count(self, threshold: int) -> int:
        return int(np.count_nonzero(self.values >= threshold))

    def _runs(self) -> Iterator[Plane]:
        """Stretches so short that narrow, fast sums cannot wrap."""
        return (self.values[start : start + 2**16] for start in range(0, self.pixels, 2**16))
