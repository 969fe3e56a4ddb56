"""From the stream of checked bytes to rows, beats of pixels, and the bytes of a load."""

from typing import Any

from amaranth.hdl import Cat, Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from .protocol import RECORD, RUN, Kind
from .streams import BYTES


class Records(wiring.Component):
    """Cuts records into elements: ``size`` bytes each in a PARTS record, and otherwise one, in the top of ``content``.

    A record is ``height`` rows, and each element is ``pixels`` of a row's ``width``. Without a ``max_frame`` every
    record is one row. A byte a clock, and a clock more for each record.
    """

    i: Any
    o: Any
    kind: Any
    width: Any
    height: Any
    place: Any
    idle: Any

    def __init__(self, size: int, pixels: int = 1, max_frame: tuple[int, int] | None = None) -> None:
        self._size, self._pixels, self._frames = size, pixels, max_frame is not None
        widest, highest = max_frame or (1, 1)
        widest = max(widest, RUN * pixels)
        element = data.StructLayout({"content": 8 * size, "first": 1, "last": 1})
        super().__init__(
            {
                "i": In(BYTES),
                "o": Out(stream.Signature(element)),
                "kind": Out(range(len(Kind))),
                "width": Out(range(widest + 1)),
                "height": Out(range(highest + 1)),  # rows to go, so the frame's height during its first element
                "place": Out(range(-(-widest // pixels) + 1), init=1),  # of the element in its row, from 1
                "idle": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        byte, out = self.i.payload, self.o.payload
        step = Signal(RECORD.size + 1, init=1)  # one bit for each byte of the header, and one for the rest
        content, filled = Signal(8 * self._size, reset_less=True), Signal(range(self._size))
        reach = self.place.shift_left(self._pixels.bit_length() - 1)
        m.d.comb += [
            out.content.eq(content),
            out.last.eq(reach >= self.width if self._pixels > 1 else reach == self.width),
        ]
        final = out.last & (self.height == 1) if self._frames else out.last
        m.d.comb += [self.i.ready.eq(~self.o.valid | self.o.ready & ~final), self.idle.eq(step[0])]

        first = Signal()
        m.d.comb += out.first.eq(first)
        with m.If(self.o.valid & self.o.ready):
            m.d.sync += [self.o.valid.eq(0), first.eq(0), self.place.eq(self.place + 1)]
            with m.If(out.last):
                m.d.sync += [self.place.eq(1), self.height.eq(self.height - 1)]
            with m.If(final):
                m.d.sync += step.eq(1)

        with m.If(self.i.valid & self.i.ready):
            m.d.sync += content.eq(Cat(content[8:], byte))
            with m.If(step[-1]):
                whole = (filled == self._size - 1) | (self.kind != Kind.PARTS)
                m.d.sync += [self.o.valid.eq(whole), filled.eq(filled + 1)]
                with m.If(whole):
                    m.d.sync += filled.eq(0)
            with m.Else():
                m.d.sync += [step.eq(step << 1), first.eq(1)]
            fields = self.kind, self.width[:8], self.width[8:], self.height[:8], self.height[8:]
            for now, field in zip(step, fields, strict=False):
                with m.If(now):
                    m.d.sync += field.eq(byte)
        return m
