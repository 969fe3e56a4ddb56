"""Which lanes of a beat lie in a zone. Cost: a column and a row counter for each tier, and constant comparators."""

from functools import cache
from typing import Any

from amaranth.hdl import Cat, Const, Signal
from amaranth.utils import exact_log2

from ...models.vision.zone import Zone
from ..pipeline import Pipeline, Timed
from .scan import Lanes, Scan, at_least, beat_counter


class Zones:
    def __init__(self, pipe: Pipeline, scan: Scan) -> None:
        self._pipe, self._scan = pipe, scan
        valid, last, _ = scan.flags(pipe, scan.time)
        x = Cat(Const(0, exact_log2(scan.lanes)), beat_counter(pipe, len(scan.last_beat), valid, last))
        y = Signal(len(scan.last_y))
        with pipe.m.If(valid & last):
            pipe.m.d.sync += y.eq(y + 1)
        # Of the beat's first pixel: how many lie before it and after it.
        self._x, self._y = (
            [pipe.register(count, scan.time, 0, 2 ** len(place) - 1).value for count in (place, end - place)]
            for place, end in ((x, scan.last_x), (y, scan.last_y))
        )
        self.mask = cache(self._mask)
        self._rectangle = cache(self._rectangle)

    def _mask(self, zone: Zone) -> Lanes:
        """1 for each lane that holds a pixel of the zone."""
        inside = self._rectangle(zone.but(ring=0))
        if not zone.hole:
            return inside
        pairs = zip(inside, self._rectangle(zone.hole), strict=True)
        return [self._pipe.step(lambda outer, hole: outer & ~hole, pair, 0, 1) for pair in pairs]

    def _rectangle(self, zone: Zone) -> Lanes:
        pipe, time = self._pipe, self._scan.time + 1
        row = pipe.register(pipe.at(self._scan.valid, time) & _between(*self._y, 0, zone.top, zone.bottom), time, 0, 1)
        columns: list[Timed] = [
            pipe.register(_between(*self._x, lane, zone.left, zone.right), time, 0, 1)
            for lane in range(self._scan.lanes)
        ]
        return [pipe.step(lambda a, b: a & b, [row, column], 0, 1) for column in columns]


def _between(before: Any, after: Any, lane: int, start: int, end: int) -> Any:
    inside = at_least(before, start - lane) & at_least(after, lane + max(0, -end))
    return inside & ~at_least(before, end - lane) if end > 0 else inside
