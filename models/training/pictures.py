"""The features of pictures: measured on all cores, and kept on disk for the next time."""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from ..atomic import write_atomically
from ..errors import FlawgateError, require
from ..progress import task
from ..recipe import Recipe
from ..stage import Integers
from ..vision.measures import Measures
from .features import Demand, Features

PIXELS_A_BATCH = 2**21
MOST_BATCHES = 100
REMEMBERED = 2**24
"""Words that the cache keeps for one recipe, beyond those of the pictures at hand."""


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


def measure(
    source: Measures, frames: Sequence[Any], cache: Path | None = None, jobs: int = -1
) -> tuple[Integers, list[str]]:
    """``source.words(frames)``, and a digest of each frame's pixels, under which the ``cache`` folder keeps its words.

    ``frames`` is only sliced here, so a lazy sequence is read by the workers.
    """
    file = cache and cache / f"{version('flawgate')}-{source.digest.hex()[:32]}.npz"
    known = _read(file) if file else {}
    seen, keys = frozenset(known), []
    size = max(PIXELS_A_BATCH // np.size(frames[0]), len(frames) // MOST_BATCHES, 1)
    work = (delayed(_measure)(source, frames[at : at + size], at, seen) for at in range(0, len(frames), size))
    with task("Measuring pictures", len(frames)) as advance:
        batches: Any = Parallel(jobs if len(frames) > 8 * size else 1, return_as="generator")(work)
        for batch, measured in batches:
            keys += batch
            known |= measured
            advance(len(batch))
    if file and len(known) > len(seen):
        _write(file, {key: known[key] for key in [*list(known)[-(REMEMBERED // source.size) :], *keys]})
    return np.array([known[key] for key in keys], np.int64), keys


def _measure(
    source: Measures, frames: Sequence[Any], start: int, seen: frozenset[str]
) -> tuple[list[str], dict[str, Integers]]:
    keys, measured = [], {}
    for index, picture in enumerate(frames, start):
        frame = np.ascontiguousarray(picture)
        keys.append(hashlib.sha256(f"{frame.shape}{frame.dtype}".encode() + frame.tobytes()).hexdigest()[:32])
        if keys[-1] not in seen:
            measured[keys[-1]] = np.array(source.of(frame, index), np.int64)
    return keys, measured


def _read(file: Path) -> dict[str, Integers]:
    with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error), np.load(file) as stored:
        return dict(zip(stored["keys"].tolist(), stored["words"], strict=True))
    return {}


def _write(file: Path, known: dict[str, Integers]) -> None:
    packed = io.BytesIO()
    np.savez(packed, keys=np.array(list(known)), words=np.array(list(known.values())))
    with suppress(FlawgateError):  # a cache that cannot be written only costs time
        write_atomically(file, packed.getvalue())
