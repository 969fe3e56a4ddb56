"""What the classifier's blocks are built from. Each piece is counted as it is made, which gives the cost."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from amaranth.hdl import Cat, Const, Module, Mux, Shape, Signal
from amaranth.lib.memory import Memory

from ...models.classify.room import Room
from ...models.stage import Integers
from ..layouts import shape_of
from ..pipeline import Pipeline, Timed

Span = tuple[int, int]

READ = 2
"""Clocks from an address to its word."""
SHALLOW = 56
"""Up to this depth, synthesis makes a read-only table of logic, and beyond it of block RAM."""
_SLICE = 144
"""Bits in the widest memory: whole blocks on every chip, and a short register in the loader."""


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


@dataclass(frozen=True)
class Table:
    """Learned constants that a load replaces: (rows, columns) ``values``, written through ``port``."""

    values: Integers
    widths: list[int]
    port: Any

    def words(self) -> list[int]:
        return _words(self.values, self.widths)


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
        self.tables: list[Table] = []
        self._pulses: dict[int, Any] = {0: self.start}
        self._steady: set[Timed] = set()
        self._ticks: dict[tuple[int, int], Timed] = {}

    def register(self, value: Any, time: int, low: int, high: int, enable: Any = None) -> Timed:
        self.tally.delays += _shape(low, high).width
        return self._register(lambda _: value, time, (low, high), 0, enable)

    def at(self, timed: Timed, time: int) -> Any:
        return timed.value if timed in self._steady else super().at(timed, time)

    def step(
        self, function: Callable[..., Any], operands: Sequence[Timed], low: int, high: int, luts: float | None = None
    ) -> Timed:
        """``luts`` is the cost of the function. Without it, the function is taken for an adder."""
        self.tally.adders += luts is None
        cost = _shape(low, high).width if luts is None else luts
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

    def table(self, address: Timed, values: Integers, room: Span | Sequence[Span] | None = None) -> list[Timed]:
        """The columns of the row at ``address``. Learned ones state the ``room`` that a reloaded value may need."""
        if self.room and room:
            spans: Any = np.broadcast_to(np.array(room, object), (values.shape[1], 2)).tolist()
        else:
            room, spans = None, list(zip(values.min(axis=0).tolist(), values.max(axis=0).tolist(), strict=True))
        columns = [constant(low) for low, _ in spans]
        slices: list[list[int]] = [[]]
        used = 0
        for place in (place for place, (low, high) in enumerate(spans) if low < high):
            width = _shape(*spans[place]).width
            if used + width > _SLICE:
                slices, used = [*slices, []], 0
            slices[-1].append(place)
            used += width
        if len(values) > 1 and not room and len(values) <= SHALLOW:
            address = Timed(self.at(address, address.time + 1), address.time, address.low, address.high)
        for places in filter(None, slices):
            widths = [_shape(*spans[place]).width for place in places]
            word = self._read(address, values[:, places], widths, reloaded=bool(room))
            for place, width, end in zip(places, widths, np.cumsum(widths).tolist(), strict=True):
                part = word[end - width : end]
                timed = Timed(part.as_signed() if spans[place][0] < 0 else part, address.time + READ, *spans[place])
                columns[place] = self.steady(moved(timed, 0)) if len(values) == 1 else timed
        return columns

    def looked_up(self, addresses: Sequence[Timed], values: Integers) -> list[Timed]:
        """The unsigned value at each address, from a memory for each two of them."""
        top, time, found = int(values.max()), max(address.time for address in addresses), []
        for start in range(0, len(addresses), 2):
            both = [self.at(address, time) for address in addresses[start : start + 2]]
            found += self._memory((len(values), _shape(0, top).width), both, values.tolist(), written=False)[1:]
        return [Timed(self._registered(word), time + READ, 0, top) for word in found]

    def store(self, value: Any, when: Any, to: Any, source: Any, depth: int) -> Any:
        """Writes ``value`` at ``to``, and gives what is at ``source`` ``READ`` clocks later. The two must differ."""
        port, word = self._memory((depth, len(value)), [source], [], written=True)
        self.m.d.comb += [port.addr.eq(to), port.data.eq(value), port.en.eq(when)]
        return self._registered(word)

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

    def _read(self, address: Timed, values: Integers, widths: list[int], reloaded: bool) -> Any:
        words = [0] if self.sketch else _words(values, widths)
        if len(values) == 1:
            port = word = Signal(sum(widths), init=words[0], reset_less=True, name="learned")
            self.spend(ffs=len(word))
        else:
            port, word = self._memory((len(values), sum(widths)), [address.value], words, reloaded)
            if reloaded or len(values) > SHALLOW:
                word = self._registered(word)
        if reloaded:
            self.tables.append(Table(values, widths, port))
        return word

    def _memory(self, size: tuple[int, int], addresses: list[Any], words: list[int], written: bool) -> list[Any]:
        """The write port, then the word at each address a clock later."""
        depth, width = size
        self.tally.memories[depth, width, written, len(addresses)] += 1
        if self.sketch:
            return [_Port(Signal(), Signal(), Signal()), *(_stand_in(width, False) for _ in addresses)]
        # A combinational port and a register of our own, or synthesis adds a bypass around the block.
        memory: Any = Memory(shape=width, depth=depth, init=words, attrs={"no_rw_check": 1})
        self.m.submodules += memory
        ports: list[Any] = [memory.write_port() if written else None]
        for address in addresses:
            read, word = memory.read_port(domain="comb"), Signal(width, reset_less=True)
            self.m.d.comb += read.addr.eq(address)
            self.m.d.sync += word.eq(read.data)
            ports.append(word)
        return ports

    def _registered(self, word: Any) -> Any:
        return self.register(word, 0, 0, 2 ** len(word) - 1).value


@dataclass
class _Port:
    addr: Any
    data: Any
    en: Any


def constant(value: int) -> Timed:
    return Timed(Const(value, _shape(value, value)), 0, value, value)


def moved(timed: Timed, time: int) -> Timed:
    """The same wires, taken as they are at another time."""
    return Timed(timed.value, time, timed.low, timed.high)


def bits(timed: Timed) -> int:
    return _shape(timed.low, timed.high).width


def signed_span(width: int) -> Span:
    return -(2 ** (width - 1)), 2 ** (width - 1) - 1


def span_of(values: Sequence[Timed]) -> Span:
    return min(value.low for value in values), max(value.high for value in values)


def joined(values: Sequence[Timed]) -> Any:
    return Cat(value.value for value in values)


def _shape(low: int, high: int) -> Shape:
    magnitude = max(high, ~low, 0).bit_length()
    return _shapes(magnitude, low < 0)


@cache
def _shapes(magnitude: int, signed: bool) -> Shape:
    return shape_of(-signed, 2**magnitude - 1)


@cache
def _stand_in(width: int, signed: bool) -> Signal:
    return Signal(Shape(width, signed), name="sketched")


def _words(values: Integers, widths: list[int]) -> list[int]:
    words = np.zeros(len(values), object)
    for column, width in zip(values.T[::-1], widths[::-1], strict=True):
        words = words << width | column.astype(object) & (2**width - 1)
    return words.tolist()
