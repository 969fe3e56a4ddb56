"""Arithmetic between maps, for one lane."""

from typing import Any

from amaranth.hdl import Const, Mux, Signal

from ...models.vision.arithmetic import Absolute, Between, Blend, Pick, Product
from ..layouts import shape_of
from ..pipeline import Pipeline, Timed
from .scan import at_least

LIMB = 16
"""Bits of an operand that one DSP takes on every family."""


def blend(pipe: Pipeline, stage: Blend, *values: Timed) -> Timed:
    total = pipe.weighted_sum(list(zip(stage.weights, values, strict=True)), stage.offset).shifted_right(stage.shift)
    low, high = stage.span
    if low == high:
        return Timed(Const(low), total.time, low, high)

    def clip(value: Any) -> Any:
        floored = Mux(value < low if low else value[-1], low, value) if total.low < low else value
        return Mux(value > high, high, floored) if total.high > high else floored

    return pipe.step(clip, [total], low, high) if total.low < low or total.high > high else total


def absolute(pipe: Pipeline, stage: Absolute, value: Timed) -> Timed:
    if value.low >= 0:
        return value
    return pipe.step(lambda x: (x[:-1] ^ x[-1].replicate(len(x) - 1)) + x[-1], [value], *stage.span)


def pick(pipe: Pipeline, stage: Pick, *values: Timed) -> Timed:
    return pipe.pick(values, stage.greatest)


def between(pipe: Pipeline, stage: Between, value: Timed) -> Timed:
    def inside(x: Any) -> Any:
        bias = 2 ** (len(x) - 1) if value.low < 0 else 0  # flipping the sign bit makes the order unsigned
        raised = (x ^ bias)[: len(x)]
        return at_least(raised, stage.low + bias) & ~at_least(raised, stage.high + bias + 1)

    return pipe.step(inside, [value], 0, 1)


def product(pipe: Pipeline, stage: Product, left: Timed, right: Timed) -> Timed:
    return wide_product(pipe, left, right)


def wide_product(pipe: Pipeline, left: Timed, right: Timed) -> Timed:
    """One DSP for each pair of limbs, so that wide values keep the clock rate."""
    lefts = _limbs(left)
    rights = lefts if right is left else _limbs(right)
    terms = [
        (2 ** (LIMB * (j + k)) * (2 if rights is lefts and j < k else 1), dsp_product(pipe, a, b))
        for j, a in enumerate(lefts)
        for k, b in enumerate(rights)
        if rights is not lefts or j <= k
    ]
    return pipe.weighted_sum(terms)


def dsp_product(pipe: Pipeline, a: Timed, b: Timed) -> Timed:
    """Its register starts at 1, so that Yosys cannot pack it into two of an iCE40's DSPs and lose a term."""
    corners, time = [x * y for x in (a.low, a.high) for y in (b.low, b.high)], max(a.time, b.time)
    span = 0 if a is b else min(corners), max(corners)
    register = Signal(shape_of(*span), reset_less=True, init=1)
    pipe.m.d.sync += register.eq(pipe.at(a, time) * pipe.at(b, time))
    return Timed(register, time + 1, *span)


def _limbs(value: Timed) -> list[Timed]:
    if len(value.value) <= LIMB:
        return [value]
    return [Timed.of(value.value[:LIMB], value.time), *_limbs(value.shifted_right(LIMB))]
