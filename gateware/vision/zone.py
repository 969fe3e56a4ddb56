"""Which lanes of a beat lie in a zone. Cost: a column and a row counter for each tier, and constant comparators."""

from functools import cache
from typing import Any

from amaranth.hdl import Cat, Const, Signal
from amaranth.utils import exact_log2

from ...models.vision.zone import PARTS, Zone
from ..pipeline import Pipeline, Timed
from .scan import Lanes, Scan, at_least, beat_counter


class Zones:
    """Masks for the zones of one scan, and the place of its pixels."""

    def __init__(self, pipe: Pipeline, scan: Scan) -> None:
        self._pipe, self._scan = pipe, scan
        valid, last, _ = scan.flags(pipe, scan.time)
        x = Cat(Const(0, exact_log2(scan.lanes)), beat_counter(pipe, len(scan.last_beat), valid, last))
        y = Signal(len(scan.last_y))
        with pipe.m.If(valid & last):
            pipe.m.d.sync += y.eq(y + 1)
        # Of the beat's first pixel: how many lie before it and after it.
        self._x, self._y = (
            [pipe.register(count, scan.time, 0, 2 ** len(place) - 1) for count in (place, end - place)]
            for place, end in ((x, scan.last_x), (y, scan.last_y))
        )
        self.mask = cache(self._mask)
        self._rectangle = cache(self._rectangle)
        self._before = cache(self._before)

    def coordinates(self, axis: str) -> Lanes:
        first = (self._x if axis == "x" else self._y)[0]
        steps = range(self._scan.lanes) if axis == "x" else [0] * self._scan.lanes
        return [Timed.of(first.value | step, first.time) for step in steps]

    def _mask(self, zone: Zone) -> Lanes:
        """1 for each lane that holds a pixel of the zone."""
        inside = self._cell(zone) if zone.relative else self._rectangle(zone.but(ring=0))
        if not zone.hole:
            return inside
        pairs = zip(inside, self._rectangle(zone.hole), strict=True)
        return [self._pipe.step(lambda outer, hole: outer & ~hole, pair, 0, 1) for pair in pairs]

    def _rectangle(self, zone: Zone) -> Lanes:
        pipe, time = self._pipe, self._scan.time + 1
        row = pipe.register(pipe.at(self._scan.valid, time) & _between(self._y, 0, zone.top, zone.bottom), time, 0, 1)
        columns: list[Timed] = [
            pipe.register(_between(self._x, lane, zone.left, zone.right), time, 0, 1)
            for lane in range(self._scan.lanes)
        ]
        return [pipe.step(lambda a, b: a & b, [row, column], 0, 1) for column in columns]

    def _cell(self, zone: Zone) -> Lanes:
        def inside(start: Any, end: Any) -> Any:
            return ~start & end

        pipe = self._pipe
        rows = pipe.step(inside, [self._before("y", zone.top)[0], self._before("y", zone.bottom)[0]], 0, 1)
        columns = zip(self._before("x", zone.left), self._before("x", zone.right), strict=True)
        return [pipe.step(lambda v, r, *x: v & r & inside(*x), [self._scan.valid, rows, *x], 0, 1) for x in columns]

    def _before(self, axis: str, edge: int) -> Lanes:
        """Whether each lane lies before a relative edge."""
        pipe, scan = self._pipe, self._scan
        last, (place, _) = (scan.last_x, self._x) if axis == "x" else (scan.last_y, self._y)
        side = pipe.weighted_sum([(1, Timed.of(last, scan.time))], 1)
        room = pipe.weighted_sum([(1, pipe.weighted_sum([(edge, side)]).shifted_right(exact_log2(PARTS))), (-1, place)])
        lanes = range(scan.lanes if axis == "x" else 1)
        return [pipe.step(lambda x, k=lane: ~x[-1] & at_least(x[:-1], k + 1), [room], 0, 1) for lane in lanes]


def _between(counts: list[Timed], lane: int, start: int, end: int) -> Any:
    before, after = (count.value for count in counts)
    inside = at_least(before, start - lane) & at_least(after, lane + max(0, -end))
    return inside & ~at_least(before, end - lane) if end > 0 else inside
