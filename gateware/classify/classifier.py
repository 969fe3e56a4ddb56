"""The classifier: from a part's features to its decision."""

from typing import Any

from amaranth.hdl import EnableInserter, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ...models.inspector import Inspector
from ..layouts import result_layout, vector_layout, word_layout
from ..plan import Plan
from .design import Design, sketch
from .load import LOAD_LAYOUT
from .schedule import Schedule


class Classifier(wiring.Component):
    """Gives one result on ``o`` for each part on ``i``, in order, and holds it while ``o`` stalls.

    A row is one beat, and a frame's features are a word a beat. A reloadable plan adds two ports. ``load`` takes the
    bytes of ``load_image`` once every part inside has left, and lets no part in while it is valid. ``loaded`` is clear
    from an image's first byte until its last, and stays so if the image is for another circuit. While it is clear,
    every part is rejected as a bad frame. A reset changes neither it nor the model.
    """

    i: Any
    o: Any
    load: Any
    loaded: Any

    def __init__(self, inspector: Inspector, plan: Plan | None = None) -> None:
        self.inspector, self.plan = inspector, plan or Plan()
        Schedule(inspector, self.plan)  # refuses what cannot be built
        layout: Any = word_layout if inspector.takes_frames else vector_layout
        members = {
            "i": In(stream.Signature(layout(inspector.source))),
            "o": Out(stream.Signature(result_layout(inspector.decision))),
        }
        if self.plan.reloadable:
            members |= {"load": In(stream.Signature(LOAD_LAYOUT)), "loaded": Out(1)}
        super().__init__(members)

    @property
    def clocks_per_decision(self) -> int:
        return sketch(self.inspector, self.plan).clocks_per_decision

    @property
    def latency(self) -> int:
        """Clocks from taking a row, or the first of a frame's words if the others follow at once, to its result."""
        return sketch(self.inspector, self.plan).latency

    def elaborate(self, platform: object) -> Module:
        m = Module()
        design = Design(self.inspector, self.plan)
        result: Any = Signal(self.o.payload.shape())
        m.d.comb += [result[name].eq(getattr(design.result, name)) for name in ("outcome", "score", "reason")]
        m.d.comb += design.intake.payload.eq(self.i.payload)
        if design.freezes:
            self._freeze(m, design, result)
        else:
            m.submodules.design = design.module
            self._admit(m, design)
            self._queue(m, design, result)
        return m

    def _freeze(self, m: Module, design: Design, result: Any) -> None:
        """The enable is a register, so it falls a clock late. One spare register catches the result of that clock."""
        running, spare, shown = (
            Signal(init=1),
            Signal.like(result, reset_less=True),
            Signal.like(result, reset_less=True),
        )
        m.submodules.design = EnableInserter(running)(design.module)
        m.d.comb += [self.i.ready.eq(running), design.intake.take.eq(self.i.valid), self.o.payload.eq(shown)]
        with m.If(running):
            m.d.sync += spare.eq(result)
        with m.If(self.o.ready | ~self.o.valid):
            m.d.sync += [shown.eq(Mux(running, result, spare)), self.o.valid.eq(design.done | ~running), running.eq(1)]
        with m.Elif(design.done):
            m.d.sync += running.eq(0)

    def _admit(self, m: Module, design: Design) -> None:
        inside: Any = Signal(range(design.places + 1))
        enters, leaves = design.intake.take & design.intake.opens, self.o.valid & self.o.ready
        with m.If(enters != leaves):
            m.d.sync += inside.eq(inside + Mux(leaves, -1, 1))
        admits = ~inside[-1]
        if self.plan.reloadable:
            writing = Signal()  # a byte reaches its table a clock after it is taken
            m.d.sync += writing.eq(design.load_taken)
            admits &= ~self.load.valid & ~writing
            m.d.comb += [self.load.ready.eq(inside == 0), self.loaded.eq(design.loaded)]
            m.d.comb += [design.load.eq(self.load.payload), design.load_taken.eq(self.load.valid & self.load.ready)]
        m.d.comb += [
            self.i.ready.eq(design.intake.free & (admits | ~design.intake.opens)),
            design.intake.take.eq(self.i.valid & self.i.ready),
        ]

    def _queue(self, m: Module, design: Design, result: Any) -> None:
        shown = Signal.like(result, reset_less=True)
        m.d.comb += self.o.payload.eq(shown)
        waiting = design.done
        if design.places > 1:
            queue: Any = Memory(shape=result.shape(), depth=design.places, init=[], attrs={"no_rw_check": 1})
            m.submodules.queue = queue
            write, read = queue.write_port(), queue.read_port(domain="comb")
            head, tail = Signal(range(2 * design.places)), Signal(range(2 * design.places))
            m.d.comb += [write.addr.eq(tail), write.data.eq(result), write.en.eq(design.done), read.addr.eq(head)]
            waiting, result = head != tail, read.data
            m.d.sync += [tail.eq(tail + design.done), head.eq(head + (waiting & (self.o.ready | ~self.o.valid)))]
        with m.If(self.o.ready | ~self.o.valid):
            m.d.sync += [shown.eq(result), self.o.valid.eq(waiting)]
