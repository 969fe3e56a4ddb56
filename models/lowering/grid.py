"""Codes for a model that measures distances: unsigned, and with one step for all features."""

from dataclasses import dataclass
from math import ceil, floor, log2

import numpy as np

from ..classify.coding import Coding
from ..classify.row import IntegerColumn, Row
from ..errors import require
from ..stage import Integers, Vector
from .affine import Axis, axis
from .feature import Feature, Floats

MOST_BITS = 30


@dataclass(frozen=True)
class Grid:
    """Feature k is ``origin[k] + step × code``. ``error`` bounds the distance from a row to where its codes put it."""

    codes: Vector
    row: Row
    axes: list[Axis]
    origin: Floats
    step: float
    error: float

    @classmethod
    def over(cls, features: list[Feature], windows: Floats, step: float, names: tuple[str, ...]) -> "Grid":
        """The host codes the float columns. Integer columns enter as they are, and the core codes them."""
        axes = [
            axis(each, tuple(window), step, exact_step=True) for each, window in zip(features, windows, strict=True)
        ]
        row = Row(names, tuple(each.column for each in axes))
        constants, origin, error, tops = [], [], [], []
        for each, window, low, high in zip(axes, windows, *(ends.tolist() for ends in row.bounds), strict=True):
            gain, shift = 1, 0
            if isinstance(each.column, IntegerColumn):
                first, last = (window - each.origin) / each.step
                low, high = min(high, max(low, floor(first) - 1)), max(low, min(high, ceil(last) + 1))
                shift = (high - low).bit_length() + 1
                gain = round(each.step / step * 2**shift)
            top = (high - low) * gain >> shift
            require(top < 2**MOST_BITS, f'column "{each.column.name}" would need more than {MOST_BITS} bits: scale it')
            drift = abs(gain * step / 2**shift - each.step) * (high - low)
            floors = gain % 2**shift != 0  # and so loses half a code, give or take half
            constants.append((low, gain, shift))
            origin.append(each.origin + low * each.step + floors * step / 2)
            error.append(each.error + drift + floors * step / 2)
            tops.append(top)
        codes: Vector = row
        if set(constants) != {(0, 1, 0)}:
            codes = Coding(row, np.arange(len(axes)), *np.array(constants).T, bits=max(1, ceil(log2(max(tops) + 1))))
        return cls(codes, row, axes, np.array(origin), step, float(np.linalg.norm(error)))

    def place(self, vectors: Floats) -> tuple[Integers, Floats]:
        """The codes nearest to ``vectors``, and the points that those stand for."""
        codes = np.clip(np.rint((vectors - self.origin) / self.step), *self.codes.bounds)
        return codes.astype(np.int64), self.origin + codes * self.step
