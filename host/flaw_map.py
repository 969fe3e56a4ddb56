"""Where the flaw is, from the scores that a model gives the cells of a frame."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from ..models.atomic import write_atomically
from ..models.cell_recipe import STEPS, cell_score
from ..models.inspector import Inspector, Result
from ..models.progress import track
from ..models.vision.cells import CellScore
from ..models.vision.measure import Measure
from ..models.vision.measures import Measures
from .data.dataset import Dataset

_HOT = 255, 40, 0
_RING = 0, 230, 255


@dataclass(frozen=True)
class FlawMap:
    scores: NDArray[np.float64]
    """For each cell, the logarithm of its odds of being flawed; -inf outside the inspected area."""
    cell: int
    """Pixels along a cell's side."""
    picture: NDArray[np.uint8]

    @property
    def position(self) -> tuple[int, int] | None:
        """x and y of the likeliest flaw, drawn towards its likelier neighbours. None if no cell looks flawed."""
        if self.scores.max() <= 0:
            return None
        places = np.indices(self.scores.shape).reshape(2, -1)
        near = np.abs(places - places[:, [self.scores.argmax()]]).max(axis=0) <= 1
        centre = np.average(places[:, near], axis=1, weights=np.exp(self.scores.ravel()[near] - self.scores.max()))
        y, x = np.minimum((centre + 0.5) * self.cell, np.array(self.picture.shape[:2]) - 1).astype(int).tolist()
        return x, y

    def overlay(self, ring: bool = True) -> NDArray[np.uint8]:
        """The frame in RGB: red where cells look flawed, with a ring around the position."""
        height, width = self.picture.shape[:2]
        heat = Image.fromarray(np.clip(self.scores * 50, 0, 150).astype(np.uint8))
        heat = heat.resize((heat.width * self.cell, heat.height * self.cell), Image.Resampling.BILINEAR)
        shown = Image.fromarray(self.picture).convert("RGB")
        shown.paste(_HOT, mask=heat.crop((0, 0, width, height)))
        if ring and (position := self.position):
            (x, y), radius = position, max(self.cell, width // 40)
            ImageDraw.Draw(shown).ellipse((x - radius, y - radius, x + radius, y + radius), None, _RING, radius // 8)
        return np.asarray(shown)

    def png(self, ring: bool = True) -> bytes:
        packed = io.BytesIO()
        Image.fromarray(self.overlay(ring)).save(packed, "PNG")
        return packed.getvalue()


class FlawFinder:
    """Computes the very scores that the board does, which sends only their measures."""

    def __init__(self, measure: Measure, score: CellScore) -> None:
        self._source, self._score = Measures((measure,)), score
        self._zone = measure.zone.halved(measure.source.halvings)
        self._cell = 2**measure.source.halvings

    @staticmethod
    def of(inspector: Inspector) -> "FlawFinder | None":
        """None for a model that scores no cells."""
        measures = inspector.source.tallied if isinstance(inspector.source, Measures) else ()
        return next((FlawFinder(each, score) for each in measures if (score := cell_score(each))), None)

    def map(self, frame: Any) -> FlawMap:
        plane = self._source.survey(frame, keep=[self._score])[self._score]
        scores = np.full(plane.shape, -np.inf)
        for inside, values in zip(self._zone.cut(scores), self._zone.cut(plane), strict=True):
            inside[:] = values / STEPS
        return FlawMap(scores, self._cell, (np.squeeze(frame) >> (self._source.camera.bits - 8)).astype(np.uint8))


def locate_flaws(
    inspector: Inspector, data: Dataset, results: Sequence[Result], folder: Path | None = None
) -> list[tuple[int, int] | None]:
    """The position in each part that does not pass; empty if the model scores no cells. ``folder`` gets every map."""
    if not (finder := FlawFinder.of(inspector)):
        return []
    positions: list[tuple[int, int] | None] = [None] * len(results)
    wanted = [place for place, result in enumerate(results) if folder or result.label != inspector.good]
    for place in track(wanted, "Locating flaws", len(wanted)):
        found, flawed = finder.map(data.parts[place]), results[place].label != inspector.good
        positions[place] = found.position if flawed else None
        if folder:
            # The number keeps pictures of one name apart, and a listed name from leading out of the folder.
            name = f"{place + 1:0{len(str(len(results)))}}-{data.parts.paths[place].stem[:50]}.png"
            write_atomically(folder / name, found.png(ring=flawed))
    return positions
