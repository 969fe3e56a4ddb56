"""Σ (x − s)² with no DSP, for the lanes of a folded machine beyond those that multiply."""

from typing import Any

import numpy as np
from amaranth.hdl import Const

from ..pipeline import Timed
from ..squaring import NARROWEST, square_parts
from .arithmetic import subtract, total
from .circuit import Circuit, span_of
from .tables import looked_up


def tabled_squares(c: Circuit, x: list[Timed], s: list[Timed]) -> Timed:
    """A block RAM for two features. A negative difference wraps around to the end of the table."""
    most = 2 ** span_of(x)[1].bit_length() - 1
    differences = [c.step(lambda a, b: a - b, pair, 0, 2 * most + 1) for pair in zip(x, s, strict=True)]
    return total(c, looked_up(c, differences, np.r_[: most + 1, 0, -most:0] ** 2))


def soft_squares(c: Circuit, x: list[Timed], s: list[Timed]) -> Timed:
    """About 100 LUTs for a feature of 8 bits."""
    width = max(NARROWEST, span_of([*x, *s])[1].bit_length())

    def magnitude(d: Any) -> Any:
        d = (d | Const(0, width + 1).as_signed())[: width + 1]
        return (d[:-1] ^ d[-1].replicate(width)) + d[-1]

    sizes = [c.step(magnitude, [subtract(c, *pair)], 0, 2**width - 1, 2 * width + 2) for pair in zip(x, s, strict=True)]
    terms = [
        (part.weight, total(c, [c.step(part.of, [size], 0, part.top, part.luts) for size in sizes]))
        for part in square_parts(width)
    ]
    return c.weighted_sum(terms)
