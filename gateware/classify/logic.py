"""Plain logic with a register after each look-up table. For constants, that is half the size of carry chains."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any, NamedTuple

from amaranth.hdl import Cat, Const

from ..pipeline import Timed
from .circuit import Circuit, bits, constant

INPUTS = 4
"""Inputs of a look-up table on every chip that is served."""


class Bit(NamedTuple):
    """A wire or its inverse, which costs nothing where a table reads it. With no wire, the constant ``inverted``."""

    wire: Timed | None
    inverted: bool = False

    def __invert__(self) -> "Bit":
        return Bit(self.wire, not self.inverted)


FALSE, TRUE = Bit(None), Bit(None, True)


class Logic:
    """Makes each function of a few bits once, however many ask for it."""

    def __init__(self, c: Circuit) -> None:
        self.c = c
        self._tables: dict[tuple[Any, ...], Timed] = {}
        self._bits: dict[Timed, list[Bit]] = {}
        self._compared: dict[tuple[Timed, int], Bit] = {}
        self._conjunctions: dict[tuple[Bit, ...], Bit] = {}

    def of(self, function: Callable[..., Any], inputs: Sequence[Bit]) -> Bit:
        """``function`` gets the inputs as truth values, while the circuit is made."""
        wires = list(dict.fromkeys(bit.wire for bit in inputs if bit.wire))
        places = [(wires.index(bit.wire) if bit.wire else -1, bit.inverted) for bit in inputs]
        cases = ((*case[::-1], False) for case in product((False, True), repeat=len(wires)))
        return self.table([bool(function(*(case[k] ^ flip for k, flip in places))) for case in cases], wires)

    def table(self, truth: list[bool], wires: Sequence[Timed], inverse_is_free: bool = True) -> Bit:
        """Entry k of ``truth`` is for the wires that spell k, the first of them its lowest bit."""
        wires = list(wires)
        for place in reversed(range(len(wires))):
            halves = [[value for k, value in enumerate(truth) if (k >> place & 1) == side] for side in (0, 1)]
            if halves[0] == halves[1]:
                truth = halves[0]
                del wires[place]
        inverted = truth[0] and (inverse_is_free or not wires)
        if not wires or (len(wires) == 1 and truth[0] == inverted):
            return Bit(wires[0] if wires else None, inverted)
        number = sum((value != inverted) << k for k, value in enumerate(truth))
        key = (number, *wires)
        if key not in self._tables:
            size = len(truth)
            self._tables[key] = self.c.flag(
                lambda *values: Const(number, size).bit_select(Cat(values), 1), wires, max(1, size // 2**INPUTS)
            )
        return Bit(self._tables[key], inverted)

    def all(self, inputs: Sequence[Bit]) -> Bit:
        waiting = [bit for bit in dict.fromkeys(inputs) if bit != TRUE]
        if FALSE in waiting:
            return FALSE
        while len(waiting) > 1:
            waiting.sort(key=lambda bit: bit.wire.time if bit.wire else 0)
            group = tuple(waiting[:INPUTS])
            if group not in self._conjunctions:
                self._conjunctions[group] = self.of(lambda *values: all(values), group)
            waiting = [*waiting[INPUTS:], self._conjunctions[group]]
        return waiting[0] if waiting else TRUE

    def any(self, inputs: Sequence[Bit]) -> Bit:
        return ~self.all([~bit for bit in inputs])

    def above(self, value: Timed, cut: int) -> Bit:
        """Whether value > cut, from the lowest bit that matters to the highest."""
        if not value.low <= cut < value.high:
            return TRUE if cut < value.low else FALSE
        if (value, cut) not in self._compared:
            digits, lifted = self.digits(value), cut + (2 ** (bits(value) - 1) if value.low < 0 else 0)
            place = (~lifted & lifted + 1).bit_length() - 1  # no value exceeds the cut's trailing ones
            above = digits[place]
            for start in range(place + 1, len(digits), INPUTS - 1):
                group = digits[start : start + INPUTS - 1]
                own = [bool(lifted >> k & 1) for k in range(start, start + len(group))][::-1]
                above = self.of(lambda *values, own=own: list(values) > [*own, False], [*group[::-1], above])
            self._compared[value, cut] = above
        return self._compared[value, cut]

    def between(self, value: Timed, low: int, high: int) -> list[Bit]:
        """Two bits that are both set when the value lies within the inclusive bounds."""
        return [self.above(value, low - 1), ~self.above(value, high)]

    def digits(self, value: Timed) -> list[Bit]:
        """The bits of a value, lowest first. A sign is inverted, so that they sort as the value does."""
        if value not in self._bits:
            width = bits(value)
            wires = [Timed(value.value[min(k, len(value.value) - 1)], value.time, 0, 1) for k in range(width)]
            self._bits[value] = [Bit(wire, value.low < 0 and k == width - 1) for k, wire in enumerate(wires)]
        return self._bits[value]

    def timed(self, bit: Bit) -> Timed:
        if not bit.wire:
            return constant(int(bit.inverted))
        return self.timed(self.table([True, False], [bit.wire], False)) if bit.inverted else bit.wire

    def number(self, digits: Sequence[Bit], high: int) -> Timed:
        """The unsigned number that these bits spell, lowest first."""
        wires = [self.timed(bit) for bit in digits]
        time = max(wire.time for wire in wires)
        return Timed(Cat(self.c.at(wire, time) for wire in wires), time, 0, high)
