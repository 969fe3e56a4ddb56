"""Training from a user's files, for a board."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from ..boards import find_board, least_cost
from ..models.cell_recipe import CellRecipe
from ..models.classify.row import Row
from ..models.errors import FlawgateError, require
from ..models.ignoring import ignoring
from ..models.inspector import Inspector, Label
from ..models.recipe import Recipe, find_recipe
from ..models.scoring import Limits
from ..models.stage import Integers
from ..models.training import procedure
from ..models.training.cell_file import CellFile
from ..models.training.demands import demanding
from ..models.training.examples import Examples, class_names, joined
from ..models.training.options import Options, Room
from ..models.training.pictures import measure, recipe_features
from ..models.training.reloading import check_like, features_like, options_like
from ..models.training.tables import copies_among, row_words, table_features
from ..models.vision.measures import Measures
from ..models.vision.zone import WHOLE, Zone
from ..models.workers import dismiss_workers
from .data.dataset import Dataset
from .data.pictures import read_picture
from .data.read import read_data

Roi = tuple[int, int, int, int]
"""Left, top, width and height, in pixels."""


def train(
    data: Dataset | str | os.PathLike[str],
    *,
    board: str | None = None,
    good: Any = None,
    far: float | None = None,
    ndr: float | None = None,
    recipe: Recipe | str | os.PathLike[str] | None = None,
    bits: int | None = None,
    roi: Roi | None = None,
    ignore: str | os.PathLike[str] | None = None,
    guards: Sequence[str] = (),
    links: Sequence[str] = (),
    like: Inspector | None = None,
    **options: Any,
) -> Inspector:
    """An inspector that fits ``board``, with its out-of-fold figures in ``record["scores"]``.

    ``far`` and ``ndr`` are fractions, by default 0.01 and 0.2. ``bits`` is the depth of the pictures, or for a table
    that of the codes. With ``like`` the result loads into that model's circuit, and its settings are the defaults.
    ``ignore`` is a picture that is white where the frames are not to be inspected.
    ``options`` are the fields of ``models.training.options.Options``, such as ``method``, ``folds`` and ``seed``.
    """
    dataset = data if isinstance(data, Dataset) else read_data(data, model=like)
    options = {name: value for name, value in options.items() if value is not None}
    limits = {name: limit for name, limit in (("far", far), ("ndr", ndr)) if limit is not None}
    if dataset.labels is None:
        raise FlawgateError(f"{dataset.path}: the parts have no labels to learn from")
    wanted: Any = like.good if like and good is None else good
    labels, good = dataset.labels.tolist(), dataset.good_label(wanted)
    with _naming(dataset):
        classes = class_names(labels, good)  # wrong labels are refused before any picture is measured
    if like:
        check_like(
            like,
            classes,
            options,
            {"recipe": recipe, "bits": bits, "roi": roi, "ignore": ignore, "guard": guards, "link": links},
        )
        options, limits, roi = options | options_like(like), like.record["limits"] | limits, like.record.get("roi")
        features = features_like(like)
    elif dataset.takes_frames:
        recipe = _recipe(dataset, recipe, bits, roi)
        recipe = recipe if ignore is None else _ignoring(recipe, dataset, ignore)
        options, features = {**recipe.advice, **options}, recipe_features(recipe, dataset.frame_size)
    else:
        unset = recipe is None and roi is None and ignore is None
        require(unset, f"{dataset.path}: is a table, and --recipe, --roi and --ignore are for pictures")
        options, features = {"code_bits": bits} | options, table_features(dataset.parts)
    features = demanding(features.linking(links), guards)
    asked, target = Options(limits=Limits(**limits), **options), find_board(board, like)

    room = Room(target.name, target.budget, partial(least_cost, board=target, quick=True))
    with TemporaryDirectory(prefix="flawgate-") as folder:
        cells = CellFile(recipe, Path(folder, "cells")) if isinstance(recipe, CellRecipe) else None
        with dataset.naming_parts():
            words, copies = _words(features.source, dataset, asked.jobs, cells)
        if dataset.takes_frames:
            _refuse_contradictions(dataset, labels, copies)
        examples = Examples.of(words, labels, joined(dataset.groups, copies), good)
        with _naming(dataset):
            inspector = procedure.train(features, examples, asked, room, like, cells)
    dismiss_workers()
    return inspector.but(record={**inspector.record, "roi": list(roi)}) if roi else inspector


@contextmanager
def _naming(dataset: Dataset) -> Iterator[None]:
    try:
        yield
    except FlawgateError as error:
        raise FlawgateError(f"{dataset.path}: {error}") from None


def _refuse_contradictions(dataset: Dataset, labels: Sequence[Label], copies: Sequence[str]) -> None:
    """A flawed picture that is also filed as good would widen the good parts' envelope around the flaw."""
    firsts: dict[str, int] = {}
    for index, copy in enumerate(copies):
        first = firsts.setdefault(copy, index)
        if labels[first] != labels[index]:
            both = " and ".join(f'{dataset.place(each)} ("{labels[each]}")' for each in (first, index))
            raise FlawgateError(f"{both} are the same picture with different labels: remove one")


def _words(source: Row | Measures, dataset: Dataset, jobs: int, cells: CellFile | None) -> tuple[Integers, Any]:
    """The features of the parts, and a value that copies of one part share."""
    if not isinstance(source, Measures):
        words = row_words(source, dataset.parts)
        return words, copies_among(words)
    measured = measure(source, dataset.parts, user_cache_path("flawgate") / "measures.sqlite", jobs, cells)
    for part, path in enumerate(() if dataset.masks is None else dataset.masks):
        if cells and path:
            cells.mark(part, _read_mask(path))
    return measured


def _read_mask(path: str | os.PathLike[str]) -> NDArray[np.bool_]:
    """Its brighter pixels, so that 0 and 1 serve as well as 0 and 255, and a JPEG's ripples do not count."""
    levels = np.atleast_3d(read_picture(path)).max(axis=2)
    return levels > levels.max() // 2


def _ignoring(recipe: Recipe, dataset: Dataset, path: str | os.PathLike[str]) -> Recipe:
    mask = _read_mask(path)
    own, wanted = ("{} × {}".format(*size) for size in (mask.shape[::-1], dataset.frame_size))
    require(own == wanted, f"{path}: the mask is {own}, and the pictures are {wanted}")
    require(mask.any() and not mask.all(), f"{path}: a mask needs white where to ignore, and black where to inspect")
    return ignoring(recipe, mask)


def _recipe(dataset: Dataset, recipe: Any, bits: int | None, roi: Roi | None) -> Recipe:
    area, (frame_width, frame_height) = WHOLE, dataset.frame_size
    if roi:
        left, top, width, height = roi
        inside = 0 <= left < left + width <= frame_width and 0 <= top < top + height <= frame_height
        require(inside, f"--roi {','.join(map(str, roi))} is no area of pictures of {frame_width} × {frame_height}")
        require(not isinstance(recipe, Recipe), "a Recipe has its zones already: give its maker the area instead")
        area = Zone(left, top, left + width, top + height)
    if not isinstance(recipe, Recipe):
        recipe = find_recipe(os.fspath(recipe or "default"), dataset.camera(bits), area)
    if roi:
        least = recipe.source.camera.smallest
        require(min(roi[2:]) >= least, f"--roi is {roi[2]} × {roi[3]}, and the recipe needs {least} × {least}")
    return recipe
