"""The features of pictures: measured on all cores, and kept on disk for the next time."""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed

from ..atomic import write_atomically
from ..cell_recipe import CellRecipe
from ..errors import FlawgateError, require
from ..progress import task
from ..recipe import Recipe
from ..stage import Integers
from ..vision.map import Plane
from ..vision.measures import Measures
from .cell_file import CellFile
from .features import Demand, Features

PIXELS_A_BATCH = 2**21
MOST_BATCHES = 100
REMEMBERED = 2**27
"""Bytes that the cache keeps for one recipe."""


def recipe_features(recipe: Recipe, frame_size: tuple[int, int]) -> Features:
    places = {name: place for place, name in enumerate(recipe.source.names)}
    strangers = sorted({name for link in recipe.linked for name in link} - set(places))
    require(not strangers, f"the recipe links measures that it lacks: {', '.join(strangers)}")
    return Features(
        recipe.source,
        candidates=tuple(sorted({places[measure.name] for measure in recipe.measures or recipe.guarded})),
        guarded=tuple(places[measure.name] for measure in recipe.guarded),
        linked=tuple(tuple(places[name] for name in link) for link in recipe.linked),
        demands=tuple(
            Demand.on_measure(recipe.source, places[each.feature.name], each.low, each.high, each.reason)
            for each in recipe.all_conditions
        ),
        frame_size=frame_size,
    )


class Measured(NamedTuple):
    """One picture."""

    words: Integers
    shape: tuple[int, ...]
    cells: Plane
    """(maps, cells), and empty if the recipe has none."""


def measure(
    source: Measures, frames: Sequence[Any], cache: Path | None = None, jobs: int = -1, cells: CellFile | None = None
) -> tuple[Integers, list[str]]:
    """``source.words(frames)``, and a digest of each frame's pixels, under which the ``cache`` folder keeps its words.

    ``frames`` is only sliced here, so a lazy sequence is read by the workers. ``cells`` gets each frame's cells.
    """
    recipe = cells.recipe if cells else None
    wanted = b"".join(each.digest for each in ([source, recipe.area, *recipe.cells] if recipe else [source]))
    file = cache and cache / f"{version('flawgate')}-{hashlib.sha256(wanted).hexdigest()[:32]}.npz"
    known = _read(file) if file else {}
    seen, keys, words, kept, room = frozenset(known), [], [], {}, REMEMBERED
    size = max(PIXELS_A_BATCH // np.size(frames[0]), len(frames) // MOST_BATCHES, 1)
    work = (delayed(_measure)(source, recipe, frames[at : at + size], at, seen) for at in range(0, len(frames), size))
    with task("Measuring pictures", len(frames)) as advance:
        batches: Any = Parallel(jobs if len(frames) > 8 * size else 1, return_as="generator")(work)
        for key, fresh in chain.from_iterable(batches):
            picture = fresh or known[key]
            keys.append(key)
            words.append(picture.words)
            if cells:
                cells.append(picture.shape, picture.cells)
            if (room := room - picture.words.nbytes - picture.cells.nbytes) >= 0:
                kept[key] = picture
            advance(1)
    if file and not seen.issuperset(kept):
        for key, picture in known.items():
            if key not in kept and (room := room - picture.words.nbytes - picture.cells.nbytes) >= 0:
                kept[key] = picture
        _write(file, kept)
    return np.array(words, np.int64), keys


def _measure(
    source: Measures, recipe: CellRecipe | None, frames: Sequence[Any], start: int, seen: frozenset[str]
) -> list[tuple[str, Measured | None]]:
    def measured(frame: Plane, index: int) -> Measured:
        survey = source.survey(frame, index, keep=frozenset(recipe.cells if recipe else ()))
        cells = [recipe.cut(survey[each]) for each in recipe.cells] if recipe else [[]]
        return Measured(np.array(source.features_in(survey), np.int64), frame.shape[:2], np.array(cells, np.uint8))

    found = []
    for index, picture in enumerate(frames, start):
        frame = np.ascontiguousarray(picture)
        key = hashlib.sha256(f"{frame.shape}{frame.dtype}".encode() + frame.tobytes()).hexdigest()[:32]
        found.append((key, None if key in seen else measured(frame, index)))
    return found


def _read(file: Path) -> dict[str, Measured]:
    with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error), np.load(file) as stored:
        cells = np.hsplit(stored["cells"], stored["ends"][:-1])
        pictures = map(Measured, stored["words"], map(tuple, stored["shapes"].tolist()), cells)
        return dict(zip(stored["keys"].tolist(), pictures, strict=True))
    return {}


def _write(file: Path, known: dict[str, Measured]) -> None:
    packed, (words, shapes, cells) = io.BytesIO(), zip(*known.values(), strict=True)
    ends = np.cumsum([each.shape[1] for each in cells])
    np.savez(packed, keys=list(known), words=words, shapes=shapes, cells=np.hstack(cells), ends=ends)
    with suppress(FlawgateError):  # a cache that cannot be written only costs time
        write_atomically(file, packed.getvalue())
