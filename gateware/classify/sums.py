"""Weighted sums, which both folded machines end in."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from amaranth.hdl import Mux, Signal

from ...models.stage import Integers
from ..layouts import shape_of
from ..pipeline import Timed
from .arithmetic import dot
from .circuit import Circuit, Span, constant, moved, signed_span
from .folding import Folding
from .tables import READ, SHALLOW, row_at, stored


@dataclass(frozen=True)
class Sums:
    """A machine's ``size`` sums, as many on each of consecutive clocks as there are ``values``."""

    values: list[Timed]
    size: int

    @property
    def beats(self) -> int:
        return -(-self.size // len(self.values))


def entry_table(
    c: Circuit, fold: Folding, time: int, entries: Integers, room: Any, repeat_last: bool = True
) -> list[list[Timed]]:
    """For each lane, the columns of its entry's (entries, clocks, columns) values, from ``time`` in each round."""
    clocks, columns = entries.shape[1:]
    table, row = fold.by_lane(entries, repeat_last), []
    # A table of logic loads its address heavily, so then each wide lane counts for itself.
    rows, wide = len(table), columns >= 16
    if fold.tabled and wide and 16 < rows <= SHALLOW:
        # So many tables of logic among so many blocks cannot be routed. Deeper, they go into block RAM as well.
        table = np.resize(table, (2 ** SHALLOW.bit_length(), table.shape[1]))
    groups = fold.lanes if len(table) <= SHALLOW and wide else 1
    for part in np.hsplit(table, groups):
        address = constant(0)
        if rows > 1:
            address = c.count(time - READ, rows, c.tick(time - READ, fold.period, clocks))
        row += row_at(c, address, part, room * (fold.lanes // groups) if isinstance(room, list) else room)
    return [row[start : start + columns] for start in range(0, len(row), columns)]


def over_chunks(c: Circuit, fold: Folding, parts: list[Timed]) -> list[Timed]:
    """Each lane's part summed over the chunks of an entry, on the clock after the last of them."""
    if fold.chunks == 1:
        return parts
    time = max(part.time for part in parts)
    first = moved(c.tick(time, fold.period), time)
    sums = []
    for part in parts:
        span = min(0, part.low * fold.chunks), part.high * fold.chunks
        summed = c.gather(lambda old, f, x: Mux(f, x, old + x), [first, part], span, 1.5 * span[1].bit_length() + 2)
        sums.append(moved(summed, time + fold.chunks))
    return sums


def for_each_beat(c: Circuit, fold: Folding, terms: list[Timed]) -> tuple[list[Timed], int]:
    """The terms of one round, kept while its weights pass; and the time of the first of those."""
    time = max(term.time for term in terms)
    terms = [Timed(c.at(term, time), time, term.low, term.high) for term in terms]
    if fold.beats == 1:
        return terms, time
    first = c.tick(time, fold.period)
    return [c.keep(term, first) for term in terms], time + 1


def weighted_sums(
    c: Circuit, fold: Folding, machine: Any, terms: list[Timed], weights: Integers, anew: Timed | None = None
) -> Sums:
    """The machine's bias plus each lane's term times its weights. A round with ``anew`` discards those before it."""
    terms, time = for_each_beat(c, fold, [*terms, anew or constant(0)])
    anew = terms.pop() if anew else None
    lanes = entry_table(c, fold, time, fold.by_beat(weights), c.room and signed_span(c.room.weight_bits), False)
    totals = [dot(c, list(zip(terms, column, strict=False))) for column in zip(*lanes, strict=True)]
    lows, highs = machine.bounds
    span = signed_span(c.room.sum_bits) if c.room else (int(lows.min()), int(highs.max()))
    return over_rounds(c, fold, totals, lambda old, new: old + new, machine.bias, span, anew)


def over_rounds(
    c: Circuit,
    fold: Folding,
    totals: list[Timed],
    join: Callable[[Any, Any], Any],
    initial: Integers,
    span: Span,
    anew: Timed | None = None,
) -> Sums:
    """Joins each round's ``totals`` to the sums so far, which go round in registers or, if many, in a memory."""
    time = max(READ + 2, *(value.time for value in totals))
    starts = row_at(c, _beat(c, fold, time - READ), fold.by_beat(initial[None])[0], span)
    busy = moved(c.tick(time, fold.period, fold.beats), time)
    anew = anew or first_round(c, fold, time)
    shape = shape_of(*span)
    sums = []
    for start, value in zip(starts, totals, strict=True):
        before = Signal(shape)
        operands = [anew, start, value, Timed(before, time, *span)]
        summed = c.gather(lambda _, a, s, v, b: join(Mux(a, s, b), v), operands, span, 2 * shape.width + 2, when=busy)
        back = summed.value
        if fold.beats > READ + 2:
            to, source = (_beat(c, fold, at).value for at in (time + 1, time - READ))
            back = stored(c, back, c.at(busy, time + 1), to, source, fold.beats)
        else:
            for _ in range(fold.beats - 1):
                back = c.register(back, time, *span, busy.value).value
        c.m.d.comb += before.eq(back)
        sums.append(moved(summed, summed.time + fold.clocks - fold.period))
    return Sums(sums, len(initial))


def first_round(c: Circuit, fold: Folding, time: int) -> Timed:
    """Set from ``time`` for one round."""
    if fold.rounds == 1:
        return constant(1)
    ends = c.tick(time - 1, fold.period)
    return c.gather(lambda old, start, end: start | old & ~end, [c.pulse(time - 1), ends], (0, 1), 1)


def _beat(c: Circuit, fold: Folding, time: int) -> Timed:
    return c.count(time, fold.beats, c.tick(time, fold.period, fold.beats)) if fold.beats > 1 else constant(0)
