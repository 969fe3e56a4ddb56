"""A serial port: eight data bits, no parity and one stop bit."""

from fractions import Fraction
from itertools import count
from typing import Any

from amaranth.hdl import Cat, Module, Signal
from amaranth.lib import cdc, wiring
from amaranth.lib.wiring import In, Out

from ...models.errors import require
from .streams import BYTES

SYMBOLS = 10
"""Bits on the wire for each byte."""


def check_baud(clock_hz: float, baud: float) -> Fraction:
    """The clocks in a bit, if there are enough of them to read a sender that is 2% fast or slow."""
    require(baud > 0, f"{baud} is no baud rate")
    exact = Fraction(clock_hz) / Fraction(baud)
    # The simplest fraction within 0.2% keeps the counters short.
    period = next(near for k in count(1) if abs((near := exact.limit_denominator(k)) - exact) <= exact / 500)
    require(
        period >= (4 if period.denominator == 1 else 6),
        f"{baud:.0f} baud is too fast for a clock of {clock_hz / 1e6:g} MHz: "
        "a bit needs exactly 4 or 5 clocks, or 6 or more",
    )
    return period


def _bit_ticks(m: Module, period: Fraction, running: Any, first: Fraction) -> Any:
    """A pulse on the clock that is ``first`` clocks into ``running``, and then one every ``period``."""
    whole, step = period.numerator, period.denominator
    start = int(first * step) - step
    left = Signal(range(-step, max(whole, start + 1)), init=start)
    tick = left < 0
    with m.If(~running):
        m.d.sync += left.eq(start)
    with m.Elif(tick):
        m.d.sync += left.eq(left + whole - step if step > 1 else whole - step - 1)
    with m.Else():
        m.d.sync += left.eq(left - step)
    return running & tick


class Receiver(wiring.Component):
    """Gives each byte on ``rx`` for one clock, whether or not ``o`` is ready. One with no stop bit is dropped."""

    rx: Any
    o: Any

    def __init__(self, clock_hz: float, baud: float) -> None:
        self._period = check_baud(clock_hz, baud)
        super().__init__({"rx": In(1, init=1), "o": Out(BYTES)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        level, running = Signal(init=1), Signal()
        m.submodules.synchronizer = cdc.FFSynchronizer(self.rx, level, init=1)
        # The start bit's edge is seen half a clock late on average, and `running` rises a clock after that.
        tick = _bit_ticks(m, self._period, running, self._period / 2 - 1)
        bits = Signal(SYMBOLS - 1)  # ones, until the start bit has been shifted through
        m.d.comb += self.o.payload.eq(bits[1:])
        m.d.sync += self.o.valid.eq(0)
        with m.If(~running):
            m.d.sync += [running.eq(~level), bits.eq(-1)]
        with m.Elif(tick & ~bits[0]):
            m.d.sync += [running.eq(0), self.o.valid.eq(level)]
        with m.Elif(tick):
            m.d.sync += [bits.eq(Cat(bits[1:], level)), running.eq(~(level & bits.all()))]  # a glitch is no start bit
        return m


class Transmitter(wiring.Component):
    """Sends the bytes of ``i`` on ``tx``, back to back."""

    i: Any
    tx: Any

    def __init__(self, clock_hz: float, baud: float) -> None:
        self._period = check_baud(clock_hz, baud)
        super().__init__({"i": In(BYTES), "tx": Out(1, init=1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bits = Signal(SYMBOLS - 1)  # those still to be sent, the stop bit last
        with m.If(_bit_ticks(m, self._period, Cat(1), self._period - 1)):
            with m.If(bits.any()):
                m.d.sync += Cat(self.tx, bits).eq(bits)
            with m.Else():
                m.d.comb += self.i.ready.eq(1)
                with m.If(self.i.valid):
                    m.d.sync += Cat(self.tx, bits).eq(Cat(0, self.i.payload, 1))
        return m
