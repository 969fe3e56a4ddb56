"""The virtual board: the link and the core as a real board has them, compiled for this computer."""

from typing import Any

from ..gateware.plan import Plan
from ..models.inspector import Inspector
from .circuit import Circuit

SLICE = 100_000
"""Clocks between two returns to Python."""


class VirtualBoard:
    """A transport whose far end is simulated gateware. Its time passes only while it is being clocked."""

    name = "the virtual board"
    clock_hz = 10e6
    window = 2**15
    slowness = 0.0

    def __init__(self, inspector: Inspector, plan: Plan, *, buffer: int = 4096) -> None:
        def wiring() -> tuple[Any, Any, Any]:
            from amaranth.hdl import Cat

            from ..gateware.link.inspection import LinkedCore

            link = LinkedCore(inspector, plan, buffer=buffer)
            i, o = link.i, link.o
            return link, Cat(i.payload, i.valid, o.ready), Cat(o.payload, o.valid, i.ready)

        self._circuit = Circuit(repr(("virtual board", inspector.hash, inspector.good, plan, buffer)), wiring)
        self._unsent = b""

    @property
    def clocks(self) -> int:
        return self._circuit.clocks

    def now(self) -> float:
        return self.clocks / self.clock_hz

    def exchange(self, content: bytes, wait: bool) -> bytes:
        self._unsent += content
        if not (self._unsent or wait):
            return b""
        taken, given = self._circuit.pipe_bytes(self._unsent, SLICE)
        self._unsent = self._unsent[taken:]
        return given

    def close(self) -> None:
        self._unsent = b""
