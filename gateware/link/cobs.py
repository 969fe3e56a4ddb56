"""Consistent overhead byte stuffing: a zero ends each packet, and occurs nowhere else."""

from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from .streams import BYTES, PACKETS, drain_ring

LONGEST = 253
"""Bytes in a packet that the encoder takes."""


class Decoder(wiring.Component):
    """Packets of any length from their stuffed bytes. A byte a clock; every zero gives an ``end``."""

    i: Any
    o: Any

    def __init__(self) -> None:
        super().__init__({"i": In(BYTES), "o": Out(PACKETS)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        byte, left, zero_owed = self.i.payload, Signal(8, init=1), Signal()
        m.d.comb += self.i.ready.eq(~self.o.valid | self.o.ready)
        with m.If(self.i.ready):
            code = left == 1
            m.d.sync += [
                self.o.valid.eq(self.i.valid & ((byte == 0) | ~code | zero_owed)),
                self.o.payload.byte.eq(Mux(code, 0, byte)),
                self.o.payload.end.eq(byte == 0),
            ]
            with m.If(self.i.valid & (byte == 0)):
                m.d.sync += [left.eq(1), zero_owed.eq(0)]
            with m.Elif(self.i.valid & code):
                m.d.sync += [left.eq(byte), zero_owed.eq(byte != 0xFF)]
            with m.Elif(self.i.valid):
                m.d.sync += left.eq(left - 1)
        return m


class Encoder(wiring.Component):
    """Stuffs packets of up to ``LONGEST`` bytes. A byte a clock, and a clock more for each packet.

    A place is kept for each code in a ring of 256 bytes, and filled in when the next zero comes.
    """

    i: Any
    o: Any

    def __init__(self) -> None:
        super().__init__({"i": In(PACKETS), "o": Out(BYTES)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        kept, write, code, closing = Signal(8), Signal(8, init=1), Signal(8, init=1), Signal()
        port, read = drain_ring(m, 256, kept, self.o)
        byte, end = self.i.payload.byte, self.i.payload.end
        room, fill_in = write != read, closing | end | (byte == 0)
        m.d.comb += [
            self.i.ready.eq(room & ~closing),
            port.addr.eq(Mux(fill_in, kept, write)),
            port.data.eq(Mux(closing, 0, Mux(fill_in, code, byte))),
            port.en.eq(room & (self.i.valid | closing)),
        ]
        with m.If(port.en):
            m.d.sync += [write.eq(write + 1), code.eq(code + 1), closing.eq(end & ~closing)]
            with m.If(fill_in):
                m.d.sync += [kept.eq(write), code.eq(1)]
        return m
