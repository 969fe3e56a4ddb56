"""Squares from look-up tables and adders. Synthesis would give a DSP to any product, however small."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from amaranth.hdl import Cat, Const

_LOW = 4
NARROWEST, WIDEST = _LOW + 1, 9


class Part(NamedTuple):
    weight: int
    of: Callable[[Any], Any]
    top: int
    luts: float


def square_parts(width: int) -> list[Part]:
    """Terms whose weighted sum is the square of an unsigned value, of ``NARROWEST`` to ``WIDEST`` bits.

    That of 16 h + l is h² and l² side by side, plus 32 h l, which takes l two bits at a time.
    """
    high_bits = width - _LOW
    top = 2**high_bits - 1

    def ends(x: Any) -> Any:
        return Cat(_listed(part, np.square, 2 * len(part)) for part in (x[:_LOW], x[_LOW:]))

    def cross(place: int) -> Callable[[Any], Any]:
        return lambda x: _listed(Cat(x[place : place + 2], x[_LOW:]), lambda key: (key & 3) * (key >> 2), high_bits + 2)

    crosses = [Part(32 << place, cross(place), 3 * top, 2 * width) for place in (0, 2)]
    return [Part(1, ends, (top**2 << 8) + 15**2, 2 * width - 3), *crosses]


def _listed(key: Any, function: Callable[[Any], Any], width: int) -> Any:
    values = function(np.arange(2 ** len(key))).tolist()
    truths = (sum((value >> bit & 1) << case for case, value in enumerate(values)) for bit in range(width))
    return Cat(Const(truth, len(values)).bit_select(key, 1) for truth in truths)
