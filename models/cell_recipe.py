"""Recipes with a learned first stage, and the features that its scores give."""

from dataclasses import dataclass

import numpy as np

from .errors import require
from .recipe import Recipe
from .stage import Node, in_order
from .vision.arithmetic import Blend
from .vision.cells import CellScore
from .vision.lookup import Lookup
from .vision.map import Map, Plane
from .vision.measure import Measure
from .vision.zone import WHOLE, Zone

STEPS = 64
"""Steps of a cell's score in which its odds of being flawed grow by the factor e."""
_REACH, _DROPPED = 6, 2


@dataclass(frozen=True)
class CellRecipe(Recipe):
    """Training also learns a score for each pixel of the ``cells`` maps in ``area``, and may select its measures."""

    cells: tuple[Map, ...] = ()
    area: Zone = WHOLE

    def __post_init__(self) -> None:
        require(len({each.halvings for each in self.cells}) == 1, "a recipe's cells are maps of one size")
        narrow = all(0 <= each.span[0] < each.span[1] < 256 for each in self.cells)
        require(narrow, "a recipe's cells are maps within 0 to 255")
        require(set(self.cells) <= set(self.source.maps), "a recipe needs a measure of each map among its cells")
        require(not self.area.ring, "a recipe's cells lie in a rectangle")

    def cut(self, plane: Plane) -> Plane:
        """The cells of a map that lie in the area, row by row."""
        pieces = self.area.halved(self.cells[0].halvings).cut(plane)
        return pieces[0].ravel() if pieces else plane.ravel()[:0]


def pooled(score: CellScore, area: Zone) -> tuple[Measure, ...]:
    """The features of a part that come from the scores of its cells."""
    top = (2 * _REACH * STEPS >> _DROPPED) - 1
    heat = Blend((score,), (1,), offset=_REACH * STEPS, shift=_DROPPED, floor=0, ceiling=top)
    levels = np.arange(heat.span[1] + 1)
    odds = Lookup(heat, np.rint((2**16 - 1) * np.exp((levels - top) * 2**_DROPPED / STEPS)).astype(np.int64))
    return (
        Measure("cells.odds.mean", odds, "mean", area, root=True),
        *(Measure(f"cells.score.{name}", heat, name, area) for name in ("maximum", "mean", "deviation")),
    )


def cell_score(feature: Node) -> CellScore | None:
    """The learned stage that a feature is made from, if any."""
    return next((stage for stage in in_order([feature]) if isinstance(stage, CellScore)), None)
