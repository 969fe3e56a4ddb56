"""Division of one map by another, for one lane: a subtractor and a selector for each bit of the result."""

from typing import Any

from amaranth.hdl import Cat, Const, Mux

from ...models.vision.ratio import Ratio
from ..pipeline import Pipeline, Timed


def ratio(pipe: Pipeline, stage: Ratio, numerator: Timed, denominator: Timed) -> Timed:
    def too_great(n: Any, d: Any) -> Any:
        return n.shift_left(stage.shift).shift_right(stage.bits) >= d

    saturated = pipe.step(too_great, [numerator, denominator], 0, 1)
    quotient = quotient_bits(pipe, numerator, denominator, stage.shift, stage.bits)
    return pipe.step(lambda over, *bits: Mux(over, stage.span[1], Cat(bits)), [saturated, *quotient], *stage.span)


def quotient_bits(pipe: Pipeline, numerator: Timed, denominator: Timed, shift: int, bits: int) -> list[Timed]:
    """⌊numerator × 2^shift / denominator⌋ from its lowest bit, which comes last. It is junk if it needs more bits."""
    time = max(numerator.time, denominator.time)
    dividend = Cat(Const(0, shift), pipe.at(numerator, time), Const(0, bits + 1))
    remainder = Timed.of(dividend[bits : max(bits + 1, len(dividend) - bits - 1)], time)
    quotient: list[Timed] = []
    for place in reversed(range(bits)):
        digit = pipe.at(Timed.of(dividend[place], time), remainder.time) if place >= shift else Const(0, 1)
        trial = Cat(digit, remainder.value[: len(denominator.value)])
        left = trial - pipe.at(denominator, remainder.time)
        quotient.insert(0, pipe.register(~left[-1], remainder.time, 0, 1))
        remainder = pipe.register(Mux(left[-1], trial, left), remainder.time, 0, max(1, denominator.high - 1))
    return quotient
