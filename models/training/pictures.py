"""The features of pictures: measured on all cores, and kept on disk for the next time."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np

from ..cell_recipe import CellRecipe
from ..errors import require
from ..progress import track
from ..recipe import Recipe
from ..stage import Integers
from ..vision.measures import Measures
from ..workers import affordable_jobs, from_disk, spread
from .features import Demand, Features
from .picture_cache import Measured, PictureCache

if TYPE_CHECKING:
    from .cell_file import CellFile

SAMPLES_A_BATCH = 2**22
SAMPLES_A_PICTURE = 2**16
"""The time that any picture takes, however small, as a number of samples."""
FEW_BATCHES = 8
"""Up to here, starting worker processes takes longer than the work."""
WORKER_BYTES, BYTES_A_SAMPLE = 100 * 2**20, 16


class PictureFile(Protocol):
    @property
    def fingerprint(self) -> bytes:
        """Changes with anything that could change its pixels."""
        ...

    def pixels(self) -> Any: ...


@runtime_checkable
class PictureFiles(Protocol):
    """Frames that lie on this machine's disk."""

    def file(self, index: int) -> PictureFile:
        """Read, but not yet decoded."""
        ...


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
    source: Measures, frames: Sequence[Any], cache: Path | None = None, jobs: int = -1, cells: "CellFile | None" = None
) -> tuple[Integers, list[str]]:
    """``source.words(frames)``, and a digest of each frame's pixels. ``cells`` gets each frame's cells.

    What is measured in ``PictureFiles`` is kept in the file ``cache``. Other lazy sequences are read by the workers.
    """
    recipe = cells.recipe if cells else None
    if cache and isinstance(frames, PictureFiles):
        pictures = _remembered(source, recipe, frames, cache, jobs)
    else:
        pictures = (picture for _, picture in _afresh(source, recipe, frames, range(len(frames)), jobs))
    words, digests = np.empty((len(frames), source.size), np.int64), []
    for index, picture in enumerate(track(pictures, "Measuring pictures", len(frames))):
        words[index] = picture.words
        digests.append(picture.digest.hex())
        if cells:
            cells.append(picture.shape, picture.cells)
    return words, digests


def _remembered(source: Measures, recipe: CellRecipe | None, files: Any, cache: Path, jobs: int) -> Iterator[Measured]:
    wanted = b"".join(each.digest for each in ([source, recipe.area, *recipe.cells] if recipe else [source]))
    prefix = hashlib.sha256(version("flawgate").encode() + wanted).digest()[:16]
    with closing(PictureCache(cache)) as known:
        indices = track(range(len(files)), "Looking for pictures that were measured before", len(files))
        keys = [prefix + files.file(index).fingerprint for index in indices]
        new = [key not in known for key in keys]
        fresh = _afresh(source, recipe, files, np.flatnonzero(new).tolist(), jobs)
        for index, key in enumerate(keys):
            if new[index] or not (picture := known.get(key)):
                # Kept under the fingerprint of what was measured, for the file may have changed since the look above.
                fingerprint, picture = next(fresh if new[index] else _afresh(source, recipe, files, [index], 1))
                known.put(prefix + fingerprint, picture)
            yield picture
        next(fresh, None)  # joblib warns of a generator that is not run to its end


def _afresh(
    source: Measures, recipe: CellRecipe | None, frames: Any, indices: Sequence[int], jobs: int
) -> Iterator[tuple[bytes, Measured]]:
    """The fingerprint of each one's file, if it has one, and what is measured in it."""
    if not indices:
        return iter(())
    samples = int(np.size(frames[indices[0]])) if len(indices) > 1 else 0
    size = max(1, SAMPLES_A_BATCH // (samples + SAMPLES_A_PICTURE))
    few = len(indices) <= FEW_BATCHES * size
    jobs = 1 if few else affordable_jobs(jobs, WORKER_BYTES + BYTES_A_SAMPLE * samples)

    def call(batch: Sequence[int]) -> Callable[[], Any]:
        own = frames[batch[0] : batch[-1] + 1]
        if isinstance(own, PictureFiles):
            readers = [from_disk(partial(own.file, index - batch[0])) for index in batch]
            return partial(_measure_files, source, recipe, readers, batch)
        return partial(_measure_frames, source, recipe, own, batch)

    return chain.from_iterable(spread((call(indices[at : at + size]) for at in range(0, len(indices), size)), jobs))


def _measure_files(
    source: Measures, recipe: CellRecipe | None, readers: Sequence[Callable[[], PictureFile]], indices: Sequence[int]
) -> list[tuple[bytes, Measured]]:
    files = zip((read() for read in readers), indices, strict=True)
    return [(file.fingerprint, _measured(source, recipe, file.pixels(), index)) for file, index in files]


def _measure_frames(
    source: Measures, recipe: CellRecipe | None, frames: Sequence[Any], indices: Sequence[int]
) -> list[tuple[bytes, Measured]]:
    return [(b"", _measured(source, recipe, frame, index)) for frame, index in zip(frames, indices, strict=True)]


def _measured(source: Measures, recipe: CellRecipe | None, picture: Any, index: int) -> Measured:
    frame = np.ascontiguousarray(picture)
    survey = source.survey(frame, index, keep=frozenset(recipe.cells if recipe else ()))
    cells = [recipe.cut(survey[each]) for each in recipe.cells] if recipe else [[]]
    digest = hashlib.sha256(f"{frame.shape}{frame.dtype}".encode())
    digest.update(frame.data)
    words = np.array(source.features_in(survey), np.int64)
    return Measured(digest.digest()[:16], frame.shape[:2], words, np.array(cells, np.uint8))
