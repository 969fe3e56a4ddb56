"""From the host's packets to one stream of bytes, each of them checked, once and in order."""

from typing import Any

from amaranth.hdl import Cat, Module, ResetInserter, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from .crc import EMPTY, SOUND, crc_after
from .protocol import CRC_BYTES, USE_BITS, Control
from .streams import BYTES, PACKETS, drain_ring


class Requests(wiring.Component):
    """Holds each packet's payload in a ring of ``buffer`` bytes, and lets it out once its CRC and number are right.

    A byte a clock. ``i`` stalls while the ring is full; a packet too long for the ring is dropped.
    """

    i: Any
    o: Any
    heard: Any
    start: Any
    serving: Any
    started: Any
    attempt: Any
    gap: Any
    awaited: Any
    used: Any
    empty: Any

    def __init__(self, buffer: int) -> None:
        self._buffer = buffer
        pulses = {"heard": Out(1), "start": Out(1), "serving": Out(1)}  # a sound packet, and its control bits
        status = {"started": Out(1), "attempt": Out(1), "gap": Out(1), "awaited": Out(8)}
        super().__init__(
            {"i": In(PACKETS), "o": Out(BYTES), **pulses, **status, "used": Out(USE_BITS), "empty": Out(1)}
        )

    def elaborate(self, platform: object) -> Module:
        m, ring = Module(), Module()
        m.submodules.ring = ResetInserter(self.start)(ring)
        write, checked, level = (Signal(range(self._buffer), name=name) for name in ("write", "checked", "level"))
        port, read = drain_ring(ring, self._buffer, checked, self.o)
        ring.d.sync += level.eq(write - read)
        full, overlong = level[2:].all(), Signal()
        m.d.comb += [
            self.used.eq(level[-USE_BITS:]),
            self.empty.eq((read == checked) & ~self.o.valid),
            self.i.ready.eq(~full),
        ]

        byte, end, taken = self.i.payload.byte, self.i.payload.end, self.i.valid & self.i.ready
        control, number = Signal(len(Control), reset_less=True), Signal(8, reset_less=True)
        crc, seen = Signal(32, init=EMPTY), Signal(2 + CRC_BYTES + 1)  # bit k of `seen`: more than k bytes have come
        m.d.comb += [port.addr.eq(write), port.data.eq(byte), port.en.eq(taken & ~end & seen[1])]
        with m.If(taken & end):
            m.d.sync += [crc.eq(EMPTY), seen.eq(0), overlong.eq(0)]
        with m.Elif(taken):
            m.d.sync += [crc.eq(crc_after(crc, crc[:8] ^ byte)), seen.eq(Cat(1, seen))]
            with m.If(~seen[0]):
                m.d.sync += control.eq(byte)
            with m.If(~seen[1]):
                m.d.sync += number.eq(byte)

        sound = taken & end & (crc == SOUND) & seen[-2] & ~overlong
        # After a gap nothing counts until the host has gone back, so it may then cut its packets anew.
        outdated = self.gap & (self.attempt == control[Control.ATTEMPT])
        start, in_sequence = control[Control.START], self.started & (number == self.awaited) & ~outdated
        accepted, ended = Signal(), Signal()
        m.d.sync += [
            self.heard.eq(sound),
            self.start.eq(sound & start),
            self.serving.eq(sound & control[Control.SERVING]),
            accepted.eq(sound & ~start & in_sequence & seen[-1]),
            ended.eq(taken & end),
        ]
        with m.If(sound):
            m.d.sync += [self.attempt.eq(control[Control.ATTEMPT]), self.gap.eq(~start & ~in_sequence)]
        with m.If(self.start):
            m.d.sync += self.started.eq(1)
        with m.If(self.start | accepted):
            m.d.sync += self.awaited.eq(number + accepted)

        # The next packet's first two bytes are not stored, which leaves two clocks to settle the last one.
        rewind, stuck = Signal(), full & (read == checked) & ~ended & ~accepted
        m.d.sync += rewind.eq(ended | stuck)
        with m.If(stuck):
            m.d.sync += overlong.eq(1)
        with ring.If(accepted):
            ring.d.sync += checked.eq(write - CRC_BYTES)
        with ring.If(rewind):
            ring.d.sync += write.eq(checked)
        with ring.Elif(port.en):
            ring.d.sync += write.eq(write + 1)
        return m
