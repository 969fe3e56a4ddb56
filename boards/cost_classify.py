"""What a classifier costs on a chip: the tally of its sketch, mapped as synthesis would map it."""

from functools import lru_cache
from math import ceil
from typing import Any

import numpy as np

from ..gateware.classify.circuit import Tally
from ..gateware.classify.design import sketch
from ..gateware.classify.schedule import classifier_schedule
from ..gateware.plan import Plan
from ..models.budget import Resources
from ..models.classify.boxes import Boxes
from ..models.classify.kernels import Distances, Kernels, Linear, Templates
from ..models.classify.room import entries_of
from ..models.inspector import Inspector
from .cost_memory import memory_cost

_MULTIPLIER = {"ecp5": 18, "ice40": 16}
_HOPELESS = {"ecp5": 120_000, "ice40": 12_000}
"""So far beyond the family's largest chip that a rough count of LUTs will do."""
_NARROW = 31
"""Smaller codes may be multiplied in logic."""
_SAMPLE = 1000
"""Constants of a baked model that are quick to sketch."""


def classify_cost(inspector: Inspector, plan: Plan, family: str) -> Resources:
    """For "ice40", ``luts`` are logic cells: a LUT, a flip-flop or both."""
    if plan.baked and (guess := _from_a_sample(inspector, plan, family)) and guess.luts > _HOPELESS[family]:
        return guess
    return _mapped(sketch(inspector, plan).tally, family)


def least_dsps(inspector: Inspector, plan: Plan) -> int:
    """No more than a folded plan needs, and known without a sketch."""
    count, machines = 0, inspector.decision.machines
    for machine, fold in zip(machines, classifier_schedule(inspector, plan).foldings, strict=True):
        if isinstance(machine, Distances) and machine.source.bounds[1].min() >= _NARROW:
            count += fold.multiplying * fold.span // (1 + fold.paired)
            count += fold.lanes * fold.outputs * isinstance(machine, Kernels)
    return count


def _from_a_sample(inspector: Inspector, plan: Plan, family: str) -> Resources | None:
    """The cost of a large baked model, scaled up from that of its first entries."""
    machines: Any = inspector.decision.machines
    share = _SAMPLE / sum(_constants(machine) for machine in machines)
    if share > 1 / 4:
        return None
    whole, half = (_mapped(sketch(_first_entries(inspector, part), plan).tally, family) for part in (share, share / 2))
    return whole + (whole + half * -1) * (2 / share - 2)


def _constants(machine: Any) -> int:
    bounds = machine.closed.sum() if isinstance(machine, Boxes) else getattr(machine, "vectors", machine.source).size
    return int(bounds + np.count_nonzero(getattr(machine, "weights", 0))) + 1


@lru_cache(maxsize=4)
def _first_entries(inspector: Inspector, share: float) -> Inspector:
    def cut(machine: Any) -> Any:
        if isinstance(machine, Linear):
            return machine
        kept = np.arange(ceil(entries_of(machine) * share))
        if isinstance(machine, Templates):
            kept = np.union1d(kept, np.unique(machine.classes, return_index=True)[1])
        names = {"lows", "highs", "weights", "vectors", "classes"} & set(machine.parts())
        return machine.but(**{name: getattr(machine, name)[kept] for name in names})

    return inspector.but(decision=inspector.decision.but(machines=tuple(map(cut, inspector.decision.machines))))


def _mapped(tally: Tally, family: str) -> Resources:
    luts = tally.luts + (2 * tally.adders if family == "ecp5" else tally.delays)
    cost = Resources(round(luts), tally.ffs)
    for widths, count in tally.products.items():
        cost += _product(*widths, family) * count
    for size, count in tally.memories.items():
        cost += memory_cost(*size, family) * count
    return cost


def _product(a: int, b: int, family: str) -> Resources:
    side = _MULTIPLIER[family]
    if min(a, b) < 2 or (family == "ice40" and a + b < 11):
        return Resources(luts=2 * a * b)
    pieces = ceil((a - 1) / side) * ceil((b - 1) / side)
    return Resources(luts=(pieces - 1) * (a + b) + (a % side == 1) * 2 * b + (b % side == 1) * 2 * a, dsps=pieces)
