"""A machine's input, cut into the chunks that its lanes take in one clock."""

from itertools import pairwise
from typing import Any

import numpy as np
from amaranth.hdl import Cat, Mux, Signal

from ...models.stage import Integers, Vector
from ..layouts import shape_of
from ..pipeline import Timed
from .arithmetic import add, dot
from .circuit import Circuit, Span, bits, constant, moved, span_of
from .tables import READ, stored
from .words import Words


class Chunks:
    """``vector`` in chunks of ``size``. Zeros go in front of the first, so that the last one is full."""

    def __init__(self, c: Circuit, vector: Vector, size: int) -> None:
        self._c, self.size = c, size
        self.count = -(-vector.size // size)
        self.padding = self.count * size - vector.size
        lows, highs = (self.laid_out(ends) for ends in vector.bounds)
        self.spans: list[Span] = list(zip(lows.min(axis=0).tolist(), highs.max(axis=0).tolist(), strict=True))

    def laid_out(self, values: Integers) -> Integers:
        """From (…, features) to (…, chunks, size)."""
        padded = np.pad(values, [(0, 0)] * (values.ndim - 1) + [(self.padding, 0)])
        return padded.reshape(*values.shape[:-1], self.count, self.size)

    def whole(self) -> list[Timed]:
        """The only chunk, for one clock."""
        raise NotImplementedError

    def read(self, period: int, dwell: int = 1) -> list[Timed]:
        """The chunks in turn, each for ``dwell`` clocks, and again after ``period`` of them, until the next part."""
        return [self._c.keep(element) for element in self.whole()]

    def paired_squares(self, top: int) -> Timed:
        """Σ (a + b)² over neighbouring elements, which is at most ``top``, for one clock."""
        raise NotImplementedError


class OneChunk(Chunks):
    """A vector that comes all at once."""

    def __init__(self, c: Circuit, vector: Vector, size: int, elements: list[Timed]) -> None:
        super().__init__(c, vector, size)
        time = max(READ + 1, *(element.time for element in elements))  # a machine needs that long to fetch an entry
        self._elements = [c.hold(element, time) for element in [constant(0)] * self.padding + elements]

    def whole(self) -> list[Timed]:
        return self._elements

    def paired_squares(self, top: int) -> Timed:
        """With as few multipliers as get through the pairs before the next part."""
        c, x = self._c, self._elements
        load, pairs = c.pulse(x[0].time), list(zip(x[::2], x[1::2], strict=True))
        length, span = min(len(pairs), c.interval), (0, 2 * span_of(x)[1])
        heads = []
        for start in range(0, len(pairs), length):
            head = constant(0)
            for a, b in pairs[start : start + length]:  # a shift register, which empties into its multiplier
                operands = [load, a, b, moved(head, load.time)]
                head = c.step(lambda loads, a, b, behind: Mux(loads, a + b, behind), operands, *span, 2 * bits(a) + 4)
            heads.append((head, head))
        squares = dot(c, heads)
        operands = [c.pulse(squares.time), squares]
        summed = c.gather(lambda old, first, new: Mux(first, 0, old) + new, operands, (0, top), 2 * top.bit_length())
        return moved(summed, squares.time + length)


class Collected(Chunks):
    """A vector that comes a word at a time.

    Several chunks go into one half of a memory, while a machine reads the previous part from the other.
    """

    def __init__(self, c: Circuit, vector: Vector, size: int, words: Words) -> None:
        super().__init__(c, vector, size)
        m, time = c.m, max(words.word.time, READ)  # a machine needs that long to fetch an entry
        self._time, self._words, self._present = time, words, c.later(words.present, time)
        self._place, self._chunk = Signal(range(size), init=self.padding), Signal(range(self.count))
        self._newest = [Signal(shape_of(min(0, words.word.low), words.word.high), reset_less=True) for _ in range(size)]
        ends = self._place == size - 1
        opens = (self._place == self.padding) & (self._chunk == 0) if self.padding else 0
        word = c.at(words.word, time)
        with m.If(self._present.value):
            m.d.sync += [self._newest[0].eq(word), self._place.eq(Mux(ends, 0, self._place + 1))]
            m.d.sync += [old.eq(Mux(opens, 0, new)) for new, old in pairwise(self._newest)]
            with m.If(ends):
                m.d.sync += self._chunk.eq(self._chunk + 1)
                with m.If(self._chunk == self.count - 1):
                    m.d.sync += [self._chunk.eq(0), self._place.eq(self.padding)]
        counters = len(self._place) + len(self._chunk)
        c.spend(ffs=size * bits(words.word))
        c.spend(luts=2 * counters + 3, ffs=counters)

    def whole(self) -> list[Timed]:
        return self._timed(self._newest[::-1], self._time + 1)

    def read(self, period: int, dwell: int = 1) -> list[Timed]:
        if self.count == 1:
            return super().read(period)
        c, m, time = self._c, self._c.m, self._time + 2
        moves = Timed(~c.tick(time, dwell, dwell - 1).value, time, 0, 1) if dwell > 1 else None
        chunk = c.count(time, period, moves)
        full, filling, reading, to = Signal(), Signal(), Signal(init=1), Signal(len(self._chunk) + 1)
        m.d.sync += [full.eq(self._present.value & (self._place == self.size - 1)), to.eq(Cat(self._chunk, filling))]
        m.d.sync += [filling.eq(filling ^ c.pulse(self._time).value), reading.eq(~filling)]
        c.spend(luts=3, ffs=len(to) + 3)
        word = stored(c, Cat(self._newest[::-1]), full, to, Cat(chunk.value[: len(self._chunk)], reading), 2 ** len(to))
        shape = self._newest[0].shape()
        parts = [word.word_select(place, shape.width) for place in range(self.size)]
        return self._timed([part.as_signed() if shape.signed else part for part in parts], time + READ)

    def paired_squares(self, top: int) -> Timed:
        """With one multiplier, as the words arrive."""
        c = self._c
        pair = add(c, *(Timed(value, self._time + 1, 0, self._words.word.high) for value in self._newest[:2]))
        complete = c.flag(lambda present: present & self._place[0], [self._present], 1)
        return c.gather(
            lambda old, first, counts, square: Mux(first, 0, old) + Mux(counts, square, 0),
            [self._words.steps.first, complete, c.multiply(pair, pair)],
            (0, top),
            3 * top.bit_length(),
        )

    def _timed(self, values: list[Any], time: int) -> list[Timed]:
        return [moved(Timed.of(value).within(*span), time) for value, span in zip(values, self.spans, strict=True)]
