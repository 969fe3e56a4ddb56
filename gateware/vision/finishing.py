"""The pipeline that turns a frame's tallies into its measures, for a core whose decision is to be prompt."""

from functools import reduce
from itertools import compress, repeat
from operator import or_
from typing import Any

from amaranth.hdl import Cat, Const, Module, Mux, Signal
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In

from ...models.vision.measure import MOMENT_BITS, ROOT_BITS
from ..pipeline import Pipeline, Timed
from .arithmetic import wide_product
from .measures import Finisher
from .ratio import quotient_bits
from .root import square_root
from .schedule import Schedule, Tally, fraction_bits, tallies_of

_FAN_IN = 4


class PromptFinisher(Finisher):
    """Takes one clock for a measure, or two for a deviation.

    Nothing stalls it: the measures wait in a queue, and the next frame's start waits until that is empty.
    Cost: about 3000 LUTs and 3 DSPs for 8-bit maps, and two thirds of a LUT for each bit of a tally.
    """

    start: Any
    """The tallies of the schedule's early steps are final."""
    final: Any
    """So are the others. All hold still until ``copied``."""

    def __init__(self, schedule: Schedule, tallies: dict[Tally, Timed]) -> None:
        super().__init__(schedule, tallies, final=In(1))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        count, early = len(self._schedule.measures.tallied), self._schedule.early_steps
        owed, busy, waiting = Signal(range(count + 1)), Signal(), Signal()
        with m.If(self.start & ~busy):
            m.d.sync += [busy.eq(1), owed.eq(count), self.o.payload.bad.eq(self.bad)]
        with m.If(self.o.valid & self.o.ready):
            m.d.sync += [owed.eq(owed - 1), busy.eq(owed != 1)]
        # A turn passes from tally to tally, where a counter would have to reach all over the chip in one clock.
        turns = Signal(len(self._schedule.finishing_steps))
        passed = Cat(self.start & ~busy, turns)
        due = passed[early] | waiting
        m.d.sync += [turns.eq(passed), turns[early].eq(due & self.final), waiting.eq(due & ~self.final)]

        pipe = Pipeline(m)
        word, gives, read = self._measure(pipe, [Timed.of(turn) for turn in turns])
        m.submodules.queue = queue = SyncFIFOBuffered(width=len(self.o.payload.word), depth=count + 2)
        m.d.comb += [
            self.copied.eq(_later(m, turns[-1], read)),
            queue.w_data.eq(word.value),
            queue.w_en.eq(_later(m, gives.value & busy, word.time - gives.time)),
            self.o.payload.word.eq(queue.r_data),
            self.o.valid.eq(queue.r_rdy),
            queue.r_en.eq(self.o.ready),
        ]
        return m

    def _measure(self, pipe: Pipeline, turns: list[Timed]) -> tuple[Timed, Timed, int]:
        """The result of each step, whether it is a measure, and the time by which its tallies have been read."""
        schedule, tallies = self._schedule, self._tallies
        steps, measures = schedule.finishing_steps, schedule.measures.tallied
        zones = [tally for tally in tallies if tally.kind == "pixels"]

        def listed(marked: list[bool]) -> Timed:
            return _any(pipe, list(compress(turns, marked)))

        def held(tally: Tally, shift: int = 0) -> Timed:
            return Timed(tallies[tally].value.shift_left(shift), 0, 0, tallies[tally].high << shift, steady=True)

        def choose(flag: Timed, chosen: Timed, other: Timed) -> Timed:
            return pipe.step(Mux, [flag, chosen, other], 0, max(chosen.high, other.high))

        # What needs no division is divided by 1.
        wanted = [tallies_of(each)[0] for each, _ in steps]
        pixels = _chosen(pipe, [(listed([each == zone for each in wanted]), held(zone)) for zone in zones])
        divisor = choose(listed([tally.mean_bits > 0 for _, tally in steps]), pixels, Timed(Const(1), 0, 1, 1))
        dividends = [held(tally, fraction_bits(each)) for each, tally in steps]
        dividend = _chosen(pipe, list(zip(turns, dividends, strict=True)))
        bits = quotient_bits(pipe, dividend, divisor, 0, schedule.value_bits)
        value = Timed.of(Cat(pipe.at(bit, bits[0].time) for bit in bits), bits[0].time)

        plain = value.within(0, max(each.plain_greatest for each in measures))
        if tops := [each.source.span[1] for each in measures if each.statistic == "deviation"]:
            spread = square_root(pipe, _variance(pipe, value, max(1, *tops)))
            plain = choose(listed([tally.kind == "squares" for _, tally in steps]), spread, plain)
        if tops := [each.plain_greatest for each in measures if each.root]:
            narrow = plain.within(0, max(tops))
            raised = Timed(narrow.value.shift_left(2 * ROOT_BITS), narrow.time, 0, narrow.high << 2 * ROOT_BITS)
            plain = choose(listed([each.root for each, _ in steps]), square_root(pipe, raised), plain)
        word = choose(pipe.step(lambda n: n.any(), [pixels], 0, 1), plain, Timed(Const(0), 0, 0, 0))
        gives = listed([tally == tallies_of(each)[-1] for each, tally in steps])
        return word, gives, pixels.time


def _chosen(pipe: Pipeline, options: list[tuple[Timed, Timed]]) -> Timed:
    """The value whose flag is set, or 0."""

    def masked(*operands: Any) -> Any:
        return reduce(or_, map(Mux, operands[::2], operands[1::2], repeat(0)))

    groups = [[each for option in options[k : k + _FAN_IN] for each in option] for k in range(0, len(options), _FAN_IN)]
    return _any(pipe, [pipe.step(masked, group, 0, max(each.high for each in group)) for group in groups])


def _any(pipe: Pipeline, values: list[Timed]) -> Timed:
    """The one of ``values`` that is not 0."""
    while len(values) > 1:
        groups = [values[k : k + _FAN_IN] for k in range(0, len(values), _FAN_IN)]
        values = [pipe.step(lambda *x: reduce(or_, x), group, 0, max(each.high for each in group)) for group in groups]
    return values[0] if values else Timed(Const(0), 0, 0, 0)


def _variance(pipe: Pipeline, value: Timed, top: int) -> Timed:
    """From the mean of the squares, and the mean that came a clock before it, of a map up to ``top``."""
    mean, squares = value.within(0, top << MOMENT_BITS), value.within(0, top**2 << MOMENT_BITS)
    before = Timed(pipe.at(mean, mean.time + 1), mean.time, 0, mean.high)
    left = pipe.weighted_sum([(1, squares), (-1, wide_product(pipe, before, before).shifted_right(MOMENT_BITS))])
    return pipe.step(lambda x: Mux(x[-1], 0, x), [left], 0, squares.high)


def _later(m: Module, event: Any, clocks: int) -> Any:
    """Delayed by registers that a reset clears."""
    line = Signal(clocks)
    m.d.sync += line.eq(Cat(event, line))
    return line[-1]
