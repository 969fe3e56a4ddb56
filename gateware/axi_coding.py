# amaranth: UnusedElaboratable=no
"""Turns declared integer, fixed-point and float32 inputs into a row's words, as the host would."""

from typing import Any

import numpy as np
from amaranth.hdl import Array, Cat, Const, EnableInserter, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..models.budget import Resources
from ..models.classify.row import CategoryColumn, Column, FixedColumn, IntegerColumn, RankColumn, Row
from ..models.errors import FlawgateError, require
from .axi_formats import Field, Format, category_numbers
from .layouts import shape_of, vector_layout
from .pipeline import Pipeline, Timed

_Coded = tuple[Timed, Timed | None]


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

    ``bad`` goes with ``o``, and marks a row that the golden model refuses: it has an infinity, or a NaN, a category or
    a number that the model has no word for. Where each field already is its word, this is wires and ``latency`` is 0.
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
    if type(column) not in _CODERS:
        raise FlawgateError(f'column "{column.name}" is a {column.kind}, which only the host can code')
    word, wrong = _CODERS[type(column)](pipeline, given, form, column)
    if form.is_float:
        special, nan = given.value[23:31].all(), given.value[:23].any()
        # To a column of categories, an infinity is one more strange value.
        refused = Mux(nan, column.missing is None, not isinstance(column, CategoryColumn))
        faults.append(pipeline.register(special & refused, 0, 0, 1))
        if column.missing is not None:
            absent = pipeline.register(special & nan, 0, 0, 1)
            span = min(word.low, column.missing), max(word.high, column.missing)
            word = pipeline.step(lambda empty, x: Mux(empty, column.missing, x), [absent, word], *span)
            wrong = wrong and pipeline.step(lambda empty, x: x & ~empty, [absent, wrong], 0, 1)
    if wrong:
        faults.append(wrong)
    return word


def _ranked(pipeline: Pipeline, given: Timed, form: Format, column: RankColumn) -> _Coded:
    return _rank(pipeline, given, form, column.thresholds), None


def _fixed(pipeline: Pipeline, given: Timed, form: Format, column: FixedColumn) -> _Coded:
    exact = (24 if form.is_float else form.shape.width) + column.gain.bit_length() <= 53
    require(exact, f'column "{column.name}" cannot be scaled exactly from {form.name}: declare a narrower format')
    least, greatest = column.low + column.offset, column.high + column.offset
    steps, rest = _scaled(pipeline, given, form, column.exponent, column.gain, max(-least, greatest, 0))
    if rest:  # to the nearest, and from halfway to the even one
        steps = pipeline.step(lambda x, r: x + (r[1] & (r[0] | x[0])), [steps, rest], steps.low, steps.high + 1)
    steps = _held(pipeline, steps, least, greatest)
    return (pipeline.step(lambda x: x - column.offset, [steps], *column.span) if column.offset else steps), None


def _integer(pipeline: Pipeline, given: Timed, form: Format, column: IntegerColumn) -> _Coded:
    low, high = column.span
    whole, rest = _scaled(pipeline, given, form, 0, 1, max(-low, high, 0))
    wrong = None
    if column.cuts is None:
        if column.strict and (rest or whole.low < low or whole.high > high):
            fraction = rest or Timed(Const(0), 0, 0, 0)
            wrong = pipeline.step(lambda x, r: (x < low) | (x > high) | r.any(), [whole, fraction], 0, 1)
        elif rest:
            wrong = pipeline.step(lambda x, r: (x >= low) & (x < high) & r.any(), [whole, rest], 0, 1)
    elif rest:  # a fraction just above a cut goes up to the first whole number above that cut
        cuts = column.cuts.view(np.float64)
        firsts = [low, *np.clip(np.floor(cuts) + 1, low, high).astype(np.int64).tolist()]
        ranks, (lowest, highest) = np.searchsorted(cuts, firsts).tolist(), np.searchsorted(cuts, [low, high])
        empty = [int(lowest < rank < highest and found != rank) for rank, found in enumerate(ranks)]
        rank = _rank(pipeline, given, form, cuts)
        first = pipeline.step(Array(firsts).__getitem__, [rank], low, high)
        whole = pipeline.pick([whole, first], greatest=True)
        wrong = pipeline.step(Array(empty).__getitem__, [rank], 0, 1) if any(empty) else None
    return _held(pipeline, whole, low, high), wrong


def _category(pipeline: Pipeline, given: Timed, form: Format, column: CategoryColumn) -> _Coded:
    hits = []
    for word, number in category_numbers(column):
        bits = form.nearest([number])
        if form.values(bits)[0] == number:
            hits.append((word, given.value[:31] == 0 if form.is_float and not number else given.value == int(bits[0])))
    strange = pipeline.register(~Cat(hit for _, hit in hits).any(), 0, 0, 1)
    places = range(shape_of(*column.span).width)
    found = Cat(Cat(hit for word, hit in hits if word >> place & 1).any() for place in places)
    word = pipeline.register(found, 0, *column.span)
    if column.other is None:
        return word, strange
    return pipeline.step(lambda other, x: Mux(other, column.other, x), [strange, word], *column.span), None


_CODERS: dict[type, Any] = {
    RankColumn: _ranked,
    FixedColumn: _fixed,
    IntegerColumn: _integer,
    CategoryColumn: _category,
}


def _rank(pipeline: Pipeline, given: Timed, form: Format, thresholds: Any) -> Timed:
    """How many thresholds lie below the value: a binary search, with a bit of the rank every two clocks."""
    low, high = form.span
    with np.errstate(over="ignore"):
        if form.is_float:  # with its magnitude inverted when negative, a float32 sorts as an integer
            below = thresholds.astype(np.float32)
            below = np.where(below > thresholds, np.nextafter(below, np.float32(-np.inf)), below)
            bits = form.nearest(np.where(below == 0, 0, below))
            cuts = np.where(bits < 0, bits ^ high, bits).tolist()
            given = pipeline.step(lambda x: Cat(x[:31] ^ x[31].replicate(31), x[31]).as_signed(), [given], low, high)
        else:
            cuts = [int(cut) for cut in np.clip(np.floor(np.ldexp(thresholds, form.fraction)), low - 1, high)]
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


def _scaled(pipeline: Pipeline, given: Timed, form: Format, exponent: int, gain: int, reach: int) -> _Coded:
    """The value × gain × 2^exponent, rounded down; and if that can drop anything, two bits: the half that was
    dropped, above whether there was more. What lies beyond ±``reach`` may become any number that does."""
    if form.is_float:
        return _scaled_float(pipeline, given, exponent, gain, reach.bit_length())
    product, shift = pipeline.weighted_sum([(gain, given)]), exponent - form.fraction
    if shift >= 0:
        shift = min(shift, reach.bit_length())
        return Timed(product.value.shift_left(shift), product.time, product.low << shift, product.high << shift), None
    drop = min(-shift, len(product.value) + 1)
    wide = product.value | Const(0, drop)
    rest = Timed(Cat(wide[: drop - 1].any(), wide[drop - 1]), product.time, 0, 3)
    return product.shifted_right(drop), rest


def _scaled_float(pipeline: Pipeline, given: Timed, exponent: int, gain: int, bits: int) -> _Coded:
    power = given.value[23:31]
    size = Cat(given.value[:23], power.any())
    signed = pipeline.register(Mux(given.value[31], -size, size), 0, 1 - 2**24, 2**24 - 1)
    # With this padding, a number that would need a shift to the left is beyond reach without it. Only a vast
    # exponent does that to subnormal numbers, which need more.
    padding = bits + 1 if exponent > 100 else max(0, bits - 21 - gain.bit_length())
    halves = pipeline.weighted_sum([(gain << padding, signed)])
    width, start = len(halves.value), padding + 149 - exponent
    shift = pipeline.register(start - Cat(power[0] | ~power.any(), power[1:]), 0, start - 255, start - 1)
    shift = _held(pipeline, shift, 0, width).within(0, width)
    lost = Timed(Const(0), 0, 0, 0)
    for bit in reversed(range(width.bit_length())):
        lost = pipeline.step(lambda x, s, was, b=bit: was | s[b] & x[: 2**b].any(), [halves, shift, lost], 0, 1)
        halves = pipeline.step(
            lambda x, s, b=bit: Mux(s[b], x.shift_right(2**b), x), [halves, shift], halves.low, halves.high
        )
    return halves.shifted_right(1), Timed(Cat(lost.value, halves.value[0]), halves.time, 0, 3)


def _held(pipeline: Pipeline, value: Timed, low: int, high: int) -> Timed:
    if low <= value.low and value.high <= high:
        return value
    under, over = pipeline.step(lambda x: x < low, [value], 0, 1), pipeline.step(lambda x: x > high, [value], 0, 1)
    return pipeline.step(lambda u, o, x: Mux(u, low, Mux(o, high, x)), [under, over, value], low, high)
