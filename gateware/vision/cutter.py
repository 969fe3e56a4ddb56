"""Cuts a scan into runs, each with the statistics of its pixels."""

from typing import Any

from amaranth.hdl import Cat, EnableInserter, Module, Mux, Signal
from amaranth.lib import data, stream
from amaranth.lib.fifo import SyncFIFOBuffered

from ...models.vision.runs import STATISTICS, RunTable
from ..layouts import shape_of
from ..pipeline import Pipeline, Timed, tree
from .maps import Built
from .scan import at_least, bits_of
from .tally import beat_tally, joined


def run_fields(table: RunTable, width: int, height: int) -> dict[str, Any]:
    """The shape of each figure of a run."""
    tops = {"y": height - 1, "left": width - 1, "right": width - 1, "value": table.source.span[1], "area": width}
    return {name: shape_of(0, top) for name, top in (tops | grey_tops(table, width)).items()}


def grey_tops(table: RunTable, pixels: int) -> dict[str, int]:
    """The greatest value of each grey statistic over so many pixels."""
    tops = {}
    for place, grey in enumerate(table.greys):
        top = grey.span[1]
        ends = {"total": top * pixels, "squares": top**2 * pixels, "minimum": top, "maximum": top}
        tops |= {f"{name}{place}": end for name, end in ends.items()}
    return tops


def buffer_depth(time: int) -> int:
    """Room for twice the beats that can still arrive, from ``time`` clocks away, once the scan is held."""
    return 1 << (2 * time + 16).bit_length()


class Cutter:
    """Adds itself to ``pipe``. Beats wait in a buffer, and leave it at one run, or one beat of a run, a clock.

    ``o`` gives the runs in reading order, those of value 0 only with ``zeros`` or if ``final``, the frame's last.
    Cost: for each grey map, about 70 LUTs a lane, a DSP for each unless ``soft``, and its beats in block RAM.
    """

    def __init__(
        self, pipe: Pipeline, table: RunTable, tier: Built, sides: tuple[int, int], enable: Any, zeros: bool, soft: bool
    ) -> None:
        self._table, self._lanes, self._soft = table, tier.scan.lanes, soft
        self.o: Any = stream.Signature(data.StructLayout({**run_fields(table, *sides), "final": 1})).create()
        self.hold = Signal()
        """The buffer is half full."""
        inner, advance, free = Pipeline(Module()), Signal(), ~self.o.valid | self.o.ready
        run, whole = self._gather(inner, *self._segments(inner, *self._buffer(pipe, tier, enable, advance)))
        given = whole & (zeros | run.final | (run.value != 0))
        # The next run is gathered while the table works on the last.
        pipe.m.d.comb += advance.eq(free | ~given)
        with pipe.m.If(free):
            pipe.m.d.sync += [self.o.valid.eq(given), self.o.payload.eq(run)]
        pipe.m.submodules += EnableInserter(advance)(inner.m)

    def _buffer(self, pipe: Pipeline, tier: Built, enable: Any, advance: Any) -> tuple[Any, Any, Any]:
        """The oldest beat, whether there is one, and the signal that takes it."""
        m, scan, maps = pipe.m, tier.scan, (self._table.source, *self._table.greys)
        time = max(scan.time, *(pixel.time for each in maps for pixel in tier.maps[each]))
        valid, last, bottom = scan.flags(pipe, time)
        planes = [[pipe.at(pixel, time) for pixel in tier.maps[each]] for each in maps]
        before, row_start, wanted = Signal.like(planes[0][0], reset_less=True), Signal(init=1), Signal()
        with m.If(valid):
            m.d.sync += [before.eq(planes[0][-1]), row_start.eq(last)]
        keep = Cat(~last | at_least(scan.last_lane, lane) for lane in range(scan.lanes))
        starts = Cat(a != b for a, b in zip([before, *planes[0]], planes[0], strict=False)) | row_start
        fields = {f"map{k}": data.ArrayLayout(bits_of(each), scan.lanes) for k, each in enumerate(maps)}
        layout = data.StructLayout({"keep": scan.lanes, "starts": scan.lanes, "last": 1, "bottom": 1, **fields})
        fifo = SyncFIFOBuffered(width=layout.size, depth=buffer_depth(time + 4 * self._table.source.halvings) + 1)
        m.submodules += fifo
        beat = pipe.register(Cat(keep, starts & keep, last, bottom, *planes), time, 0, 2**layout.size - 1)
        m.d.sync += [fifo.w_en.eq(valid & enable), self.hold.eq(at_least(fifo.level, fifo.depth // 2))]
        m.d.comb += [fifo.w_data.eq(beat.value), fifo.r_en.eq(wanted & advance)]
        return data.View(layout, fifo.r_data), fifo.r_rdy, wanted

    def _segments(self, pipe: Pipeline, waiting: Any, ready: Any, wanted: Any) -> tuple[dict[str, Timed], list[Timed]]:
        """The figures of one stretch of lanes a clock, and its flags."""
        m, table = pipe.m, self._table
        beat: Any = Signal(waiting.shape(), reset_less=True)
        held, begins, left, cuts = Signal(), Signal(), Signal(self._lanes), Signal(self._lanes)
        beyond = Cat(cuts[: lane + 1].any() for lane in range(self._lanes))
        m.d.comb += wanted.eq(~cuts.any())
        m.d.sync += [left.eq(left & beyond), cuts.eq(cuts & beyond << 1), begins.eq(1)]
        with m.If(wanted):
            m.d.sync += [held.eq(ready), beat.eq(waiting), left.eq(waiting.keep), begins.eq(waiting.starts[0])]
            m.d.sync += cuts.eq(Mux(ready, waiting.starts & ~1, 0))

        mask = [pipe.register(bit, 0, 0, 1) for bit in left & ~beyond]
        maps = enumerate((table.source, *table.greys))
        values, *greys = ([Timed(pixel, 0, *each.span) for pixel in beat[f"map{k}"]] for k, each in maps)
        top = table.source.span[1]
        masked = [
            pipe.step(lambda inside, x: Mux(inside, x, 0), pair, 0, top) for pair in zip(mask, values, strict=True)
        ]
        figures = {"value": tree(masked, lambda a, b: pipe.step(lambda x, y: x | y, [a, b], 0, top))}
        figures["area"] = beat_tally(pipe, "pixels", mask, [])
        figures |= {
            f"{kind}{k}": beat_tally(pipe, kind, mask, lanes, soft=self._soft)
            for k, lanes in enumerate(greys)
            for kind in STATISTICS
        }
        return figures, [Timed.of(flag) for flag in (held, begins, wanted & beat.last, beat.bottom)]

    def _gather(self, pipe: Pipeline, figures: dict[str, Timed], flags: list[Timed]) -> tuple[Any, Any]:
        """The run so far, and whether it is whole: the next begins, or its row has ended."""
        m, time = pipe.m, max(figure.time for figure in figures.values())
        valid, begins, closes, bottom = (pipe.at(flag, time) for flag in flags)
        new = {name: pipe.at(figure, time) for name, figure in figures.items()}
        run: Any = Signal(self.o.payload.shape(), reset_less=True)
        is_open, closed, x, y = Signal(), Signal(), Signal(len(run.left)), Signal(len(run.y))
        complete = is_open & (closed | valid & begins)
        with m.If(complete):
            m.d.sync += is_open.eq(0)
        with m.If(valid):
            m.d.sync += [is_open.eq(1), closed.eq(closes), x.eq(Mux(closes, 0, x + new["area"])), y.eq(y + closes)]
            m.d.sync += [run.y.eq(y), run.right.eq(x + new["area"] - 1), run.final.eq(closes & bottom)]
            m.d.sync += [run.left.eq(Mux(begins, x, run.left)), run.value.eq(new.pop("value"))]
            for name, value in new.items():
                m.d.sync += run[name].eq(Mux(begins, value, joined(name.rstrip("0123456789"), run[name], value)))
        return run, complete
