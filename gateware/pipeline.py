"""Arithmetic in a pipeline that never stalls, with widths and delays worked out from the values themselves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from amaranth.hdl import Const, Module, Mux, Signal, Value

from .layouts import shape_of

_SELECT_BITS = 3


@dataclass(frozen=True, eq=False)
class Timed:
    """A value within ``low``..``high`` that belongs to the input of ``time`` clocks ago."""

    value: Any
    time: int
    low: int
    high: int
    steady: bool = False
    """It holds still for as long as it matters, so it needs no delaying."""

    @classmethod
    def of(cls, value: Any, time: int = 0) -> "Timed":
        """A value that may be anything that its shape holds."""
        shape = Value.cast(value).shape()
        low = -(1 << shape.width - 1) if shape.signed else 0
        return cls(value, time, low, low + (1 << shape.width) - 1)

    def within(self, low: int, high: int) -> "Timed":
        """The same value, known to lie in this range, in the narrowest shape for it."""
        shape = shape_of(low, high)
        if (low, high, shape) == (self.low, self.high, self.value.shape()):
            return self
        bits = (self.value if len(self.value) >= shape.width else self.value | Const(0, shape.width))[: shape.width]
        return Timed(bits.as_signed() if shape.signed else bits, self.time, low, high)

    def shifted_right(self, bits: int) -> "Timed":
        low, high = self.low >> bits, self.high >> bits
        return Timed(self.value.shift_right(bits) if low < high else Const(low), self.time, low, high)


class Pipeline:
    """Adds registers to ``m``. Each step is one clock, and waits for the latest of its operands."""

    def __init__(self, m: Module) -> None:
        self.m = m
        self._delayed: dict[Timed, Timed] = {}

    def holder(self, time: int, low: int, high: int) -> Timed:
        """A register with no reset, for the caller to drive."""
        return Timed(Signal(shape_of(low, high), reset_less=True, name="step"), time, low, high)

    def register(self, value: Any, time: int, low: int, high: int) -> Timed:
        """``value``, which is valid at ``time``, one clock later."""
        register = self.holder(time + 1, low, high)
        self.m.d.sync += register.value.eq(value)
        return register

    def at(self, timed: Timed, time: int) -> Any:
        """The value delayed to ``time``. All who ask share one chain of registers."""
        assert time >= timed.time
        while timed.time < time and not (timed.steady or isinstance(timed.value, Const)):
            if timed not in self._delayed:
                self._delayed[timed] = self.register(timed.value, timed.time, timed.low, timed.high)
            timed = self._delayed[timed]
        return timed.value

    def step(self, function: Callable[..., Any], operands: Sequence[Timed], low: int, high: int) -> Timed:
        time = max(operand.time for operand in operands)
        return self.register(function(*(self.at(operand, time) for operand in operands)), time, low, high)

    def pick(self, values: Sequence[Timed], greatest: bool) -> Timed:
        """The greatest or least of ``values``."""
        choose = max if greatest else min

        def pair(a: Timed, b: Timed) -> Timed:
            low, high = choose(a.low, b.low), choose(a.high, b.high)
            return self.step(lambda x, y: Mux(x < y, y, x) if greatest else Mux(x < y, x, y), [a, b], low, high)

        return tree(values, pair)

    def select(self, place: Timed, values: Sequence[Timed]) -> Timed:
        """The value at ``place``, a few bits of it a clock."""
        used, values = 0, values[: 2 ** len(place.value)]  # a narrow place cannot reach the rest
        while len(values) > 1:
            part = Timed.of(place.value[used : used + _SELECT_BITS], place.time)
            groups = [values[start : start + 2**_SELECT_BITS] for start in range(0, len(values), 2**_SELECT_BITS)]
            spans = [(min(each.low for each in group), max(each.high for each in group)) for group in groups]
            values = [self.step(_selected, [part, *group], *span) for group, span in zip(groups, spans, strict=True)]
            used += _SELECT_BITS
        return values[0]

    def weighted_sum(self, terms: Sequence[tuple[int, Timed]], offset: int = 0) -> Timed:
        """Σ constant × value + offset, by shifts and adders alone."""
        by_size: dict[int, list[_Term]] = {}
        for weight, value in terms:
            if weight:
                zeros = (weight & -weight).bit_length() - 1
                by_size.setdefault(abs(weight) >> zeros, []).append(_Term(value, zeros, weight < 0))
        parts = []
        for size, equals in by_size.items():  # values of one weight are added first, and multiplied once
            if size == 1:
                parts += equals
                continue
            total = tree(equals, self._add)
            parts += [_Term(total.value, total.shift + s, total.negative != minus) for s, minus in signed_digits(size)]
        if offset or all(part.negative for part in parts):
            zeros = (offset & -offset).bit_length() - 1 if offset else 0
            time = min((part.time for part in parts), default=0)
            parts.append(_Term(Timed(Const(offset >> zeros), time, offset >> zeros, offset >> zeros), zeros, False))
        total = tree(parts, self._add)
        value, shift = total.value, total.shift
        return (
            Timed(value.value.shift_left(shift), value.time, value.low << shift, value.high << shift)
            if shift
            else value
        )

    def _add(self, a: "_Term", b: "_Term") -> "_Term":
        if a.negative and not b.negative:
            a, b = b, a
        shift = min(a.shift, b.shift)
        left, right, sign = a.shift - shift, b.shift - shift, 1 if a.negative == b.negative else -1
        ends = [
            (x << left) + sign * (y << right) for x in (a.value.low, a.value.high) for y in (b.value.low, b.value.high)
        ]

        def add(x: Any, y: Any) -> Any:
            x, y = x.shift_left(left), y.shift_left(right)
            return x + y if sign > 0 else x - y

        return _Term(self.step(add, [a.value, b.value], min(ends), max(ends)), shift, a.negative)


@dataclass(frozen=True)
class _Term:
    value: Timed
    shift: int
    negative: bool

    @property
    def time(self) -> int:
        return self.value.time


def _selected(place: Any, *values: Any) -> Any:
    if len(values) == 1:
        return values[0]
    bit = (len(values) - 1).bit_length() - 1
    return Mux(place[bit], _selected(place, *values[1 << bit :]), _selected(place, *values[: 1 << bit]))


def tree(values: Sequence[Any], pair: Callable[[Any, Any], Any]) -> Any:
    """Joins ``values`` two at a time, the earliest first, so that the result is ready as soon as it can be."""
    waiting = list(values)
    while len(waiting) > 1:
        waiting.sort(key=lambda value: value.time)
        waiting.append(pair(waiting.pop(0), waiting.pop(0)))
    return waiting[0]


def signed_digits(number: int) -> list[tuple[int, bool]]:
    """A positive number as the fewest powers of two, each (exponent, whether it is subtracted)."""
    digits, exponent = [], 0
    while number:
        if number & 1:
            minus = number & 3 == 3
            digits.append((exponent, minus))
            number += 1 if minus else -1
        number >>= 1
        exponent += 1
    return digits
