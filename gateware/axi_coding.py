# amaranth: UnusedElaboratable=no
"""Turns declared integer, fixed-point and float32 inputs into a row's words, as the host would."""

from typing import Any

import numpy as np
from amaranth.hdl import Array, Cat, Const, EnableInserter, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..models.budget import Resources
from ..models.classify.row import CategoryColumn, Column, FixedColumn, RankColumn, Row
from ..models.errors import FlawgateError
from .axi_formats import Field, Format, category_numbers
from .layouts import vector_layout
from .pipeline import Pipeline, Timed


class _Counted(Pipeline):
    """Counts the bits of all registers, and of those that do more than delay: about a LUT each."""

    held = computed = 0

    def register(self, value: Any, time: int, low: int, high: int) -> Timed:
        register = super().register(value, time, low, high)
        self.held += len(register.value)
        self.computed += 0 if isinstance(value, Signal) else len(register.value)
        return register


class RowCoder(wiring.Component):
    """From the ``fields`` of ``i`` to the words of ``row``: one row a clock, held while ``o`` stalls.

    ``bad`` goes with ``o``, and marks a row that the golden model refuses: an infinity, or a NaN or a category that
    the model does not know. Where each field already is its word, this is only wires, and ``latency`` is 0.
    Cost of a float32 column: a comparator for each bit of a rank, or a barrel shifter.
    """

    i: Any
    o: Any
    bad: Any

    def __init__(self, row: Row, fields: list[Field]) -> None:
        super().__init__(
            {"i": In(stream.Signature(fields[-1].end)), "o": Out(stream.Signature(vector_layout(row))), "bad": Out(1)}
        )
        self._steps = Module()
        pipeline = _Counted(self._steps)
        words: dict[int, Timed] = {}
        faults: list[Timed] = []
        for field in fields:
            bits = self.i.payload[field.offset : field.offset + field.format.shape.width]
            given = Timed.of(bits.as_signed() if field.format.shape.signed else bits)
            for place in field.words:
                words[place] = (
                    given if field.coded else _word(pipeline, given, field.format, row.columns[place], faults)
                )
        self.refuses = bool(faults)
        outputs = [(self.o.payload[f"x{place}"], word) for place, word in words.items()]
        if faults:
            outputs.append((self.bad, pipeline.step(lambda *each: Cat(each).any(), faults, 0, 1)))
        self.latency = max(word.time for _, word in outputs)
        self._steps.d.comb += [port.eq(pipeline.at(word, self.latency)) for port, word in outputs]
        self.cost = Resources(luts=pipeline.computed, ffs=pipeline.held)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.steps = EnableInserter(self.i.ready)(self._steps)
        if not self.latency:
            m.d.comb += [self.i.ready.eq(self.o.ready), self.o.valid.eq(self.i.valid)]
            return m
        valid = Signal(self.latency)
        m.d.comb += [self.o.valid.eq(valid[-1]), self.i.ready.eq(~self.o.valid | self.o.ready)]
        with m.If(self.i.ready):
            m.d.sync += valid.eq(Cat(self.i.valid, valid))
        return m


def _word(pipeline: Pipeline, given: Timed, form: Format, column: Column, faults: list[Timed]) -> Timed:
    """Adds to ``faults`` each reason for which the golden model would refuse the value."""
    absent = None
    if form.is_float:
        special, fraction = given.value[23:31].all(), given.value[:23].any()
        faults.append(pipeline.register(special if column.missing is None else special & ~fraction, 0, 0, 1))
        absent = None if column.missing is None else pipeline.register(special & fraction, 0, 0, 1)
    if isinstance(column, RankColumn):
        word = _rank(pipeline, given, form, column)
    elif isinstance(column, FixedColumn):
        word = _fixed(pipeline, given, form, column)
    elif isinstance(column, CategoryColumn):
        word, known = _category(pipeline, given, form, column)
        if column.other is None:
            faults.append(pipeline.step(lambda *fine: ~Cat(fine).any(), [known, *filter(None, [absent])], 0, 1))
    else:
        raise FlawgateError(f'column "{column.name}" is a {column.kind}, which only the host can code')
    if absent is None or column.missing is None:
        return word
    low, high = min(word.low, column.missing), max(word.high, column.missing)
    return pipeline.step(lambda nan, x: Mux(nan, column.missing, x), [absent, word], low, high)


def _rank(pipeline: Pipeline, given: Timed, form: Format, column: RankColumn) -> Timed:
    """A binary search among the cuts, a bit of the rank every two clocks."""
    low, high = form.span
    with np.errstate(over="ignore"):
        if form.is_float:  # with its magnitude inverted when negative, a float32 sorts as an integer
            below = column.thresholds.astype(np.float32)
            below = np.where(below > column.thresholds, np.nextafter(below, np.float32(-np.inf)), below)
            bits = form.nearest(np.where(below == 0, 0, below))
            cuts = np.where(bits < 0, bits ^ high, bits).tolist()
            given = pipeline.step(lambda x: Cat(x[:31] ^ x[31].replicate(31), x[31]).as_signed(), [given], low, high)
        else:
            cuts = [int(cut) for cut in np.clip(np.floor(np.ldexp(column.thresholds, form.fraction)), low - 1, high)]
    depth = len(cuts).bit_length()
    cuts += [high] * (2**depth - 1 - len(cuts))
    rank = Timed(Const(0), given.time, 0, 0)
    for level in range(depth):
        stride = 2 ** (depth - level)
        table = cuts[stride // 2 - 1 :: stride]
        cut = Timed(Const(table[0]), given.time, table[0], table[0])
        if level:
            cut = pipeline.step(Array(table).__getitem__, [rank], table[0], table[-1])
        rank = pipeline.step(lambda x, c, r: Cat(x > c, r), [given, cut, rank], 0, 2 ** (level + 1) - 1)
    return rank


def _fixed(pipeline: Pipeline, given: Timed, form: Format, column: FixedColumn) -> Timed:
    least, greatest = column.low + column.offset, column.high + column.offset
    bits = max(abs(least), abs(greatest)).bit_length()
    if form.is_float:
        steps = _float_steps(pipeline, given, column.exponent, bits)
    elif (shift := column.exponent - form.fraction) >= 0:
        shift = min(shift, bits)  # from there on, all but 0 saturates
        steps = Timed(given.value.shift_left(shift), 0, given.low << shift, given.high << shift)
    else:
        drop = min(-shift, form.shape.width + 1)

        def to_even(x: Any) -> Any:
            return (x + (2 ** (drop - 1) - 1) + (x.shift_right(drop) & 1)).shift_right(drop)

        steps = pipeline.step(to_even, [given], given.low >> drop, (given.high >> drop) + 1)
    if steps.low < least or steps.high > greatest:
        under = pipeline.step(lambda x: x < least, [steps], 0, 1)
        over = pipeline.step(lambda x: x > greatest, [steps], 0, 1)
        steps = pipeline.step(lambda u, o, x: Mux(u, least, Mux(o, greatest, x)), [under, over, steps], least, greatest)
    return pipeline.step(lambda x: x - column.offset, [steps], *column.span) if column.offset else steps


def _float_steps(pipeline: Pipeline, given: Timed, exponent: int, bits: int) -> Timed:
    """A float32 × 2^exponent, rounded to even, with its magnitude saturated at 2^bits."""
    power, sign = given.value[23:31], Timed.of(given.value[31])
    # With this padding, any number that needs no shift to the right saturates. Subnormal ones need more of it.
    padding = bits + 1 if exponent > 100 else max(0, bits - 22)
    width = 24 + padding
    halves = pipeline.register(Cat(Const(0, padding), given.value[:23], power.any()), 0, 0, 2**width - 1)
    start = padding + 149 - exponent
    shift = pipeline.register(start - Cat(power[0] | ~power.any(), power[1:]), 0, start - 255, start - 1)
    shift = pipeline.step(lambda s: Mux(s < 0, 0, Mux(s > width, width, s)), [shift], 0, width)
    lost = Timed(Const(0), 0, 0, 0)
    for bit in reversed(range(width.bit_length())):
        lost = pipeline.step(lambda x, s, was, b=bit: was | s[b] & x[: 2**b].any(), [halves, shift, lost], 0, 1)
        halves = pipeline.step(lambda x, s, b=bit: Mux(s[b], x[2**b :], x), [halves, shift], 0, halves.high)

    def to_even(x: Any, inexact: Any) -> Any:
        return Mux(x[bits + 1 :].any(), 2**bits, x[1 : bits + 1] + (x[0] & (inexact | x[1])))

    size = pipeline.step(to_even, [halves, lost], 0, 2**bits)
    return pipeline.step(lambda minus, x: Mux(minus, -x, x), [sign, size], -(2**bits), 2**bits)


def _category(pipeline: Pipeline, given: Timed, form: Format, column: CategoryColumn) -> tuple[Timed, Timed]:
    """The word, and whether the value is one of the categories."""
    hits = {}
    for word, number in category_numbers(column).items():
        bits = form.nearest([number])
        if form.values(bits)[0] == number:
            hits[word] = given.value[:31] == 0 if form.is_float and number == 0 else given.value == int(bits[0])
    known = pipeline.register(Cat(hits.values()).any(), 0, 0, 1)
    places = range(len(column.categories).bit_length())
    found = Cat(Cat(hit for word, hit in hits.items() if word >> place & 1).any() for place in places)
    word = pipeline.register(found, 0, *column.span)
    return pipeline.step(lambda k, x: Mux(k, x, column.other or 0), [known, word], *column.span), known
