"""Division of one map by another, for one lane: a subtractor and a selector for each bit of the result."""

from amaranth.hdl import Cat, Const, Mux

from ...models.vision.ratio import Ratio
from ..pipeline import Pipeline, Timed


def ratio(pipe: Pipeline, stage: Ratio, numerator: Timed, denominator: Timed) -> Timed:
    time = max(numerator.time, denominator.time)
    dividend = Cat(Const(0, stage.shift), pipe.at(numerator, time), Const(0, stage.bits + 1))
    remainder = Timed.of(dividend[stage.bits : max(stage.bits + 1, len(dividend) - stage.bits - 1)], time)
    saturated = pipe.step(lambda r, d: r >= d, [remainder, denominator], 0, 1)
    quotient: list[Timed] = []
    for place in reversed(range(stage.bits)):
        digit = pipe.at(Timed.of(dividend[place], time), remainder.time) if place >= stage.shift else Const(0, 1)
        trial = Cat(digit, remainder.value[: len(denominator.value)])
        left = trial - pipe.at(denominator, remainder.time)
        quotient.insert(0, pipe.register(~left[-1], remainder.time, 0, 1))
        remainder = pipe.register(Mux(left[-1], trial, left), remainder.time, 0, max(1, denominator.high - 1))
    return pipe.step(lambda over, *bits: Mux(over, stage.span[1], Cat(bits)), [saturated, *quotient], *stage.span)
