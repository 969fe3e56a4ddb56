# amaranth: UnusedElaboratable=no
"""Joins the blocks of an inspector's classifier, as a circuit or as a quick sketch of its timing and cost."""

import hashlib
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from amaranth.hdl import Module, Mux, Signal

from ...models.classify.boxes import Boxes
from ...models.classify.coding import Coding
from ...models.classify.kernels import Kernels, Linear, Templates
from ...models.classify.room import entries_of, room_of, shape_hash
from ...models.errors import require
from ...models.inspector import Inspector
from ...models.stage import Vector
from ..layouts import shape_of, vector_layout, word_layout
from ..pipeline import Timed
from ..plan import Plan
from .boxes import baked_boxes, folded_boxes
from .circuit import Circuit, constant
from .coding import baked_coding, folded_coding
from .decision import decide
from .folding import Folding
from .guard import baked_guard, folded_guard
from .kernels import baked_kernels, baked_linear, baked_templates, folded_kernels, folded_linear, folded_templates
from .load import FINGERPRINT, LOAD_LAYOUT, image_of, loader
from .logic import Logic
from .sums import Sums
from .words import Chunks, Steps, Words

_BAKED: dict[type, Any] = {Kernels: baked_kernels, Templates: baked_templates, Linear: baked_linear}
_FOLDED: dict[type, Any] = {
    Boxes: folded_boxes,
    Kernels: folded_kernels,
    Templates: folded_templates,
    Linear: folded_linear,
}
_FREEZES = 4000
"""The most flip-flops that one enable can stop in time. A larger circuit runs on, into a queue."""


class Schedule:
    """The clocks that each stage of a classifier gets."""

    def __init__(self, inspector: Inspector, plan: Plan) -> None:
        source, decision = inspector.source, inspector.decision
        readers: list[Any] = [*decision.machines, *decision.guards]
        for stage in decision.machines:
            require(type(stage) in _FOLDED, f'a "{stage.kind}" stage cannot give the sums of a decision in gateware')
        for stage in readers:
            read = stage.source.source if isinstance(stage.source, Coding) else stage.source
            require(read == source, f'a "{stage.kind}" stage in gateware reads the features or one coding of them')
        self.parallel = plan.baked and not inspector.takes_frames
        self.repeats = max((stage.repeats for stage in inspector.stages if isinstance(stage, Coding)), default=1)
        self.steps = 1 if self.parallel else source.size * self.repeats
        """Clocks in which a part comes in."""
        entries = room_of(decision).entries if plan.reloadable else map(entries_of, decision.machines)
        self.foldings = (
            [] if plan.baked else [Folding.of(*each, plan) for each in zip(decision.machines, entries, strict=True)]
        )
        self.interval = max([self.steps, *(fold.clocks for fold in self.foldings)])
        """The least number of clocks from one part to the next."""


class Design:
    """A circuit that never stalls. It takes ``payload`` when ``take`` is set, and sets ``done`` beside its ``result``.

    A beat may be taken when ``free`` is set; it ``opens`` a part unless it is a later word of a frame.
    """

    def __init__(self, inspector: Inspector, plan: Plan, sketch: bool = False) -> None:
        self._inspector, self._plan = inspector, plan
        source, decision = inspector.source, inspector.decision
        self.schedule = schedule = Schedule(inspector, plan)
        self.module = Module()
        self._c = c = Circuit(self.module, schedule.interval, room_of(decision) if plan.reloadable else None, sketch)
        self._logic = Logic(c)
        self.payload: Any = Signal(word_layout(source) if inspector.takes_frames else vector_layout(source))
        self.take, self.free, self.opens, self.loaded = Signal(), Signal(init=1), Signal(init=1), Signal(init=1)

        self._vectors: dict[Vector, Any] = {source: self._row() if schedule.parallel else self._words()}
        self._chunks: dict[tuple[Vector, int], Chunks] = {}
        flawed = (self.payload.bad if inspector.takes_frames else 0) | ~self.loaded
        bad = c.register(flawed, -1, 0, 1, self.take) if inspector.takes_frames or plan.reloadable else constant(0)
        guard = (
            (lambda *both: baked_guard(self._logic, *both))
            if schedule.parallel
            else lambda *both: folded_guard(c, *both)
        )
        fired = [guard(each, self._vector(each.source)) for each in decision.guards]
        if plan.baked:
            sums = [self._baked(machine) for machine in decision.machines]
        else:
            sums = [self._folded(*each) for each in zip(decision.machines, schedule.foldings, strict=True)]
        self.result = decide(c, decision, sums, fired, bad)
        self.done = c.pulse(self.result[0].time).value
        self.tally, self.tables = c.tally, c.tables

        self.freezes = schedule.parallel and c.tally.ffs <= _FREEZES
        """Whether a stall stops the whole circuit. If not, it admits only as many parts as the queue has ``places``."""
        self.latency = schedule.steps + self.result[0].time + 1
        self.places, self.clocks_per_decision = 1, schedule.interval
        if inspector.takes_frames:  # a frame takes far longer to measure, so nothing is gained by overlapping two
            self.clocks_per_decision = max(schedule.interval, self.latency + 1)
        elif not self.freezes and self.latency >= schedule.interval:
            self.latency += 1
            self.places = 2 ** (self.latency // schedule.interval).bit_length()
        if plan.reloadable:
            shape = shape_hash(inspector) + repr(schedule.foldings).encode()
            self.fingerprint = hashlib.sha256(shape).digest()[:FINGERPRINT]
            self.load: Any = Signal(LOAD_LAYOUT)
            self.load_taken = Signal()
            loader(c, self.fingerprint, self.load, self.load_taken, self.loaded)

    def _row(self) -> list[Timed]:
        """Synthesis drops the registers of the columns that nothing reads."""
        self.module.d.sync += self._c.start.eq(self.take)
        ends = np.stack(self._inspector.source.bounds, axis=1).tolist()
        return [self._c.register(self.payload[f"x{k}"], -1, low, high) for k, (low, high) in enumerate(ends)]

    def _words(self) -> Words:
        c, m, source, schedule = self._c, self.module, self._inspector.source, self.schedule
        lows, highs = (ends.tolist() for ends in source.bounds)
        index, valid = Signal(range(schedule.steps)), Signal()
        turn = Signal(range(schedule.repeats))
        last_turn, last_step = turn == schedule.repeats - 1, index == schedule.steps - 1
        with m.If(valid):
            m.d.sync += [index.eq(Mux(last_step, 0, index + 1)), turn.eq(Mux(last_turn, 0, turn + 1))]
        m.d.comb += c.start.eq(valid & last_step)

        if self._inspector.takes_frames:
            word = c.register(self.payload.word, -1, min(lows), max(highs), self.take)
            m.d.sync += valid.eq(self.take | valid & ~last_turn)
            m.d.comb += [self.free.eq(~valid | last_turn), self.opens.eq(Mux(valid, last_step, index == 0))]
        else:
            rest = [Signal(shape_of(min(lows[k:]), max(highs[k:])), reset_less=True) for k in range(source.size)]
            with m.If(self.take):
                m.d.sync += [held.eq(self.payload[f"x{k}"]) for k, held in enumerate(rest)]
            with m.Elif(last_turn):
                m.d.sync += [held.eq(following) for held, following in pairwise(rest)]
            word = Timed(rest[0], 0, min(lows), max(highs))
            wait = Signal(range(schedule.interval))
            m.d.sync += [valid.eq(self.take | valid & ~last_step), self.free.eq(wait <= 1)]
            with m.If(self.take):
                m.d.sync += [wait.eq(schedule.interval - 1), self.free.eq(schedule.interval == 1)]
            with m.Elif(wait != 0):
                m.d.sync += wait.eq(wait - 1)
            c.spend(luts=sum(map(len, rest)) + 2.5 * len(wait), ffs=sum(map(len, rest)) + len(wait))
        c.spend(luts=2.5 * len(index) + 8, ffs=len(index) + 2)

        counted = Timed(index, 0, 0, schedule.steps - 1) if schedule.steps > 1 else constant(0)
        steps = Steps(counted, Timed(valid, 0, 0, 1), Timed(valid & (index == 0), 0, 0, 1), schedule.steps)
        present = Timed(valid & (turn == 0), 0, 0, 1)
        return Words(source, word, present, np.arange(source.size) * schedule.repeats, steps)

    def _vector(self, vector: Any) -> Any:
        if vector not in self._vectors:
            code = baked_coding if self.schedule.parallel else folded_coding
            self._vectors[vector] = code(self._c, vector, self._vectors[vector.source])
        return self._vectors[vector]

    def _chunked(self, vector: Vector, size: int) -> Chunks:
        if (vector, size) not in self._chunks:
            self._chunks[vector, size] = Chunks(self._c, self._vector(vector), size)
        return self._chunks[vector, size]

    def _baked(self, machine: Any) -> Sums:
        read = machine.source
        x = self._vector(read) if self.schedule.parallel else self._chunked(read, read.size).whole()
        sums = (
            baked_boxes(self._logic, machine, x)
            if isinstance(machine, Boxes)
            else _BAKED[type(machine)](self._c, machine, x)
        )
        return Sums(sums, machine.size)

    def _folded(self, machine: Any, fold: Folding) -> Sums:
        chunks = self._chunked(machine.source, fold.lanes if isinstance(machine, Linear) else fold.span)
        return _FOLDED[type(machine)](self._c, machine, fold, chunks)


@lru_cache(maxsize=64)
def sketch(inspector: Inspector, plan: Plan) -> Design:
    """The design's timing, tally and tables, without the work of describing its logic."""
    return Design(inspector, plan, sketch=True)


def load_image(inspector: Inspector, plan: Plan) -> bytes:
    """The bytes that put ``inspector`` into a circuit that was built, with this plan, for a model of the same shape."""
    require(plan.reloadable, "the circuit was built without a port for reloading")
    design = sketch(inspector, plan)
    return image_of(design.fingerprint, design.tables)
