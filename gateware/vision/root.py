"""The square root of a map, for one lane: a subtractor and a selector for each bit of the result."""

from typing import Any

from amaranth.hdl import Cat, Const, Mux

from ...models.vision.root import Root
from ..pipeline import Pipeline, Timed


def root(pipe: Pipeline, stage: Root, value: Timed) -> Timed:
    return square_root(pipe, value)


def square_root(pipe: Pipeline, value: Timed) -> Timed:
    digits = max(1, (value.high.bit_length() + 1) // 2)
    radicand = Cat(value.value, Const(0, 2 * digits))
    found = remainder = Timed(Const(0, 1), value.time, 0, 0)
    for done in range(digits):
        place = 2 * (digits - done - 1)
        pair = pipe.at(Timed.of(radicand[place : place + 2], value.time), found.time)
        longer, left = root_step(found.value, remainder.value, pair)
        remainder = pipe.register(left, found.time, 0, 2 ** (done + 2) - 1)
        found = pipe.register(longer, found.time, 0, 2 ** (done + 1) - 1)
    return found


def root_step(found: Any, remainder: Any, pair: Any) -> tuple[Any, Any]:
    """The root and its remainder with the next two bits of the radicand taken in."""
    trial = Cat(pair, remainder)
    left = trial - Cat(Const(1, 2), found)
    return Cat(~left[-1], found), Mux(left[-1], trial, left)
