"""The way in: checks each frame's markers against its size, and paces its rows."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import exact_log2

from ...models.vision.pixels import Camera
from ..layouts import SIDE_BITS, beat_layout
from ..pipeline import Timed
from ..plan import Plan
from .scan import Scan, at_least
from .schedule import Schedule


class Framer(wiring.Component):
    """Turns a stream that may stall into a scan that never does, one frame at a time.

    A size out of range, a misplaced ``last`` or an early ``first`` ends the frame as bad, and beats are then dropped
    up to the next ``first``. Beats that come with no ``first`` before them count as one bad frame.
    """

    i: Any
    width: Any
    height: Any
    ended: Any
    """The frame is all in, or is bad. No beat is passed on until ``resume``."""
    bad: Any
    resume: Any

    def __init__(self, schedule: Schedule, plan: Plan, hold: Any, zones: Any) -> None:
        """``zones`` goes along with each beat on ``i``."""
        camera = schedule.measures.camera
        self._camera, self._plan, self._schedule, self._zones = camera, plan, schedule, zones
        layout = beat_layout(camera, plan.pixels)
        super().__init__({**self.inputs(camera, plan), "ended": Out(1, init=1), "bad": Out(1), "resume": In(1)})
        self.pixels: Any = Signal(layout["pixels"].shape, reset_less=True)
        self.zones = Signal(len(zones), reset_less=True)
        flags = [Timed.of(Signal(name=name)) for name in ("valid", "last", "bottom")]
        last_x, last_y = (Signal(range(max(2, side)), reset_less=True) for side in plan.max_frame)
        self.scan = Scan(flags[0], flags[1], flags[2], plan.pixels, last_x, last_y, hold)

    @staticmethod
    def inputs(camera: Camera, plan: Plan) -> dict[str, Any]:
        beats = stream.Signature(beat_layout(camera, plan.pixels))
        return {"i": In(beats), "width": In(SIDE_BITS), "height": In(SIDE_BITS)}

    def elaborate(self, platform: object) -> Module:
        m = Module()
        scan, lane_bits = self.scan, exact_log2(self._plan.pixels)

        held, taken, fits = Signal(), Signal(), Signal(reset_less=True)
        beat: Any = Signal(self.i.payload.shape(), reset_less=True)
        last_x, last_y = (Signal(len(side), reset_less=True) for side in (scan.last_x, scan.last_y))
        one_beat, one_row = Signal(reset_less=True), Signal(reset_less=True)
        zones, camera = Signal.like(self.zones), self._camera
        least, most = (
            camera.size or (camera.smallest,) * 2,
            map(min, self._plan.max_frame, camera.size or self._plan.max_frame),
        )
        sides = zip((self.width, self.height), least, most, strict=True)
        wide, high = (at_least(side, low) & ~at_least(side, top + 1) for side, low, top in sides)
        m.d.comb += self.i.ready.eq(~held | taken)
        with m.If(self.i.ready):
            m.d.sync += [held.eq(self.i.valid), beat.eq(self.i.payload), zones.eq(self._zones), fits.eq(wide & high)]
            m.d.sync += [last_x.eq(self.width - 1), last_y.eq(self.height - 1)]
            m.d.sync += [
                one_beat.eq(~at_least(self.width, self._plan.pixels + 1)),
                one_row.eq(~at_least(self.height, 2)),
            ]

        inside, dropping, resting = Signal(), Signal(), Signal(self._schedule.row_gap)
        beats_left, rows_left = Signal(len(scan.last_beat)), Signal(len(last_y))
        at_row_end, at_bottom = Signal(), Signal()
        ends_row, bottom = Mux(inside, at_row_end, one_beat), Mux(inside, at_bottom, one_row)
        in_place = Mux(inside, ~beat.first, beat.first & fits) & (beat.last == ends_row)
        active = held & ~self.ended & ~resting[0] & ~scan.hold
        m.d.comb += taken.eq(active & ~(inside & beat.first))
        m.d.sync += [self.pixels.eq(beat.pixels), self.zones.eq(zones), resting.eq(resting >> 1)]
        m.d.sync += [scan.valid.value.eq(active & in_place), scan.last.value.eq(ends_row), scan.bottom.value.eq(bottom)]

        with m.If(~inside & ~self.ended):
            m.d.sync += [scan.last_x.eq(last_x), scan.last_y.eq(last_y)]
        with m.If(active):
            row_beats = Mux(inside, scan.last_x, last_x)[lane_bits:]
            beats, rows = Mux(inside, beats_left, row_beats), Mux(inside, rows_left, last_y)
            m.d.sync += [beats_left.eq(beats - 1), at_row_end.eq(beats == 1), rows_left.eq(rows), at_bottom.eq(bottom)]
            with m.If(ends_row):
                m.d.sync += [beats_left.eq(row_beats), at_row_end.eq(row_beats == 0)]
                m.d.sync += [rows_left.eq(rows - 1), at_bottom.eq(rows == 1)]
            with m.If(in_place):
                done = ends_row & bottom
                gap = Mux(
                    Mux(inside, scan.last_beat == 0, one_beat),
                    2 ** len(resting) - 1,
                    2**self._schedule.long_row_gap - 1,
                )
                m.d.sync += [inside.eq(~done), self.ended.eq(done), dropping.eq(0), resting.eq(Mux(ends_row, gap, 0))]
            with m.Elif(beat.first | ~dropping):
                m.d.sync += [inside.eq(0), self.ended.eq(1), self.bad.eq(1), dropping.eq(1)]
        with m.If(self.resume):
            m.d.sync += [self.ended.eq(0), self.bad.eq(0)]
        return m
