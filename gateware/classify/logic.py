"""Plain logic with a register after each look-up table. For constants, that is half the size of carry chains."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from amaranth.hdl import Cat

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

    def of(self, truth: int, inputs: Sequence[Bit], inverse_is_free: bool = True) -> Bit:
        """Bit k of ``truth``, where ``inputs`` spell k, the first of them its lowest bit."""
        wires = list(dict.fromkeys(bit.wire for bit in inputs if bit.wire))
        places = tuple((wires.index(bit.wire) if bit.wire else len(wires), bit.inverted) for bit in inputs)
        truth, needed = _simplified(truth, places, len(wires))
        wires, size = [wires[place] for place in needed], 2 ** len(needed)
        inverted = bool(truth & 1) and (inverse_is_free or not wires)
        truth ^= (2**size - 1) * inverted
        if not wires or (size, truth) == (2, 0b10):
            return Bit(wires[0] if wires else None, inverted)
        key = (truth, *wires)
        if key not in self._tables:
            luts = max(1, size // 2**INPUTS)
            self._tables[key] = self.c.flag(lambda *values: self.table(truth, Cat(values)), wires, luts)
        return Bit(self._tables[key], inverted)

    @staticmethod
    def table(truth: int, key: Any) -> Any:
        """By comparisons: of a multiplexer, synthesis would make a set or reset, which takes a second cell."""
        rarer = 2 * truth.bit_count() <= 2 ** len(key)
        matched = key.matches(*(case for case in range(2 ** len(key)) if truth >> case & 1 == rarer))
        return matched if rarer else ~matched

    def choice(self, select: Bit, if_clear: Bit, if_set: Bit) -> Bit:
        return self.of(0b11100100, [select, if_clear, if_set])

    def all(self, inputs: Sequence[Bit]) -> Bit:
        waiting = [bit for bit in dict.fromkeys(inputs) if bit != TRUE]
        if FALSE in waiting:
            return FALSE
        while len(waiting) > 1:
            waiting.sort(key=lambda bit: bit.wire.time if bit.wire else 0)
            group = waiting[:INPUTS]
            waiting = [*waiting[INPUTS:], self.of(1 << 2 ** len(group) - 1, group)]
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
                own = lifted >> start & 2 ** len(group) - 1
                above = self.of(2**2 ** (len(group) + 1) - 2 ** (2 * own + 1), [above, *group])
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
        return self.timed(self.of(0b10, [bit], inverse_is_free=False)) if bit.inverted else bit.wire

    def number(self, digits: Sequence[Bit], high: int) -> Timed:
        """The unsigned number that these bits spell, lowest first."""
        wires = [self.timed(bit) for bit in digits]
        time = max(wire.time for wire in wires)
        return Timed(Cat(self.c.at(wire, time) for wire in wires), time, 0, high)


@lru_cache(maxsize=4096)
def _simplified(truth: int, inputs: tuple[tuple[int, bool], ...], wires: int) -> tuple[int, list[int]]:
    """The same function of the wires themselves, and of only those that it needs. An input is (wire, inverted)."""
    spelled = (sum((case >> wire & 1 ^ flip) << k for k, (wire, flip) in enumerate(inputs)) for case in range(2**wires))
    values = [truth >> number & 1 for number in spelled]
    needed = [wire for wire in range(wires) if any(values[k] != values[k ^ 1 << wire] for k in range(2**wires))]
    unneeded = 2**wires - 1 - sum(1 << wire for wire in needed)
    kept = (value for case, value in enumerate(values) if not case & unneeded)
    return sum(value << k for k, value in enumerate(kept)), needed
