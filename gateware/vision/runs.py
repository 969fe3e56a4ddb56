"""The tables of runs and of regions."""

from typing import Any

import numpy as np
from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import data, stream
from amaranth.lib.fifo import SyncFIFOBuffered

from ...models.vision.runs import Regions, Runs, join_of
from ..layouts import shape_of
from .cutter import grey_tops
from .scan import at_least
from .store import Store
from .tally import joined


class Readout:
    """Once ``done``, a table gives ``count`` records on ``o``, unless it overflowed."""

    def __init__(self, fields: dict[str, Any], capacity: int) -> None:
        self.done, self.overflowed, self.count = Signal(), Signal(), Signal(range(capacity + 1))
        self.o: Any = stream.Signature(data.StructLayout(fields)).create()


class Totals:
    """Records that runs are added to, in three clocks each. They are zeroed after a reset, one a clock.

    The caller holds ``place`` and ``terms`` still from ``add`` until ``added``, and sets the readout's other signals.
    """

    def __init__(self, m: Module, tops: dict[str, int], capacity: int, place: Any, terms: dict[str, Any]) -> None:
        fields = {name: shape_of(0, top) for name, top in tops.items()}
        self.add, self.added, self.readout = Signal(), Signal(), Readout(fields, capacity)
        store, walked = Store(m, {**fields, "used": 1}, capacity), Signal(range(max(2, capacity)))
        zeroing, reading, out = Signal(init=1), Signal(), self.readout.o
        old = store.read(Mux(self.readout.done, walked, place))
        m.d.comb += out.payload.eq(old)
        asked = Mux(self.readout.done, ~out.valid, self.add & ~self.added) & ~zeroing & ~reading
        m.d.sync += [reading.eq(asked), self.added.eq(reading & ~self.readout.done)]
        with m.If(zeroing):
            store.write(walked)
            m.d.sync += walked.eq(walked + 1)
            with m.If(walked == capacity - 1):
                m.d.sync += [walked.eq(0), zeroing.eq(0)]
        with m.Elif(self.added):
            store.write(place, used=1, **{name: _joined(name, old, term) for name, term in terms.items()})
        with m.If(reading & self.readout.done):
            m.d.sync += out.valid.eq(1)
        with m.If(out.valid & out.ready):
            m.d.sync += [out.valid.eq(0), walked.eq(walked + 1)]


def _joined(name: str, old: Any, term: Any) -> Any:
    if join_of(name) is np.minimum:
        return Mux(old.used, joined("minimum", old[name], term), term)
    return joined("maximum" if join_of(name) is np.maximum else "total", old[name], term)


def build_runs(m: Module, table: Runs, runs: Any) -> Readout:
    readout, run = Readout({name: run_shape(runs, name) for name in table.columns}, table.capacity), runs.payload
    fifo, record = (
        SyncFIFOBuffered(width=readout.o.payload.shape().size, depth=table.capacity + 1),
        Signal.like(readout.o.payload),
    )
    m.submodules += fifo
    m.d.comb += [record[name].eq(run[name]) for name in table.columns]
    m.d.comb += [runs.ready.eq(1), fifo.w_data.eq(record), fifo.r_en.eq(readout.o.ready)]
    m.d.comb += [readout.o.payload.eq(fifo.r_data), readout.o.valid.eq(fifo.r_rdy)]
    with m.If(runs.valid):
        m.d.sync += readout.done.eq(run.final)
        with m.If((run.value != 0) & (readout.count == table.capacity)):
            m.d.sync += readout.overflowed.eq(1)
        with m.Elif(run.value != 0):
            m.d.comb += fifo.w_en.eq(1)
            m.d.sync += readout.count.eq(readout.count + 1)
    return readout


def run_shape(runs: Any, name: str) -> Any:
    return runs.payload[name].shape()


def build_regions(m: Module, table: Regions, runs: Any, pixels: int) -> Readout:
    run, tops = runs.payload, {"area": pixels, **grey_tops(table, pixels)}
    totals = Totals(m, tops, table.capacity, run.value, {name: run[name] for name in tops})
    m.d.comb += [totals.add.eq(runs.valid), runs.ready.eq(totals.added), totals.readout.count.eq(table.capacity)]
    with m.If(totals.added):
        m.d.sync += totals.readout.done.eq(run.final)
        with m.If(at_least(run.value, table.capacity)):
            m.d.sync += totals.readout.overflowed.eq(1)
    return totals.readout
