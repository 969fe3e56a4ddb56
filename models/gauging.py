"""Inspection with nothing learned: a part is good if it keeps a recipe's conditions."""

import numpy as np

from .classify.coding import Coding
from .classify.decision import Decision
from .classify.guard import Guard
from .classify.kernels import Linear
from .errors import require
from .inspector import Inspector
from .recipe import Recipe
from .training.features import Demand


def gauge(recipe: Recipe, frame_size: tuple[int, int]) -> Inspector:
    """A part that fails a condition is rejected with its reason. ``frame_size`` is the greatest width and height."""
    require(recipe.conditions, "a gauge needs a recipe with conditions")
    recipe = Recipe((), conditions=recipe.conditions)
    zero = np.zeros(1, np.int64)
    nothing = Linear(Coding(recipe.source, zero, zero, zero, zero, bits=1), zero[None], zero)
    decision = Decision((nothing,), "threshold", 0, condition_guards(recipe))
    return Inspector(decision, ("good", "flawed"), "good", frame_size=frame_size)


def condition_guards(recipe: Recipe) -> tuple[Guard, ...]:
    source, guards = recipe.source, []
    for each in recipe.all_conditions:
        demand = Demand.on_measure(source, source.names.index(each.feature.name), each.low, each.high, each.reason)
        lows, highs = (ends.copy() for ends in source.bounds)
        lows[demand.place], highs[demand.place] = demand.low, demand.high
        guards.append(Guard(source, lows, highs, demand.reason))
    return tuple(guards)
