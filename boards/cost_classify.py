"""What a classifier costs on a chip: the tally of its sketch, mapped as synthesis would map it."""

from functools import lru_cache
from math import ceil
from typing import Any

import numpy as np

from ..gateware.classify.circuit import Tally
from ..gateware.classify.design import sketch
from ..gateware.plan import Plan
from ..models.budget import Resources
from ..models.classify.boxes import Boxes
from ..models.classify.kernels import Linear, Templates
from ..models.classify.room import entries_of
from ..models.inspector import Inspector

_MULTIPLIER = {"ecp5": 18, "ice40": 16}
_BLOCKS = {
    "ecp5": ((512, 36), (1024, 18), (2048, 9), (4096, 4), (8192, 2), (16384, 1)),
    "ice40": ((256, 16), (512, 8), (1024, 4), (2048, 2)),
}
"""The depths and widths that a block RAM can have. The first is not for two readers."""
_BLOCK_WORTH = {"ecp5": 128, "ice40": 64}
"""What synthesis will spend on other means before it takes a block RAM, in about as many LUTs."""
_HOPELESS = {"ecp5": 120_000, "ice40": 12_000}
"""So far beyond the family's largest chip that a rough count of LUTs will do."""
_SAMPLE = 1000
"""Constants of a baked model that are quick to sketch."""


def classify_cost(inspector: Inspector, plan: Plan, family: str) -> Resources:
    """For "ice40", ``luts`` are logic cells: a LUT, a flip-flop or both."""
    if plan.baked and (guess := _from_a_sample(inspector, plan, family)) and guess.luts > _HOPELESS[family]:
        return guess
    return _mapped(sketch(inspector, plan).tally, family)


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
        cost += _memory(*size, family) * count
    return cost


def _product(a: int, b: int, family: str) -> Resources:
    side = _MULTIPLIER[family]
    if min(a, b) < 2 or (family == "ice40" and a + b < 11):
        return Resources(luts=2 * a * b)
    pieces = ceil((a - 1) / side) * ceil((b - 1) / side)
    return Resources(luts=(pieces - 1) * (a + b) + (a % side == 1) * 2 * b + (b % side == 1) * 2 * a, dsps=pieces)


def _memory(depth: int, width: int, written: bool, ports: int, family: str) -> Resources:
    if ports > 1 and family == "ice40":
        return _memory(depth, width, written, 1, family) * ports
    blocks, banks = min(
        (ceil(depth / rows) * ceil(width / bits), ceil(depth / rows)) for rows, bits in _BLOCKS[family][ports - 1 :]
    )
    rows = ceil(depth / 16)
    if not written:
        worth, other = (
            depth * width / 16,
            Resources(luts=round(width * rows * (1 if family == "ecp5" or rows == 1 else 1.5)), ffs=width),
        )
    elif family == "ecp5":
        worth = rows * ceil(width / 4) * 4
        other = Resources(luts=round(1.5 * worth + width * (rows - 1) * 0.7), ffs=width)
    else:
        worth, other = depth * width, Resources(luts=round(1.8 * depth * width), ffs=(depth + 1) * width)
    if worth <= blocks * _BLOCK_WORTH[family]:
        return other
    return Resources(luts=round(width * (banks - 1) * 0.7), brams=blocks)
