"""Reads the driver's orders to a core of several passes, and hands their words to where they belong."""

from typing import Any

from amaranth.hdl import Cat, Module, Signal

from ..models.vision.relay import Setting
from .layouts import shape_of
from .survey_protocol import DECIDE, PASS
from .vision.relay import Painter


class Orders:
    """Adds itself to ``m``. No order is read while a pass or a decision is under way."""

    def __init__(self, m: Module, setup: Any) -> None:
        self._m = m
        self.number = Signal(8)
        """Of the pass that was last ordered."""
        self.scanning = Signal()
        """Its frame may enter. The caller clears this."""
        self.answered = Signal()
        self._word, self._target, self._left = Signal(32, reset_less=True), Signal(8), Signal(24)
        self._refused, self._busy, self._within = Signal(), Signal(), Signal()
        gathered = Signal(4)
        self._heading, self._content = gathered[-1] & ~self._within & ~self._busy, gathered[-1] & self._within

        self.unread = gathered[-1]
        """A word waits, which may be the order for the frame behind it."""

        m.d.comb += setup.ready.eq(~gathered[-1])
        with m.If(setup.valid & setup.ready):
            m.d.sync += [self._word.eq(Cat(self._word[8:], setup.payload)), gathered.eq(Cat(1, gathered))]
        with m.If(self.answered):
            m.d.sync += self._busy.eq(0)
        with m.If(self._heading):
            m.d.sync += [gathered.eq(0), Cat(self._left, self._target).eq(self._word)]
            with m.If(self._word[24:] == PASS):
                m.d.sync += [self.number.eq(self._word), self.scanning.eq(1), self._busy.eq(1)]
            with m.Else():
                m.d.sync += [self._within.eq(self._word[:24].any()), self._busy.eq(self._word[24:] == DECIDE)]
        with m.If(self._content & ~self._refused):
            m.d.sync += [gathered.eq(0), self._left.eq(self._left - 1), self._within.eq(self._left != 1)]

    def registers(self, target: int, setting: Setting) -> list[Any]:
        registers = [Signal(shape_of(*setting.span), reset_less=True) for _ in range(setting.count)]
        with self._m.If(self._for(target)):
            self._m.d.sync += [a.eq(b) for a, b in zip(registers, [*registers[1:], self._word], strict=True)]
        return registers

    def runs(self, target: int, painter: Painter) -> None:
        m, first_word = self._m, Signal(32, reset_less=True)
        with m.If(self._for(target)):
            m.d.sync += first_word.eq(self._word)
        m.d.comb += [
            painter.forget.eq(self._heading & (self._word[24:] == target)),
            painter.run.valid.eq(self._for(target) & self._left[0]),
            painter.run.payload.eq(Cat(first_word, self._word)),
            painter.rewind.eq(~self.scanning),
        ]

    def features(self, words: Any, results: Any) -> None:
        m = self._m
        m.d.comb += [words.valid.eq(self._for(DECIDE)), words.payload.word.eq(self._word)]
        m.d.comb += self._refused.eq((self._target == DECIDE) & ~words.ready)
        with m.If(results.valid & results.ready):
            m.d.comb += self.answered.eq(1)

    def _for(self, target: int) -> Any:
        return self._content & (self._target == target)
