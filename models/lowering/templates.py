"""Nearest template: the MAC array's distances, behind a guard on the range of its words."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..classify.kernels import Templates
from ..stage import Integers
from .affine import range_guards, sample_window
from .feature import Feature, Floats
from .form import Form, Lowered, Rule, Widths
from .grid import Grid


@dataclass(frozen=True, kw_only=True)
class Nearest(Form):
    """Sum k is the least squared distance to a vector of class k."""

    vectors: Floats
    classes: Integers

    def widths(self, features: list[Feature], names: tuple[str, ...]) -> Widths:
        def window(feature: Feature, stored: Floats) -> tuple[float, float]:
            if feature.table is not None:
                values = np.concatenate([feature.table, stored, [feature.blank]])
                return np.nanmin(values), np.nanmax(values)
            low, high = sample_window(feature, stored)
            ends = feature.of(np.array(feature.type_range or feature.present, float))
            return min(low, ends.min()), max(high, ends.max())

        windows = np.array([window(*pair) for pair in zip(features, self.vectors.T, strict=True)])

        def build(code_bits: int) -> Lowered:
            # A power of two keeps whole numbers on the grid, and with them their exact ties.
            step = 2.0 ** (np.ceil(np.log2(np.diff(windows).max() or 1.0)) - code_bits)
            grid = Grid.over(features, windows, step, names)
            codes, placed = grid.place(self.vectors)
            machine = Templates(grid.codes, codes, self.classes)
            slip = grid.error + np.linalg.norm(placed - self.vectors, axis=1).max()
            bound = float(slip * (2 * step * machine.farthest**0.5 + slip))
            return Lowered(machine, self.rule, step**-2, lambda: bound, range_guards(grid.row, grid.axes))

        return Widths(build, {"code_bits": range(8, 29)})


def nearest_template(estimator: Any) -> Nearest:
    return Nearest(
        vectors=estimator.templates_,
        classes=estimator.template_classes_,
        rule=Rule("argmin", tuple(estimator.classes_), estimator.max_distance),
        sums=estimator.class_distances,
    )
