"""Guards: whether any feature lies outside its bounds."""

import numpy as np

from ...models.classify.guard import Guard
from ..pipeline import Timed
from .circuit import Circuit, bits, constant
from .logic import Logic
from .tables import row_at
from .words import Words


def baked_guard(logic: Logic, guard: Guard, x: list[Timed]) -> Timed:
    """A constant comparator for each bound that the feature can pass."""
    bounds = zip(x, guard.lows.tolist(), guard.highs.tolist(), strict=True)
    return logic.timed(~logic.all([bit for value, low, high in bounds for bit in logic.between(value, low, high)]))


def folded_guard(c: Circuit, guard: Guard, words: Words) -> Timed:
    """Two comparators, which get the bounds of each word from a table."""
    word, steps = words.word, words.steps
    low, high = word.low, max(word.high, word.low + 1)
    empty = (guard.lows > guard.highs) | (guard.lows > high) | (guard.highs < low)
    lows = np.where(empty, high, np.maximum(guard.lows, low))
    highs = np.where(empty, low, np.minimum(guard.highs, high))
    if not c.room and np.all(lows <= guard.source.bounds[0]) and np.all(highs >= guard.source.bounds[1]):
        return constant(0)
    floor, ceiling = row_at(c, steps.index, words.by_step([lows, highs], [low, high]), (low, high))
    below = c.flag(lambda x, bound: x < bound, [word, floor], bits(word) + 2)
    above = c.flag(lambda x, bound: x > bound, [word, ceiling], bits(word) + 2)
    return c.gather(lambda old, first, a, b: old & ~first | a | b, [steps.first, below, above], (0, 1), 1, steps.valid)
