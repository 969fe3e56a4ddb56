"""The CRC-32 of Ethernet and zlib, a byte a clock."""

from functools import reduce
from operator import xor
from typing import Any

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.crc.catalog import CRC32_ETHERNET
from amaranth.lib.wiring import In, Out

from .protocol import CRC_BYTES
from .streams import PACKETS

_CRC = CRC32_ETHERNET(data_width=8)
EMPTY = 2**32 - 1
"""The register before a packet."""
SOUND = _CRC.residue()
"""The register after a packet and its own CRC."""


def crc_after(register: Any, mixed: Any) -> Any:
    """The register one byte on. ``mixed`` is that byte XOR the register's lowest.

    The library's own circuit works bit by bit, which is larger, and many times slower to simulate.
    """
    columns = (_CRC.compute([1 << bit]) ^ _CRC.compute([0]) for bit in range(8))
    return reduce(xor, (Mux(mixed[bit], column, 0) for bit, column in enumerate(columns)), register[8:])


class Sealer(wiring.Component):
    """Appends its CRC to each packet. A byte a clock, with no delay."""

    i: Any
    o: Any

    def __init__(self) -> None:
        super().__init__({"i": In(PACKETS), "o": Out(PACKETS)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        register, sealed = Signal(32, init=EMPTY), Signal(range(CRC_BYTES + 1))
        byte, end, done = self.i.payload.byte, self.i.payload.end, sealed[-1]
        m.d.comb += [
            self.o.valid.eq(self.i.valid),
            self.o.payload.byte.eq(Mux(end, ~register[:8], byte)),
            self.o.payload.end.eq(done),
            self.i.ready.eq(self.o.ready & (~end | done)),
        ]
        with m.If(self.o.valid & self.o.ready):
            # With nothing mixed in, the register just shifts its next byte into place.
            m.d.sync += [register.eq(crc_after(register, Mux(end, 0, register[:8] ^ byte))), sealed.eq(sealed + end)]
            with m.If(done):
                m.d.sync += [register.eq(EMPTY), sealed.eq(0)]
        return m
