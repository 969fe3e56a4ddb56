"""What a classifier costs on a chip: the tally of its sketch, mapped as synthesis would map it."""

from math import ceil

from ..gateware.classify.design import sketch
from ..gateware.plan import Plan
from ..models.budget import Resources
from ..models.inspector import Inspector

_MULTIPLIER = {"ecp5": 18, "ice40": 16}
_BLOCKS = {
    "ecp5": ((512, 36), (1024, 18), (2048, 9), (4096, 4), (8192, 2), (16384, 1)),
    "ice40": ((256, 16), (512, 8), (1024, 4), (2048, 2)),
}
"""The depths and widths that a block RAM can have."""
_BLOCK_WORTH = {"ecp5": 128, "ice40": 64}
"""What synthesis will spend on other means before it takes a block RAM, in about as many LUTs."""


def classify_cost(inspector: Inspector, plan: Plan, family: str) -> Resources:
    """For "ice40", ``luts`` are logic cells: a LUT, a flip-flop or both."""
    tally = sketch(inspector, plan).tally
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


def _memory(depth: int, width: int, written: bool, family: str) -> Resources:
    blocks, banks = min((ceil(depth / rows) * ceil(width / bits), ceil(depth / rows)) for rows, bits in _BLOCKS[family])
    rows = ceil(depth / 16)
    if not written:
        worth, other = (
            depth * width / 16,
            Resources(luts=round(width * rows * (1 if family == "ecp5" else 1.7)), ffs=width),
        )
    elif family == "ecp5":
        worth = rows * ceil(width / 4) * 4
        other = Resources(luts=round(1.5 * worth + width * (rows - 1) * 0.7), ffs=width)
    else:
        worth, other = depth * width, Resources(luts=round(1.8 * depth * width), ffs=(depth + 1) * width)
    if worth <= blocks * _BLOCK_WORTH[family]:
        return other
    return Resources(luts=round(width * (banks - 1) * 0.7), brams=blocks)
