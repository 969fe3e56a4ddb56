"""A core behind the link, behind a serial port."""

from typing import Any

from amaranth.hdl import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...models.inspector import Inspector
from ..plan import Plan
from .inspection import LinkedCore
from .protocol import SMALLEST_BUFFER
from .uart import Receiver, Transmitter


class SerialCore(wiring.Component):
    """A ``LinkedCore`` with the pins ``rx`` and ``tx`` in place of its byte streams."""

    rx: Any
    tx: Any
    heard: Any
    loaded: Any
    parts: Any
    verdict: Any
    alive: Any

    def __init__(
        self,
        inspector: Inspector,
        plan: Plan,
        clock_hz: float,
        baud: float,
        *,
        buffer: int = SMALLEST_BUFFER,
        line: bool = False,
    ) -> None:
        self._receiver, self._transmitter = Receiver(clock_hz, baud), Transmitter(clock_hz, baud)
        self.link = LinkedCore(inspector, plan, buffer=buffer, line=line)
        others = {name: member for name, member in self.link.signature.members.items() if name not in ("i", "o")}
        super().__init__({"rx": In(1, init=1), "tx": Out(1, init=1), **others})
        for name in others:
            setattr(self, name, getattr(self.link, name))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.receiver, m.submodules.transmitter = self._receiver, self._transmitter
        m.submodules.link = self.link
        m.d.comb += [self._receiver.rx.eq(self.rx), self.tx.eq(self._transmitter.tx)]
        wiring.connect(m, self._receiver.o, self.link.i)
        wiring.connect(m, self.link.o, self._transmitter.i)
        return m
