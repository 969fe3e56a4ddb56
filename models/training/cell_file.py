"""The cells of every training picture, kept in a file so that memory does not grow with their number."""

from pathlib import Path

import numpy as np

from ..cell_recipe import CellRecipe
from ..errors import PartError
from ..stage import Integers
from ..vision.map import Plane
from .cell_trees import Bags

CELLS_AT_ONCE = 2**20


class CellFile:
    """For each cell, a byte for each map and one for its mask."""

    def __init__(self, recipe: CellRecipe, path: Path) -> None:
        self.recipe, self._path = recipe, path
        self._shapes: list[tuple[int, ...]] = []
        self._ends = [0]

    @property
    def counts(self) -> Integers:
        return np.diff(self._ends)

    def append(self, shape: tuple[int, ...], values: Plane) -> None:
        """The next picture's height and width, and its (maps, cells) values."""
        with self._path.open("ab") as file:
            file.write(values.tobytes() + bytes(values.shape[1]))
        self._shapes.append(shape)
        self._ends.append(self._ends[-1] + values.shape[1])

    def mark(self, part: int, mask: Plane) -> None:
        """``mask`` is true on the picture's flawed pixels."""
        if mask.shape != self._shapes[part]:
            own, wanted = ("{1} × {0}".format(*shape) for shape in (mask.shape, self._shapes[part]))
            raise PartError(part, f"the picture is {wanted}, and its mask is {own}")
        side = 2 ** self.recipe.cells[0].halvings
        padded = np.pad(mask, [(0, -length % side) for length in mask.shape])
        cover = padded.reshape(len(padded) // side, side, -1, side).mean(axis=(1, 3))
        cover = self.recipe.cut(np.ceil(255 * cover).astype(np.uint8))
        with self._path.open("r+b") as file:
            file.seek(self._place(part + 1) - len(cover))
            file.write(cover.tobytes())

    def read(self, parts: Integers) -> Bags:
        with self._path.open("rb") as file:
            blocks = []
            for part in parts.tolist():
                file.seek(self._place(part))
                block = np.frombuffer(file.read(self._place(part + 1) - self._place(part)), np.uint8)
                blocks.append(block.reshape(len(self.recipe.cells) + 1, -1))
        rows = np.hstack(blocks)
        return Bags(rows[:-1], rows[-1], self.counts[parts])

    def batches(self, parts: Integers) -> list[Integers]:
        """``parts`` in sets that can be read at once."""
        starts = np.flatnonzero(np.diff(np.cumsum(self.counts[parts]) // CELLS_AT_ONCE)) + 1
        return [batch for batch in np.split(parts, starts) if len(batch)]

    def _place(self, part: int) -> int:
        return self._ends[part] * (len(self.recipe.cells) + 1)
