"""What synthesis makes of a memory: block RAM, or LUTs if that is cheaper."""

from math import ceil

from ..models.budget import Resources

_BLOCKS = {
    "ecp5": ((512, 36), (1024, 18), (2048, 9), (4096, 4), (8192, 2), (16384, 1)),
    "ice40": ((256, 16), (512, 8), (1024, 4), (2048, 2)),
}
"""The depths and widths that a block RAM can have. The first is not for two readers."""
_BLOCK_WORTH = {"ecp5": 128, "ice40": 64}
"""What synthesis will spend on other means before it takes a block RAM, in about as many LUTs."""


def memory_cost(depth: int, width: int, written: bool, ports: int, family: str) -> Resources:
    """``ports`` are those that read."""
    if ports > 1 and family == "ice40":
        return memory_cost(depth, width, written, 1, family) * ports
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
