"""What the classifier's blocks are built from. Each piece is counted as it is made, which gives the cost."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from amaranth.hdl import Const, Module, Mux, Shape, Signal

from ...models.classify.room import Room
from ..layouts import shape_of
from ..pipeline import Pipeline, Timed

Span = tuple[int, int]


@dataclass
class Tally:
    """The pieces of a circuit, before they are mapped to a chip."""

    luts: float = 0
    adders: int = 0
    """Carry chains, whose bits are among ``luts``."""
    ffs: int = 0
    delays: int = 0
    """Those of ``ffs`` that have no logic of their own in front."""
    products: Counter[tuple[int, int]] = field(default_factory=Counter)
    """By the widths of the operands."""
    memories: Counter[tuple[int, int, bool, int]] = field(default_factory=Counter)
    """By depth, width, whether they are written, and ports that read."""


class Circuit(Pipeline):
    """A pipeline whose times count from ``start``, which pulses once for each part, ``interval`` or more clocks apart.

    A value that changes several times for one part has the time of its first step. A ``sketch`` has the times and the
    tally of the circuit, but skips the slow work of describing it. With ``room``, learned constants can be reloaded.
    """

    def __init__(self, m: Module, interval: int, room: Room | None, sketch: bool) -> None:
        super().__init__(m)
        self.interval, self.room, self.sketch = interval, room, sketch
        self.start = Signal()
        self.tally = Tally()
        self.tables: list[Any] = []
        """Those that a load writes, in its order."""
        self._pulses: dict[int, Any] = {0: self.start}
        self._steady: set[Timed] = set()
        self._ticks: dict[tuple[int, int], Timed] = {}

    def register(self, value: Any, time: int, low: int, high: int, enable: Any = None) -> Timed:
        self.tally.delays += width_of(low, high)
        return self._register(lambda _: value, time, (low, high), 0, enable)

    def at(self, timed: Timed, time: int) -> Any:
        return timed.value if timed in self._steady else super().at(timed, time)

    def step(
        self, function: Callable[..., Any], operands: Sequence[Timed], low: int, high: int, luts: float | None = None
    ) -> Timed:
        """``luts`` is the cost of the function. Without it, the function is taken for an adder."""
        self.tally.adders += luts is None
        cost = width_of(low, high) if luts is None else luts
        time = max(operand.time for operand in operands)
        values = [self.at(operand, time) for operand in operands]
        return self._register(lambda _: function(*values), time, (low, high), cost)

    def gather(
        self,
        function: Callable[..., Any],
        operands: Sequence[Timed],
        span: Span,
        luts: float,
        when: Timed | None = None,
    ) -> Timed:
        """A step whose function first gets the register's own value, and that acts only while ``when`` is set."""
        time = max(operand.time for operand in [*operands, *([when] if when else [])])
        values = [self.at(operand, time) for operand in operands]
        return self._register(lambda old: function(old, *values), time, span, luts, when and self.at(when, time))

    def multiply(self, a: Timed, b: Timed) -> Timed:
        self.tally.products[bits(a), bits(b)] += 1
        corners = [x * y for x in (a.low, a.high) for y in (b.low, b.high)]
        low, high = 0 if a is b else min(corners), max(corners)
        return self.step(lambda x, y: x * y, [a, b], low, high, luts=0)

    def fenced(self, product: Timed) -> Timed:
        """A product one clock later, in a register that starts at 1 and so cannot be packed into a DSP.

        Where products are added, Yosys 0.72 packs one register into two of an iCE40's DSPs and loses a term.
        """
        self.tally.delays += bits(product)
        return self._register(lambda _: product.value, product.time, (product.low, product.high), 0, init=1)

    def flag(self, function: Callable[..., Any], operands: Sequence[Timed], luts: float) -> Timed:
        return self.step(function, operands, 0, 1, luts)

    def later(self, event: Timed, time: int) -> Timed:
        """A bit that moves a counter or a result, delayed by registers that a reset clears."""
        value = event.value
        for _ in range(time - event.time):
            value, earlier = Signal(name="event"), value
            self.m.d.sync += value.eq(earlier)
            self.spend(ffs=1)
        return Timed(value, time, 0, 1)

    def pulse(self, time: int) -> Timed:
        """Set for one clock, ``time`` clocks after the start."""
        known = max(earlier for earlier in self._pulses if earlier <= time)
        while known < time:
            gap, event = min(time - known, self.interval), self._pulses[known]
            if gap < 16:
                gap = 1
            else:
                left = Signal(range(gap))
                with self.m.If(event | (left != 0)):
                    self.m.d.sync += left.eq(Mux(event, gap, left) - 1)
                self.spend(luts=2.5 * len(left), ffs=len(left))
                event = left == 1
            known += gap
            self._pulses[known] = self.later(Timed(event, 0, 0, 1), 1).value
        return Timed(self._pulses[time], time, 0, 1)

    def keep(self, timed: Timed, when: Timed | None = None) -> Timed:
        """The value of one clock, kept until the next part's, or until ``when`` is next set."""
        enable = self.at(when or self.pulse(timed.time), timed.time)
        return self.register(timed.value, timed.time, timed.low, timed.high, enable)

    def hold(self, timed: Timed, time: int) -> Timed:
        """A value that occurs once for each part, at a later time. This takes far fewer registers than ``at``."""
        while time > timed.time + 1 and self.interval > 1 and timed.low < timed.high:
            timed = moved(self.keep(timed), min(time, timed.time + self.interval))
        return Timed(self.at(timed, time), time, timed.low, timed.high)

    def steady(self, timed: Timed) -> Timed:
        """Marks a value that stays as it is for as long as it is needed, so that it is never delayed."""
        self._steady.add(timed)
        return timed

    def count(self, time: int, length: int, when: Timed | None = None, stride: int = 1) -> Timed:
        """0 at ``time``, then ``stride`` more after each clock (on which ``when`` is set), ``length`` values around."""
        if length == 1:
            return constant(0)
        last = (length - 1) * stride
        count = Signal(range(last + 1))
        with self.m.If(self.at(when, time) if when else 1):
            self.m.d.sync += count.eq(Mux(count == last, 0, count + stride))
        with self.m.If(self.pulse(time - 1).value):
            self.m.d.sync += count.eq(0)
        self.spend(luts=1.6 * len(count) + 3, ffs=len(count))
        return Timed(count, time, 0, last)

    def tick(self, time: int, period: int, length: int = 1) -> Timed:
        """Set for ``length`` clocks from ``time``, and again after each ``period``."""
        if length >= period:
            return constant(1)
        if (time, period) not in self._ticks:
            self._ticks[time, period] = self.count(time - 1, period)
        return self.flag(lambda phase: phase < length, [self._ticks[time, period]], 2)

    def spend(self, luts: float = 0, ffs: int = 0) -> None:
        """Counts logic that a block describes by itself."""
        self.tally.luts += luts
        self.tally.ffs += ffs
        self.tally.delays += 0 if luts else ffs

    def _register(
        self, value: Callable[[Any], Any], time: int, span: Span, luts: float, enable: Any = None, init: int = 0
    ) -> Timed:
        shape = _shape(*span)
        self.tally.luts += luts
        self.tally.ffs += shape.width
        if self.sketch:
            return Timed(_stand_in(shape.width, shape.signed), time + 1, *span)
        register = Signal(shape, init=Const(init, shape).value, reset_less=True, name="step")
        if enable is None or isinstance(enable, Const):
            self.m.d.sync += register.eq(value(register))
        else:
            with self.m.If(enable):
                self.m.d.sync += register.eq(value(register))
        return Timed(register, time + 1, *span)


def constant(value: int) -> Timed:
    return Timed(Const(value, _shape(value, value)), 0, value, value)


def moved(timed: Timed, time: int) -> Timed:
    """The same wires, taken as they are at another time."""
    return Timed(timed.value, time, timed.low, timed.high)


def bits(timed: Timed) -> int:
    return width_of(timed.low, timed.high)


def width_of(low: int, high: int) -> int:
    return _shape(low, high).width


def signed_span(width: int) -> Span:
    return -(2 ** (width - 1)), 2 ** (width - 1) - 1


def span_of(values: Sequence[Timed]) -> Span:
    return min(value.low for value in values), max(value.high for value in values)


def _shape(low: int, high: int) -> Shape:
    magnitude = max(high, ~low, 0).bit_length()
    return _shapes(magnitude, low < 0)


@cache
def _shapes(magnitude: int, signed: bool) -> Shape:
    return shape_of(-signed, 2**magnitude - 1)


@cache
def _stand_in(width: int, signed: bool) -> Signal:
    return Signal(Shape(width, signed), name="sketched")
