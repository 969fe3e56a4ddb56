"""The streams between the link's blocks."""

from typing import Any

from amaranth.hdl import Module, Signal
from amaranth.lib import data, memory, stream

BYTES = stream.Signature(8)
PACKETS = stream.Signature(data.StructLayout({"byte": 8, "end": 1}))
"""A packet's bytes, and then a beat with ``end`` set and no byte."""


def drain_ring(m: Module, depth: int, limit: Any, o: Any) -> tuple[Any, Signal]:
    """Adds a ring of bytes that flows out to ``o``, a byte a clock, up to the address ``limit``.

    Returns its write port and the next address to be read. Nothing may be written between that and ``limit``.
    """
    ring = memory.Memory(shape=8, depth=depth, init=[], attrs={"no_rw_check": 1})
    m.submodules.ring = ring
    port, read, byte = ring.read_port(domain="comb"), Signal(range(depth)), Signal(8, reset_less=True)
    m.d.comb += [port.addr.eq(read), o.payload.eq(byte)]
    with m.If(~o.valid | o.ready):
        m.d.sync += [o.valid.eq(read != limit), byte.eq(port.data)]
        with m.If(read != limit):
            m.d.sync += read.eq(read + 1)
    return ring.write_port(), read
