"""What an earlier pass found, as maps: settings from registers, and zones painted from runs."""

from collections.abc import Sequence
from typing import Any

from amaranth.hdl import Array, Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ...models.vision.relay import Painted, Setting
from ..pipeline import Pipeline, Timed
from ..plan import Plan
from .scan import at_least, bits_of
from .store import Store

RUN = data.StructLayout({"y": 16, "value": 16, "left": 16, "right": 16})
"""A run as the host sends it, in two words."""


def setting(pipe: Pipeline, stage: Setting, registers: Sequence[Any], like: Timed) -> Timed:
    if stage.by_value:
        return pipe.step(lambda place: Array(registers)[place], [like], *stage.span)
    return Timed(registers[0], like.time, *stage.span, steady=True)


class Painter(wiring.Component):
    """Adds to each beat the zone of each of its pixels. A beat waits three clocks for each run that ends in it.

    Runs come on ``run`` after ``forget``, in reading order and apart, and serve every frame that follows ``rewind``.
    """

    i: Any
    o: Any
    run: Any
    forget: Any
    rewind: Any

    def __init__(self, stage: Painted, plan: Plan, carried: int) -> None:
        self._stage, self._plan = stage, plan
        i, o = (stream.Signature(self.beat(carried + added)) for added in (0, plan.pixels * bits_of(stage)))
        run = stream.Signature(RUN, always_ready=True)
        super().__init__({"i": In(i), "o": Out(o), "run": In(run), "forget": In(1), "rewind": In(1)})

    @staticmethod
    def beat(carried: int) -> data.StructLayout:
        return data.StructLayout({"last": 1, "rest": carried})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        lanes, capacity, bits = self._plan.pixels, self._stage.table.capacity, bits_of(self._stage)
        lane_bits, (x_bits, y_bits) = exact_log2(lanes), ((side - 1).bit_length() for side in self._plan.max_frame)
        x_bits = max(x_bits, lane_bits + 1)
        store = Store(m, {"y": max(1, y_bits), "left": x_bits, "right": x_bits, "value": bits}, capacity)
        count, place = Signal(range(capacity + 1)), Signal(range(capacity + 1))
        with m.If(self.forget):
            m.d.sync += count.eq(0)
        with m.Elif(self.run.valid):
            store.write(count, **{name: self.run.payload[name] for name, _ in RUN})
            m.d.sync += count.eq(count + 1)

        run, fetching, begun, remains = store.read(place), Signal(2), Signal(), Signal()
        beat, y = Signal(x_bits - lane_bits), Signal(len(run.y))
        painted = Signal(data.ArrayLayout(bits, lanes))
        touches = remains & (begun | (run.y == y) & (run.left[lane_bits:] == beat))
        ends = run.right[lane_bits:] == beat
        covered = [
            touches
            & (begun | ~at_least(run.left[:lane_bits], lane + 1))
            & (~ends | at_least(run.right[:lane_bits], lane))
            for lane in range(lanes)
        ]
        zones = Cat(Mux(inside, run.value, painted[lane]) for lane, inside in enumerate(covered))
        free = ~self.o.valid | self.o.ready
        m.d.comb += self.i.ready.eq(free & ~fetching[0] & ~(touches & ends))
        m.d.sync += [fetching.eq(fetching >> 1), remains.eq(place != count)]
        with m.If(free):
            m.d.sync += [self.o.valid.eq(self.i.valid & self.i.ready), self.o.payload.eq(Cat(self.i.payload, zones))]
        with m.If(self.rewind):
            m.d.sync += [place.eq(0), fetching.eq(3), begun.eq(0), beat.eq(0), y.eq(0), painted.eq(0)]
        with m.Elif(self.i.valid & self.i.ready):
            last = self.i.payload.last
            m.d.sync += [begun.eq(touches), painted.eq(0), beat.eq(Mux(last, 0, beat + 1)), y.eq(y + last)]
        with m.Elif(~fetching[0] & touches & ends):
            m.d.sync += [place.eq(place + 1), fetching.eq(3), begun.eq(0), painted.eq(zones)]
        return m
