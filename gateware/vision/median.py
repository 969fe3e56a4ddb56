"""The median of a window. Cost: 12 comparators a lane for 3 × 3, and about 80 for 5 × 5."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from ..pipeline import Pipeline, Timed

Later = Callable[[], Timed]
"""A value whose circuit is built only if it is asked for."""


class MedianCircuit:
    """Sorts the columns, then the rows. Only the places near the rising diagonal can then hold the median."""

    def __init__(self, pipe: Pipeline) -> None:
        self._pick = cache(lambda a, b, greatest: pipe.pick([a(), b()], greatest))

    def columns(self, taps: list[Timed]) -> list[Timed]:
        return [value() for value in self._sorted([partial(lambda x: x, tap) for tap in taps])]

    def row(self, strips: list[list[Timed]], start: int, width: int) -> Timed:
        half = (width**2 + 1) // 2
        candidates = [
            value
            for j, strip in enumerate(strips)
            for k, value in enumerate(self._sorted([partial(strip.__getitem__, start + k) for k in range(width)]))
            if (j + 1) * (k + 1) <= half and (width - j) * (width - k) <= half
        ]
        return self._sorted(candidates)[len(candidates) // 2]()

    def _sorted(self, values: Sequence[Later]) -> list[Later]:
        """Batcher's odd-even merge sort."""
        wires, run = list(values), 1
        while run < len(wires):
            reach = run
            while reach:
                for low in range(reach % run, len(wires) - reach):
                    high = low + reach
                    if (low - reach % run) % (2 * reach) < reach and low // (2 * run) == high // (2 * run):
                        pair = wires[low], wires[high]
                        wires[low], wires[high] = partial(self._pick, *pair, False), partial(self._pick, *pair, True)
                reach //= 2
            run *= 2
        return wires
