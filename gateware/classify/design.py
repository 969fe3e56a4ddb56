# amaranth: UnusedElaboratable=no
"""Joins the blocks of an inspector's classifier, as a circuit or as a quick sketch of its timing and cost."""

import hashlib
from functools import lru_cache
from itertools import zip_longest
from typing import Any

from amaranth.hdl import Module, Signal

from ...models.classify.boxes import Boxes
from ...models.classify.guard import Guard
from ...models.classify.kernels import Kernels, Linear, Templates
from ...models.classify.room import room_of, shape_hash
from ...models.errors import require
from ...models.inspector import Inspector
from ...models.stage import Vector
from ..layouts import result_layout
from ..pipeline import Timed
from ..plan import Plan
from .boxes import baked_boxes, folded_boxes
from .chunks import Chunks, Collected, OneChunk
from .circuit import Circuit, constant
from .coding import baked_coding, folded_coding
from .decision import decide
from .folding import Folding
from .guard import baked_guard, folded_guard
from .intake import Intake
from .kernels import baked_kernels, baked_linear, baked_templates, folded_kernels, folded_linear, folded_templates
from .load import FINGERPRINT, LOAD_LAYOUT, image_of, loader
from .logic import Logic
from .schedule import Schedule
from .sums import Sums

_BAKED: dict[type, Any] = {Kernels: baked_kernels, Templates: baked_templates, Linear: baked_linear}
_FOLDED: dict[type, Any] = {
    Boxes: folded_boxes,
    Kernels: folded_kernels,
    Templates: folded_templates,
    Linear: folded_linear,
}
_FREEZES = 4000
"""The most flip-flops that one enable can stop in time. A larger circuit runs on, into a queue."""


class Design:
    """A circuit that never stalls. A part enters through ``intake``, and ``done`` is set beside its ``result``."""

    def __init__(self, inspector: Inspector, plan: Plan, sketch: bool = False) -> None:
        decision, frames = inspector.decision, inspector.takes_frames
        self._schedule = schedule = Schedule(inspector, plan)
        self.module = Module()
        self._c = c = Circuit(self.module, schedule.interval, room_of(decision) if plan.reloadable else None, sketch)
        self._logic = Logic(c)
        self.intake = intake = Intake(c, inspector, schedule)
        self._vectors: dict[Vector, Any] = {inspector.source: intake.row() if schedule.parallel else intake.words()}
        self._chunks: dict[tuple[Vector, int], Chunks] = {}

        self.loaded, bad = Signal(init=1), constant(0)
        if frames or plan.reloadable:
            bad = c.register((intake.payload.bad if frames else 0) | ~self.loaded, -1, 0, 1, intake.take)
        fired = [self._guard(guard) for guard in decision.guards]
        sums = [self._machine(*each) for each in zip_longest(decision.machines, schedule.foldings)]
        self.result = decide(c, decision, sums, fired, bad)
        self.done = c.pulse(self.result.time).value
        self.tally, self.tables = c.tally, c.tables
        if plan.reloadable:
            shape = shape_hash(inspector) + repr(schedule.foldings).encode()
            self.fingerprint = hashlib.sha256(shape).digest()[:FINGERPRINT]
            self.load: Any = Signal(LOAD_LAYOUT)
            self.load_taken = Signal()
            loader(c, self.fingerprint, self.load, self.load_taken, self.loaded)

        self.freezes = schedule.parallel and schedule.interval == 1 and c.tally.ffs <= _FREEZES
        """Whether a stall stops the whole circuit. If not, it admits only as many parts as its queue has ``places``."""
        self.places, self.clocks_per_decision = 1, schedule.interval
        self.latency = schedule.steps + self.result.time + 1
        width = result_layout(decision).size
        if self.freezes:
            c.spend(luts=width + 4, ffs=width)
        elif frames:  # a frame takes far longer to measure, so nothing is gained by overlapping two
            self.clocks_per_decision = self.latency + 1
        elif self.latency >= schedule.interval:
            self.latency += 1
            self.places = 2 ** (self.latency // schedule.interval).bit_length()
            c.tally.memories[self.places, width, True, 1] += 1
        c.spend(luts=8 * self.places.bit_length(), ffs=3 * self.places.bit_length())
        c.spend(ffs=width * (self.places == 1))

    def _vector(self, vector: Any) -> Any:
        if vector not in self._vectors:
            code = baked_coding if self._schedule.parallel else folded_coding
            self._vectors[vector] = code(self._c, vector, self._vectors[vector.source])
        return self._vectors[vector]

    def _chunked(self, vector: Vector, size: int) -> Chunks:
        if (vector, size) not in self._chunks:
            kind = OneChunk if self._schedule.parallel else Collected
            self._chunks[vector, size] = kind(self._c, vector, size, self._vector(vector))
        return self._chunks[vector, size]

    def _guard(self, guard: Guard) -> Timed:
        x = self._vector(guard.source)
        return baked_guard(self._logic, guard, x) if self._schedule.parallel else folded_guard(self._c, guard, x)

    def _machine(self, machine: Any, fold: Folding | None) -> Sums:
        read = machine.source
        if fold:
            chunks = self._chunked(read, fold.lanes if isinstance(machine, Linear) else fold.span)
            return _FOLDED[type(machine)](self._c, machine, fold, chunks)
        x = self._vector(read) if self._schedule.parallel else self._chunked(read, read.size).whole()
        if isinstance(machine, Boxes):
            return Sums(baked_boxes(self._logic, machine, x), machine.size)
        return Sums(_BAKED[type(machine)](self._c, machine, x), machine.size)


@lru_cache(maxsize=64)
def sketch(inspector: Inspector, plan: Plan) -> Design:
    """The design's timing, tally and tables, without the work of describing its logic."""
    return Design(inspector, plan, sketch=True)


def load_image(inspector: Inspector, plan: Plan) -> bytes:
    """The bytes that put ``inspector`` into a circuit that was built, with this plan, for a model of the same shape."""
    require(plan.reloadable, "the circuit was built without a port for reloading")
    design = sketch(inspector, plan)
    return image_of(design.fingerprint, design.tables)
