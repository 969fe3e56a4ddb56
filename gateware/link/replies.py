"""The board's packets: its status, and then results or its identity."""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import In, Out

from .cobs import LONGEST
from .protocol import CRC_BYTES, STATUS, Flag
from .streams import PACKETS

LINGER_BITS = 10


class Replies(wiring.Component):
    """Sends a packet when there is a result on ``i``, or after a pulse on ``heard`` or ``start``.

    Results are ``size`` bytes each. With ``linger`` a packet stays open for 1024 clocks after each, so that those
    of a run of rows share one. A byte a clock.
    """

    i: Any
    o: Any
    heard: Any
    start: Any
    flags: Any
    awaited: Any
    use: Any
    parts: Any

    def __init__(self, size: int, identity: memory.Memory, linger: bool) -> None:
        self._size, self._linger, self._length = size, linger, identity.depth
        self._identity = identity.read_port(domain="comb")
        status = {"flags": In(8), "awaited": In(8), "use": In(8), "parts": In(16)}
        super().__init__(
            {"i": In(stream.Signature(8 * size)), "o": Out(PACKETS), "heard": In(1), "start": In(1), **status}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        due, introduce, introducing = Signal(), Signal(), Signal()
        place, count, parts = Signal(range(self._length)), Signal(16), Signal(16)
        quiet = Signal(LINGER_BITS + 1, init=1 << LINGER_BITS)
        if self._linger:
            with m.If(~quiet[-1]):
                m.d.sync += quiet.eq(quiet + 1)

        # A block RAM answers a clock late, so each byte of the identity takes two.
        letter, fetched = Signal(8, reset_less=True), Signal()
        m.d.comb += self._identity.addr.eq(place)
        m.d.sync += [letter.eq(self._identity.data), fetched.eq(1)]

        with m.If(~place[2]):  # held while its two bytes go out
            m.d.sync += parts.eq(self.parts)

        room = ~self.o.valid | self.o.ready
        with m.If(self.o.ready):
            m.d.sync += self.o.valid.eq(0)

        def send(byte: Any, length: int) -> Any:
            m.d.sync += [self.o.valid.eq(1), self.o.payload.byte.eq(byte), self.o.payload.end.eq(0), fetched.eq(0)]
            m.d.sync += place.eq(Mux(place == length - 1, 0, place + 1))
            return place == length - 1

        def among(word: Any) -> Any:
            return word.word_select(place[: (len(word) // 8 - 1).bit_length()], 8)

        with m.FSM():
            with m.State("idle"):
                m.d.sync += [introducing.eq(introduce), introduce.eq(0), due.eq(0)]
                with m.If(due | self.i.valid):
                    m.next = "status"
            with m.State("status"), m.If(room):
                flags = self.flags | introducing << Flag.IDENTITY | 1 << Flag.REPLY
                with m.If(send(among(Cat(flags[:8], self.awaited, self.use, count, parts)), STATUS.size)):
                    with m.If(introducing):
                        m.next = "identity"
                    with m.Else():
                        m.next = "results"
            with m.State("identity"), m.If(room & fetched):
                with m.If(send(letter, self._length)):
                    m.next = "end"
            with m.State("results"):
                with m.If(room & self.i.valid):
                    with m.If(send(among(self.i.payload), self._size)):
                        m.d.comb += self.i.ready.eq(1)
                        m.d.sync += [count.eq(count + 1), quiet.eq(0 if self._linger else quiet)]
                        fitting = (LONGEST - STATUS.size - CRC_BYTES) // self._size
                        with m.If(count[: fitting.bit_length() - 1].all()):
                            m.next = "end"
                with m.Elif(~self.i.valid & quiet[-1]):
                    m.next = "end"
            with m.State("end"), m.If(room):
                m.d.sync += [self.o.valid.eq(1), self.o.payload.end.eq(1), place.eq(0)]
                m.next = "idle"

        with m.If(self.heard):
            m.d.sync += due.eq(1)
        with m.If(self.start):
            m.d.sync += [introduce.eq(1), count.eq(0)]
        return m
