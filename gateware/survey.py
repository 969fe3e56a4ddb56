"""The core of an inspector with tables: it runs one pass at a time, on the driver's orders."""

from typing import Any

from amaranth.hdl import Array, Cat, Const, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..models.errors import require
from ..models.inspector import Inspector
from ..models.vision.blobs import BlobRuns, Blobs
from ..models.vision.measures import Measures
from ..models.vision.relay import Painted, Setting
from ..models.vision.runs import Regions, Runs
from ..models.vision.table import Table
from .classify.classifier import Classifier
from .plan import Plan
from .survey_orders import Orders
from .survey_protocol import OVERFLOWED, RELAY, column_places, read_back, record_words, relayed
from .vision.blobs import build_blobs
from .vision.cutter import Cutter
from .vision.framer import Framer
from .vision.measures import Finisher
from .vision.relay import Painter
from .vision.runs import Readout, build_regions, build_runs
from .vision.scanner import Scanner
from .vision.schedule import Schedule


class Surveyor(wiring.Component):
    """Takes orders on ``setup`` and frames on ``i``, and answers on ``o``, as ``survey_protocol`` lays down.

    One circuit serves all passes, so a map that two of them need is built once. With no ``classifier`` it only runs
    passes.
    """

    i: Any
    width: Any
    height: Any
    setup: Any
    o: Any

    def __init__(self, measures: Measures, plan: Plan, classifier: Any = None) -> None:
        self.plan, self.classifier, self._source = plan, classifier, measures
        require(len(relayed(measures)) <= 256 - RELAY, f"a recipe relays at most {256 - RELAY} maps")
        ports = {"setup": In(stream.Signature(8)), "o": Out(stream.Signature(32))}
        super().__init__(Framer.inputs(measures.camera, plan) | ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        schedule, orders, hold = Schedule(self._source, self.plan.pixels), Orders(m, self.setup), Signal()
        settings = {each: orders.registers(target, each) for target, each in self._relays(Setting)}
        beats, zones = self._paint(m, orders)
        scanner = Scanner(m, schedule, self.plan, hold, zones, settings)
        framer = scanner.framer
        m.d.comb += [
            Cat(framer.i.payload, framer.width, framer.height).eq(beats.payload.rest),
            framer.i.valid.eq(beats.valid),
            beats.ready.eq(framer.i.ready),
        ]
        if self.classifier:
            m.submodules.classifier = self.classifier
            orders.features(self.classifier.i, self.classifier.o)
        finisher = Finisher(schedule, scanner.tallies) if scanner.tallies else None
        self._answer(m, orders, scanner, finisher, self._tables(m, schedule, scanner, orders.number, hold))
        return m

    def _relays(self, kind: type) -> list[tuple[int, Any]]:
        return [(target, each) for target, each in enumerate(relayed(self._source), RELAY) if isinstance(each, kind)]

    def _paint(self, m: Module, orders: Orders) -> tuple[Any, Any]:
        """The beats of the pass's frame with the sizes that go with them, and their zones."""
        carried = Cat(self.i.payload, self.width, self.height)
        beats = stream.Signature(Painter.beat(len(carried))).create()
        m.d.comb += [
            beats.payload.eq(Cat(self.i.payload.last, carried)),
            beats.valid.eq(self.i.valid & orders.scanning),
        ]
        m.d.comb += self.i.ready.eq(
            Mux(orders.scanning, beats.ready, ~orders.unread)
        )  # drops what is left of a bad frame
        for target, each in self._relays(Painted):
            painter = Painter(each, self.plan, len(beats.payload.rest))
            m.submodules += painter
            wiring.connect(m, beats, painter.i)
            orders.runs(target, painter)
            beats = painter.o
        return beats, beats.payload.rest[len(carried) :]

    def _tables(self, m: Module, schedule: Schedule, scanner: Scanner, number: Any, hold: Any) -> dict[Table, Readout]:
        readouts: dict[Table, Readout] = {}
        holds, inner = [], scanner.pipe.m
        for table, tier in schedule.tables.items():
            sides, wanted = tier.sides(self.plan.max_frame), Signal()
            m.d.sync += wanted.eq(number == table.pass_number)
            zeros = isinstance(table, Regions)
            cutter = Cutter(scanner.pipe, table, scanner.built[tier], sides, wanted, zeros, self.plan.soft > 0)
            holds.append(cutter.hold)
            match table:
                case Runs():
                    readouts[table] = build_runs(inner, table, cutter.o)
                case Regions():
                    readouts[table] = build_regions(inner, table, cutter.o, sides[0] * sides[1])
                case Blobs():
                    readouts[table], readouts[BlobRuns(table)] = build_blobs(inner, table, cutter.o, sides)
        m.d.sync += hold.eq(Cat(holds).any())
        return readouts

    def _answer(
        self, m: Module, orders: Orders, scanner: Scanner, finisher: Finisher | None, readouts: dict[Table, Readout]
    ) -> None:
        tables = [
            table for number in range(1, self._source.pass_number + 1) for table in read_back(self._source, number)
        ]
        free, bad = ~self.o.valid, scanner.framer.bad
        left = Signal(range(max([len(self._source.tallied), *(table.capacity for table in tables)]) + 1))
        word = Signal(range(max([4, *map(record_words, tables)])))
        with m.If(self.o.ready):
            m.d.sync += self.o.valid.eq(0)

        def give(value: Any) -> None:
            m.d.sync += [self.o.valid.eq(1), self.o.payload.eq(value)]

        def give_record(source: Any, bits: Any) -> None:
            """The words of ``bits``, and then ``source`` moves on."""
            words = [bits[start : start + 32] for start in range(0, len(bits), 32)]
            with m.If(free & source.valid):
                give(Array(words)[word])
                m.d.sync += word.eq(word + 1)
                with m.If(word == len(words) - 1):
                    m.d.comb += source.ready.eq(1)
                    m.d.sync += [word.eq(0), left.eq(left - 1)]

        with m.FSM():
            with m.State("idle"):
                with m.If(orders.scanning & scanner.ended & free):
                    give(bad)
                    m.d.sync += [orders.scanning.eq(0), left.eq(len(self._source.tallied))]
                    m.next = "measures" if finisher else "table 0"
                    with m.If(bad):
                        m.next = f"table {len(tables)}"
                if self.classifier:
                    result, fields = self.classifier.o, Signal(128)
                    places = fields[:32], fields[32:96], fields[96:]
                    m.d.comb += [
                        place.eq(result.payload[name])
                        for place, (name, _) in zip(places, result.payload.shape(), strict=True)
                    ]
                    give_record(result, fields)
            if finisher:
                m.submodules.finisher = finisher
                with m.State("measures"):
                    m.d.comb += finisher.start.eq(left != 0)
                    give_record(finisher.o, finisher.o.payload.word)
                    with m.If(left == 0):
                        m.next = "table 0"
            for place, table in enumerate(tables):
                readout = readouts[table]
                with m.State(f"table {place}"):
                    with m.If(orders.number != table.pass_number):
                        m.next = f"table {place + 1}"
                    with m.Elif(readout.done & free):
                        give(Mux(readout.overflowed, OVERFLOWED, readout.count))
                        m.d.sync += left.eq(Mux(readout.overflowed, 0, readout.count))
                        m.next = f"records {place}"
                with m.State(f"records {place}"):
                    with m.If(left == 0):
                        m.next = f"table {place + 1}"
                    with m.Else():
                        give_record(readout.o, _packed(table, readout.o.payload))
            with m.State(f"table {len(tables)}"):
                m.d.comb += [scanner.release.eq(1), orders.answered.eq(1)]
                m.next = "idle"


class SurveyCore(Surveyor):
    def __init__(self, inspector: Inspector, plan: Plan | None = None) -> None:
        assert isinstance(inspector.source, Measures)
        self.inspector, plan = inspector, plan or Plan()
        super().__init__(inspector.source, plan, Classifier(inspector, plan))


def _packed(table: Table, record: Any) -> Any:
    bits: Any = Cat()
    for name, (start, width) in column_places(table).items():
        bits = Cat(bits, Const(0, start - len(bits)), Cat(record[name], Const(0, width))[:width])
    return bits
