"""The logic of an Amaranth netlist as C++ statements on 64-bit words."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from amaranth.hdl import _nir as nir

Nets = Sequence[int]
"""Bits, the lowest first. 0 and 1 are constants, and any other is a cell's number × 2^16 + one of its output bits."""
WORD = 64
_AS_LESS = {">": (True, ""), "<": (False, ""), "<=": (True, "!"), ">=": (False, "!")}
"""Each comparison as ``<``: whether the operands swap, and whether the result is negated."""


def words_of(nets: Nets) -> list[Nets]:
    return [nets[start : start + WORD] for start in range(0, len(nets), WORD)]


def ones(bits: int) -> str:
    return f"{(1 << bits) - 1:#x}ull"


def cut(word: str, bits: int, start: int, width: int) -> str:
    """``width`` of a word's ``bits``, from ``start``."""
    shifted = f"({word} >> {start})" if start else word
    return f"({shifted} & {ones(width)})" if start + width < bits else shifted


def _constant(nets: Nets) -> int:
    return sum(1 << place for place, net in enumerate(nets) if net == 1)


def _runs(nets: Nets) -> Iterator[tuple[int, int, int, bool]]:
    """Each stretch of one word of a cell: its place, first net and width, and whether it only repeats that net."""
    place = 0
    while place < len(nets):
        first, width = nets[place], 1
        if first > 1:
            repeated = place > 0 and nets[place - 1] == first
            while place + width < len(nets) and nets[place + width] == first + (0 if repeated else width):
                width += 1
            yield place, first, width, repeated
        place += width


class Logic:
    """Writes the ``statements`` that compute the nets that are asked for, and no others, from registers alone.

    ``register(cell, word)`` and ``memory(cell, address, word)`` give the expressions that read the state.
    """

    def __init__(
        self,
        cells: Sequence[Any],
        register: Callable[[int, int], tuple[str, int]],
        memory: Callable[[int, str, int], str],
    ) -> None:
        self._cells, self._register, self._memory = cells, register, memory
        self.statements: list[str] = []
        self._names: dict[str, str] = {}
        self._known: dict[int, list[tuple[int, int, str]]] = {}

    def word(self, nets: Nets) -> str:
        """Up to 64 nets, with zeros above them."""
        terms = [f"{constant:#x}ull"] if (constant := _constant(nets)) else []
        for place, first, width, repeated in _runs(nets):
            bits = self._output(first >> 16, first & 0xFFFF, 1 if repeated else width)
            bits = f"(-{bits} & {ones(width)})" if repeated and width > 1 else bits
            terms.append(f"({bits} << {place})" if place else bits)
        return self.named(" | ".join(terms) or "0ull")

    def named(self, expression: str) -> str:
        if expression.isalnum():
            return expression
        if expression not in self._names:
            self._names[expression] = f"v{len(self._names)}"
            self.statements.append(f"word {self._names[expression]} = {expression};")
        return self._names[expression]

    def stored(self, memory: int, address: Nets, start: int, width: int) -> str:
        row = self.word(address)
        return self._from_words(lambda index: (self._memory(memory, row, index), WORD), start, width)

    def _from_words(self, read: Callable[[int], tuple[str, int]], start: int, width: int) -> str:
        (word, bits), start = read(index := start // WORD), start % WORD
        if start + width <= WORD:
            return cut(self.named(word), bits, start, width)
        above = self.named(read(index + 1)[0])
        return f"(({self.named(word)} >> {start} | {above} << {WORD - start}) & {ones(width)})"

    def _output(self, number: int, start: int, width: int) -> str:
        """Only the bits that are asked for are worked out, so a word may depend on other bits of itself."""
        cell, known = self._cells[number], self._known.setdefault(number, [])
        for low, bits, name in known:
            if low <= start and start + width <= low + bits:
                return cut(name, bits, start - low, width)
        match cell:
            case nir.Top() | nir.FlipFlop() | nir.SyncReadPort():
                return self._from_words(lambda index: self._register(number, index), start, width)
            case nir.AsyncReadPort():
                return self.stored(cell.memory, cell.addr, start, width)
            case nir.Operator():
                value = self._operator(cell.operator, cell.inputs, start, width)
            case nir.Part():
                place = f"{self._amount(cell.offset)} * {cell.stride} + {start}"
                value = self._window(cell.value, cell.value_signed, place, width)
            case nir.Matches():
                value = " | ".join(self._matches(cell.value, pattern) for pattern in cell.patterns) or "0"
            case nir.PriorityMatch():
                value = " | ".join(f"{self._first(cell, start + bit)} << {bit}" for bit in range(width))
            case nir.AssignmentList():
                value = self._assigned(cell, start, width)
            case _:
                raise NotImplementedError(f"a circuit cannot simulate {type(cell).__name__}")
        known.append((start, width, self.named(value)))
        return known[-1][2]

    def _operator(self, operator: str, inputs: Sequence[Nets], start: int, width: int) -> str:
        def part(nets: Nets) -> str:
            return self.word(nets[start : start + width])

        match operator, *inputs:
            case "m", choice, yes, no:
                return f"either({self.word(choice)}, {part(yes)}, {part(no)})"
            case "~", a:
                return f"{part(a)} ^ {ones(width)}"
            case "&" | "|" | "^", a, b:
                return f"{part(a)} {operator} {part(b)}"
            case "-", a:
                return self._operator("-", [[0] * len(a), a], start, width)
            case "+" | "-" | "*", a, b if start + width <= WORD:
                whole = self.named(f"{self.word(a[:WORD])} {operator} {self.word(b[:WORD])}")
                return cut(whole, WORD, start, width)
            case "+" | "-", a, b:
                inverted = [f"({self.word(each)} ^ {ones(len(each))})" for each in words_of(b[:start])]
                below = self._words(a[:start])
                carry = _less(inverted, below) if operator == "+" else _less(below, self._words(b[:start]))
                return f"({part(a)} {operator} {part(b)} {operator} {carry}) & {ones(width)}"
            case "*", a, b if len(a) <= 2 * WORD:
                x, y = (f"pair({self.word(nets[:WORD])}, {self.word(nets[WORD:])})" for nets in (a, b))
                return f"word({x} * {y} >> {start}) & {ones(width)}"
            case "<<" | "u>>" | "s>>", a, b:
                sign, signed = "-" if operator == "<<" else "+", operator == "s>>"
                if any(net > 1 for net in b):
                    return self._window(a, signed, f"{start} {sign} {self._amount(b)}", width)
                low = start + _constant(b) * (-1 if operator == "<<" else 1)
                fill = a[-1] if signed else 0
                return self.word([0 if k < 0 else a[k] if k < len(a) else fill for k in range(low, low + width)])
            case "b" | "r|", a:
                return f"!{self._equal(a, [0] * len(a))}"
            case "r&", a:
                return self._equal(a, [1] * len(a))
            case "r^", a:
                return f"__builtin_parityll({' ^ '.join(self._words(a)) or 0})"
            case "==" | "!=", a, b:
                return "!" * (operator == "!=") + self._equal(a, b)
            case _, a, b if operator[1:] in _AS_LESS:
                swapped, negated = _AS_LESS[operator[1:]]
                sides = [self._words(nets) for nets in ((b, a) if swapped else (a, b))]
                for side in sides if operator[0] == "s" else ():
                    side[-1] = f"({side[-1]} ^ {1 << (len(a) - 1) % WORD:#x}ull)"
                return negated + _less(*sides)
        raise NotImplementedError(f"a circuit cannot simulate {operator} on {len(inputs[0])} bits")

    def _words(self, nets: Nets) -> list[str]:
        return [self.word(each) for each in words_of(nets)]

    def _equal(self, a: Nets, b: Nets) -> str:
        pairs = zip(words_of(a), words_of(b), strict=True)
        return f"({' & '.join(f'({self.word(x)} == {self.word(y)})' for x, y in pairs) or 1})"

    def _amount(self, nets: Nets) -> str:
        """Of a shift. One that is too large for the arithmetic becomes one that also passes the end of any value."""
        return f"int64_t({self.word(nets[:24])} | word(!{self._equal(nets[24:], [0] * len(nets[24:]))}) << 24)"

    def _window(self, nets: Nets, signed: bool, place: str, width: int) -> str:
        """``width`` bits from a ``place`` that may lie outside the value."""
        fill = nets[-1] if signed and nets else 0
        padded = self._words([*nets, *[fill] * (WORD - len(nets) % WORD)])
        if len(padded) == 1:
            return f"window({padded[0]}, {place}) & {ones(width)}"
        name = f"w{len(self.statements)}"
        constant = all(net <= 1 for net in nets)
        self.statements.append(f"{'static ' * constant}const word {name}[] = {{{', '.join(padded)}}};")
        return f"window({name}, {len(padded)}, {place}) & {ones(width)}"

    def _matches(self, nets: Nets, pattern: str) -> str:
        lowest_first = pattern[::-1]
        spans = [found.span() for found in re.finditer("[01]+", lowest_first)]
        tests = (self._equal(nets[start:end], [*map(int, lowest_first[start:end])]) for start, end in spans)
        return f"({' & '.join(tests) or 1})"

    def _first(self, cell: Any, case: int) -> str:
        open_ = self.word([cell.en])
        for earlier in cell.inputs[:case]:
            open_ = self.named(f"{open_} & ~{self.word([earlier])}")
        return self.named(f"{open_} & {self.word([cell.inputs[case]])}")

    def _assigned(self, cell: Any, start: int, width: int) -> str:
        """Later assignments win. Each stretch between their ends is worked out by itself."""
        spans = [(each.start, each.start + len(each.value)) for each in cell.assignments]
        ends = sorted({start, start + width, *(end for span in spans for end in span if start < end < start + width)})
        terms = []
        for low, high in pairwise(ends):
            choices = [(1, cell.default[low:high])]
            for each, (begin, end) in zip(cell.assignments, spans, strict=True):
                if begin <= low < end:
                    choices = [
                        *(choices if each.cond != 1 else ()),
                        (each.cond, each.value[low - begin : high - begin]),
                    ]
            value = self.word(choices[0][1])
            for condition, nets in choices[1:]:
                value = self.named(f"either({self.word([condition])}, {self.word(nets)}, {value})")
            terms.append(f"{value} << {low - start}" if low > start else value)
        return " | ".join(terms)


def _less(a: Sequence[str], b: Sequence[str]) -> str:
    """For unsigned numbers as words, the lowest first."""
    less = "0"
    for x, y in zip(a, b, strict=True):
        less = f"({x} < {y})" if less == "0" else f"({x} == {y} ? {less} : {x} < {y})"
    return less
