"""The way into the classifier: a whole row at once, or a word a clock."""

from itertools import pairwise
from typing import Any

import numpy as np
from amaranth.hdl import Mux, Signal

from ...models.inspector import Inspector
from ..layouts import shape_of, vector_layout, word_layout
from ..pipeline import Timed
from .circuit import Circuit, constant
from .schedule import Schedule
from .words import Steps, Words


class Intake:
    """Takes ``payload`` when ``take`` is set, which it may be while ``free`` is, and starts the circuit for each part.

    ``opens`` is set unless the next beat is a later word of a frame.
    """

    def __init__(self, c: Circuit, inspector: Inspector, schedule: Schedule) -> None:
        self._c, self._schedule, self._frames, self._source = c, schedule, inspector.takes_frames, inspector.source
        self._lows, self._highs = (ends.tolist() for ends in self._source.bounds)
        self.payload: Any = Signal((word_layout if self._frames else vector_layout)(self._source))
        self.take, self.free, self.opens = Signal(), Signal(init=1), Signal(init=1)
        if not self._frames and schedule.interval > 1:
            self._pace()

    def row(self) -> list[Timed]:
        """Synthesis drops the registers of the columns that nothing reads."""
        self._c.m.d.sync += self._c.start.eq(self.take)
        spans = zip(self._lows, self._highs, strict=True)
        return [self._c.register(self.payload[f"x{k}"], -1, *span) for k, span in enumerate(spans)]

    def words(self) -> Words:
        c, m, count, repeats = self._c, self._c.m, self._schedule.steps, self._schedule.repeats
        index, turn, valid = Signal(range(count)), Signal(range(repeats)), Signal()
        last_turn, last_step = turn == repeats - 1, index == count - 1
        with m.If(valid):
            m.d.sync += [index.eq(Mux(last_step, 0, index + 1)), turn.eq(Mux(last_turn, 0, turn + 1))]
        m.d.sync += valid.eq(self.take | valid & ~(last_turn if self._frames else last_step))
        m.d.comb += c.start.eq(valid & last_step)
        c.spend(luts=2.5 * len(index) + 8, ffs=len(index) + 2)

        span = min(self._lows), max(self._highs)
        if self._frames:
            word = c.register(self.payload.word, -1, *span, self.take)
            m.d.comb += [self.free.eq(~valid | last_turn), self.opens.eq(Mux(valid, last_step, index == 0))]
        else:
            word = Timed(self._shifted_out(last_turn), 0, *span)
        counted = Timed(index, 0, 0, count - 1) if count > 1 else constant(0)
        steps = Steps(counted, Timed(valid, 0, 0, 1), Timed(valid & (index == 0), 0, 0, 1), count)
        return Words(word, Timed(valid & (turn == 0), 0, 0, 1), np.arange(self._source.size) * repeats, steps)

    def _shifted_out(self, moves: Any) -> Any:
        m = self._c.m
        lows, highs = np.minimum.accumulate(self._lows[::-1])[::-1], np.maximum.accumulate(self._highs[::-1])[::-1]
        rest = [Signal(shape_of(*span), reset_less=True, name="rest") for span in zip(lows, highs, strict=True)]
        with m.If(self.take):
            m.d.sync += [held.eq(self.payload[f"x{k}"]) for k, held in enumerate(rest)]
        with m.Elif(moves):
            m.d.sync += [held.eq(following) for held, following in pairwise(rest)]
        self._c.spend(luts=sum(map(len, rest)), ffs=sum(map(len, rest)))
        return rest[0]

    def _pace(self) -> None:
        m, wait = self._c.m, Signal(range(self._schedule.interval))
        m.d.sync += self.free.eq(~self.take & (wait <= 1))
        with m.If(self.take | (wait != 0)):
            m.d.sync += wait.eq(Mux(self.take, self._schedule.interval, wait) - 1)
        self._c.spend(luts=2.5 * len(wait), ffs=len(wait))
