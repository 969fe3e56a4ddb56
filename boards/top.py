"""All of a board's logic, with plain ports: the link, the core, the line and the status lights."""

from dataclasses import dataclass
from typing import Any

from amaranth.hdl import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from ..gateware.line import Ejector, Line
from ..gateware.link.inspection import LinkedCore
from ..gateware.link.serial import SerialCore
from ..gateware.plan import Plan
from ..models.inspector import Inspector
from .table import Board

LINK_BUFFER = {"ice40": 512, "ecp5": 16384}
"""Bytes that the link can receive ahead of the core."""
LINE_PINS = ("trigger", "encoder", "reject", "ready")


@dataclass(frozen=True)
class Design:
    """Everything that decides a bitstream."""

    inspector: Inspector
    plan: Plan
    board: Board
    clock_mhz: float
    baud: int | None
    """None where the link is USB."""
    ejector: Ejector | None = None


class Top(wiring.Component):
    """Has the pins ``rx`` and ``tx``, or for USB the byte streams ``i`` and ``o``. With an ejector it also has the
    line's ``trigger``, ``encoder``, ``reject`` and ``ready``.

    ``lights`` are: ready (steady; blinking while the model is not whole, or no host serves the line), a packet came
    just now, and the reject pin.
    """

    rx: Any
    tx: Any
    i: Any
    o: Any
    trigger: Any
    encoder: Any
    reject: Any
    ready: Any
    lights: Any

    def __init__(self, design: Design) -> None:
        self.design, hz = design, round(design.clock_mhz * 1e6)
        options: dict[str, Any] = {"buffer": LINK_BUFFER[design.board.family], "line": design.ejector is not None}
        self.link: Any
        if design.baud:
            self.link = SerialCore(design.inspector, design.plan, hz, design.baud, **options)
        else:
            self.link = LinkedCore(design.inspector, design.plan, **options)
        self.line = design.ejector and Line(design.ejector, hz)
        shared: dict[str, Any] = dict.fromkeys(("rx", "tx") if design.baud else ("i", "o"), self.link)
        if self.line:
            shared |= dict.fromkeys(LINE_PINS, self.line)
        members = {name: part.signature.members[name] for name, part in shared.items()}
        super().__init__({**members, "lights": Out(3)})
        for name, part in shared.items():
            setattr(self, name, getattr(part, name))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.link = link = self.link
        ready = link.loaded
        if line := self.line:
            m.submodules.line = line
            m.d.comb += [link.parts.eq(line.parts), line.alive.eq(link.alive & link.loaded)]
            m.d.comb += [line.verdict.valid.eq(link.verdict.valid), line.verdict.payload.eq(link.verdict.payload)]
            m.d.comb += self.lights[2].eq(line.reject)
            ready = line.ready
        count, heard = Signal(round(self.design.clock_mhz * 1e6 / 4).bit_length()), Signal()
        m.d.sync += count.eq(count + 1)
        with m.If(link.heard):
            m.d.sync += [heard.eq(1), self.lights[1].eq(1)]
        with m.Elif(count[:-2] == 0):
            m.d.sync += [heard.eq(0), self.lights[1].eq(heard)]
        m.d.sync += self.lights[0].eq(ready | count[-1])
        return m
