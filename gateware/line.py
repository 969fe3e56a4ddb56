"""The production line's side: numbers the parts, and works the ejector so that only a part known to be good passes."""

import re
from dataclasses import dataclass
from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from ..models.errors import FlawgateError, require

TICKS_PER_SECOND = 10_000
SETTLE = 10
"""Ticks for which the trigger must stay low before it can count again, so that a bounce is no second part."""
PATIENCE = 5_000
"""Ticks without a sign of the host, after which ``ready`` falls."""
LONGEST = 2**24
"""Ticks or counts in a delay or a pulse."""

VERDICT = stream.Signature(data.StructLayout({"part": 16, "passed": 1}), always_ready=True)


@dataclass(frozen=True)
class Ejector:
    """When the reject pin fires for a part, counted from its trigger, and for how long."""

    delay: int
    """Ticks of 0.1 ms, or with ``encoder`` rising edges of the encoder pin."""
    width: int = 200
    """Ticks."""
    encoder: bool = False

    def __post_init__(self) -> None:
        require(1 <= self.delay <= LONGEST, f"the ejector's delay must be 1 to {LONGEST} counts, or as many 0.1 ms")
        require(1 <= self.width <= LONGEST, f"the ejector's pulse must last 1 to {LONGEST} times 0.1 ms")

    @classmethod
    def parse(cls, after: str, lasting: str = "20ms") -> "Ejector":
        """From text such as "250ms", "1.5s" or, for ``after`` alone, "1200counts"."""
        counts = re.fullmatch(r"([0-9]{1,12}) *counts?", after.strip())
        return cls(int(counts[1]) if counts else _ticks(after), _ticks(lasting), bool(counts))


def _ticks(text: str) -> int:
    time = re.fullmatch(r"([0-9]{1,12}(?:\.[0-9]+)?) *(ms|s)", text.strip())
    if not time:
        raise FlawgateError(f'"{text}" is no time: write one like 250ms or 1.5s (or a delay like 1200counts)')
    return round(float(time[1]) * TICKS_PER_SECOND / (1000 if time[2] == "ms" else 1))


class Line(wiring.Component):
    """Rejects each part that reaches the ejector without a passing ``verdict``.

    Each rising edge of ``trigger`` is a part, and ``parts`` is the newest one's number, from 1. Verdicts come in the
    order of the parts; one for a part that is not between the trigger and the ejector is ignored, and a repeated one
    can only reject. Where it has lost track of the parts (after a reset, or with more than ``depth`` on the way),
    ``reject`` stays high and ``ready`` low until all of those have gone by.

    Cost: two small memories, and about 500 logic cells of an iCE40.
    """

    trigger: Any
    encoder: Any
    verdict: Any
    alive: Any
    """A pulse whenever the host shows that it is serving the line."""
    parts: Any
    reject: Any
    ready: Any

    def __init__(self, ejector: Ejector, clock_hz: float, depth: int = 256) -> None:
        self.ejector, self.depth, self._tick_clocks = ejector, depth, round(clock_hz / TICKS_PER_SECOND)
        inputs = {"trigger": In(1), "encoder": In(1), "verdict": In(VERDICT), "alive": In(1)}
        super().__init__({**inputs, "parts": Out(16), "reject": Out(1, init=1), "ready": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        delay, slot_bits = self.ejector.delay, (self.depth - 1).bit_length()
        tick, phase = Signal(), Signal(range(self._tick_clocks))
        m.d.sync += [tick.eq(phase == self._tick_clocks - 2), phase.eq(Mux(tick, 0, phase + 1))]
        moved = tick
        if self.ejector.encoder:
            encoder, before = _synchronised(m, self.encoder), Signal(init=1)
            m.d.sync += before.eq(encoder)
            moved = encoder & ~before
        position = Signal(delay.bit_length() + 4)
        m.d.sync += position.eq(position + moved)

        m.submodules.stamps = stamps = Memory(shape=len(position), depth=self.depth, init=[])
        m.submodules.passes = passes = Memory(shape=1, depth=self.depth, init=[])
        stamp, mark = stamps.write_port(), passes.write_port()
        gone, judged = Signal(16), Signal(16)  # the last part to reach the ejector, and the last with a verdict
        on_the_way = (self.parts - gone)[: slot_bits + 1]

        def ahead(part: Any) -> Any:
            return (self.parts - part)[:16]

        # A verdict takes a clock to check, and has the first claim on the memory; a new part waits for it.
        verdict, writing = self.verdict.payload, Signal()
        part, passed, fresh = Signal(slot_bits), Signal(), ahead(verdict.part) < ahead(judged)
        concerns = self.verdict.valid & (ahead(verdict.part) < on_the_way)
        m.d.sync += [writing.eq(concerns & (fresh | ~verdict.passed)), part.eq(verdict.part), passed.eq(verdict.passed)]

        trigger, arrived = _synchronised(m, self.trigger), Signal()
        entering = arrived & ~writing
        with m.If(entering):
            m.d.sync += [arrived.eq(0), self.parts.eq(self.parts + 1)]
        with m.If(trigger & ~_countdown(m, SETTLE, trigger, tick)):
            m.d.sync += arrived.eq(1)
        newest = (self.parts + 1)[:slot_bits]
        m.d.comb += [stamp.addr.eq(newest), stamp.data.eq(position), stamp.en.eq(entering)]
        m.d.comb += [mark.addr.eq(Mux(writing, part, newest)), mark.data.eq(writing & passed)]
        m.d.comb += mark.en.eq(writing | entering)

        # The oldest part is read from memory, so what is read counts only once it has been the oldest for a clock.
        oldest, good = stamps.read_port(), passes.read_port()
        m.d.comb += [oldest.addr.eq(gone + 1), good.addr.eq(gone + 1)]
        settled = Signal()
        leaving = settled & ((position - oldest.data)[: len(position)] >= delay)
        overrun = entering & (on_the_way == self.depth)
        m.d.sync += settled.eq((on_the_way != 0) & ~leaving & ~overrun)
        with m.If(overrun):
            m.d.sync += [gone.eq(self.parts + 1), judged.eq(self.parts + 1)]
        with m.Else():
            m.d.sync += gone.eq(gone + leaving)
            with m.If(concerns & fresh):
                m.d.sync += judged.eq(verdict.part)
            with m.Elif(leaving & (judged == gone)):
                m.d.sync += judged.eq(gone + 1)

        lost = _countdown(m, delay, overrun, moved, running=True)
        firing = _countdown(m, self.ejector.width, lost | (leaving & ~good.data), tick)
        served = _countdown(m, PATIENCE, self.alive, tick)
        m.d.sync += [self.reject.eq(lost | firing), self.ready.eq(served & ~lost)]
        return m


def _synchronised(m: Module, pin: Any) -> Any:
    inside = Signal()
    m.submodules += FFSynchronizer(pin, inside)
    return inside


def _countdown(m: Module, steps: int, start: Any, step: Any, running: bool = False) -> Any:
    """High from ``start`` until ``steps`` steps later. With ``running``, a reset starts it too."""
    left = Signal(range(steps + 1), init=steps * running)
    with m.If(start):
        m.d.sync += left.eq(steps)
    with m.Elif(step & (left != 0)):
        m.d.sync += left.eq(left - 1)
    return left != 0
