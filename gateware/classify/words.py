"""A vector that passes a word at a time, and its way into the registers or memory that a machine reads."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from amaranth.hdl import Cat, Mux, Signal

from ...models.stage import Integers, Vector
from ..layouts import shape_of
from ..pipeline import Timed
from .circuit import READ, Circuit, Span, bits, moved


@dataclass(frozen=True)
class Steps:
    """The clocks on which a part's words pass. There may be gaps between them, and the last is the circuit's start."""

    index: Timed
    valid: Timed
    first: Timed
    count: int


@dataclass(frozen=True)
class Words:
    """The elements of ``vector`` in order: element k is ``word`` on step ``places[k]``, when ``present`` is set."""

    vector: Vector
    word: Timed
    present: Timed
    places: Integers
    steps: Steps

    def by_step(self, columns: list[Any], idle: list[int], places: Integers | None = None) -> Integers:
        """A table with a row for each step: ``columns`` at ``places``, and ``idle`` on the other steps."""
        table = np.tile(np.array(idle, np.int64), (self.steps.count, 1))
        table[self.places if places is None else places] = np.stack(columns, axis=1)
        return table


class Chunks:
    """Collects ``words`` into chunks of ``size``. Zeros go in front of the first, so that the last one is full.

    Several chunks go into one half of a memory, while a machine reads the previous part from the other.
    """

    def __init__(self, c: Circuit, words: Words, size: int) -> None:
        self._c, self.words, self.size = c, words, size
        self.count = -(-words.vector.size // size)
        self.padding = self.count * size - words.vector.size
        lows, highs = (self.laid_out(ends) for ends in words.vector.bounds)
        self.spans: list[Span] = list(zip(lows.min(axis=0).tolist(), highs.max(axis=0).tolist(), strict=True))

        time = max(words.word.time, READ)  # a machine needs that long to fetch its first entry
        self._word = word = Timed(c.at(words.word, time), time, words.word.low, words.word.high)
        m = c.m
        self.present = c.later(words.present, word.time)
        self.place, self._full = Signal(range(size), init=self.padding), Signal()
        self._chunk = Signal(range(self.count))
        ends = self.place == size - 1
        opens = (self.place == self.padding) & (self._chunk == 0) if self.padding else 0
        self.newest = [Signal(shape_of(min(0, word.low), word.high), reset_less=True) for _ in range(size)]
        m.d.sync += self._full.eq(self.present.value & ends)
        with m.If(self.present.value):
            m.d.sync += [self.newest[0].eq(word.value), self.place.eq(Mux(ends, 0, self.place + 1))]
            m.d.sync += [old.eq(Mux(opens, 0, new)) for new, old in zip(self.newest, self.newest[1:], strict=False)]
            with m.If(ends):
                m.d.sync += self._chunk.eq(self._chunk + 1)
                with m.If(self._chunk == self.count - 1):
                    m.d.sync += [self._chunk.eq(0), self.place.eq(self.padding)]
        c.spend(ffs=size * bits(word))
        c.spend(luts=2 * len(self.place) + 2 * len(self._chunk) + 3, ffs=len(self.place) + len(self._chunk))

    def laid_out(self, values: Integers) -> Integers:
        """From (…, features) to (…, chunks, size)."""
        padded = np.pad(values, [(0, 0)] * (values.ndim - 1) + [(self.padding, 0)])
        return padded.reshape(*values.shape[:-1], self.count, self.size)

    def whole(self) -> list[Timed]:
        """A single chunk, on the clock after its last word."""
        return self._elements(self.newest[::-1], self._word.time + 1)

    def last_two(self) -> list[Timed]:
        """The newest word and the one before it."""
        return [Timed(value, self._word.time + 1, 0, self._word.high) for value in self.newest[:2]]

    def completes_pair(self) -> Timed:
        """Set when a word has just come to an odd place."""
        return self._c.flag(lambda present: present & self.place[0], [self.present], 1)

    def read(self, period: int, dwell: int = 1) -> list[Timed]:
        """The chunks in turn, each for ``dwell`` clocks, and again after ``period`` of them, until the next part."""
        c, m = self._c, self._c.m
        if self.count == 1:
            return [c.keep(element) for element in self.whole()]
        time = self._word.time + 2
        chunk = c.count(time, period, Timed(~c.tick(time, dwell, dwell - 1).value, time, 0, 1) if dwell > 1 else None)
        filling, reading, to = Signal(), Signal(init=1), Signal(len(self._chunk) + 1)
        m.d.sync += to.eq(Cat(self._chunk, filling))
        with m.If(c.pulse(chunk.time - 2).value):
            m.d.sync += filling.eq(~filling)
        m.d.sync += reading.eq(~filling)
        c.spend(luts=2, ffs=len(to) + 2)
        source = Cat(chunk.value[: len(self._chunk)], reading)
        word = c.store(Cat(self.newest[::-1]), self._full, to, source, 2 ** len(to))
        parts = [word.word_select(place, len(self.newest[0])) for place in range(self.size)]
        signed = self.newest[0].shape().signed
        return self._elements([part.as_signed() if signed else part for part in parts], chunk.time + READ)

    def _elements(self, values: list[Any], time: int) -> list[Timed]:
        return [moved(Timed.of(value).within(*span), time) for value, span in zip(values, self.spans, strict=True)]
