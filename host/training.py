"""Training from a user's files, for a board."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from platformdirs import user_cache_path

from ..boards import find_board, least_cost
from ..models.classify.row import Row
from ..models.errors import FlawgateError, require
from ..models.inspector import Inspector, Label
from ..models.recipe import Recipe, find_recipe
from ..models.scoring import Limits
from ..models.stage import Integers
from ..models.training import procedure
from ..models.training.demands import demanding
from ..models.training.examples import Examples, class_names, joined
from ..models.training.options import Options, Room
from ..models.training.pictures import measure, recipe_features
from ..models.training.reloading import check_like, features_like, options_like
from ..models.training.tables import copies_among, row_words, table_features
from ..models.vision.measures import Measures
from ..models.vision.zone import WHOLE, Zone
from .data.dataset import Dataset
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
    guards: Sequence[str] = (),
    links: Sequence[str] = (),
    like: Inspector | None = None,
    **options: Any,
) -> Inspector:
    """An inspector that fits ``board``, with its out-of-fold figures in ``record["scores"]``.

    ``far`` and ``ndr`` are fractions, by default 0.01 and 0.2. ``bits`` is the depth of the pictures, or for a table
    that of the codes. With ``like`` the result loads into that model's circuit, and its settings are the defaults.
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
        check_like(like, classes, options, {"recipe": recipe, "bits": bits, "roi": roi, "guard": guards, "link": links})
        options, limits, roi = options | options_like(like), like.record["limits"] | limits, like.record.get("roi")
        features = features_like(like)
    elif dataset.takes_frames:
        recipe = _recipe(dataset, recipe, bits, roi)
        options, features = {**recipe.advice, **options}, recipe_features(recipe, dataset.frame_size)
    else:
        require(recipe is None and roi is None, f"{dataset.path}: is a table, and --recipe and --roi are for pictures")
        options, features = {"code_bits": bits} | options, table_features(dataset.parts)
    features = demanding(features.linking(links), guards)
    asked, target = Options(limits=Limits(**limits), **options), find_board(board, like)

    with dataset.naming_parts():
        words, copies = _words(features.source, dataset.parts, asked.jobs)
    if dataset.takes_frames:
        _refuse_contradictions(dataset, labels, copies)
    examples = Examples.of(words, labels, joined(dataset.groups, copies), good)
    room = Room(target.name, target.budget, partial(least_cost, board=target, quick=True))
    with _naming(dataset):
        inspector = procedure.train(features, examples, asked, room, like)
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


def _words(source: Row | Measures, parts: Any, jobs: int) -> tuple[Integers, Any]:
    """The features of these parts, and a value that copies of one part share."""
    if isinstance(source, Measures):
        return measure(source, parts, user_cache_path("flawgate") / "measures", jobs)
    words = row_words(source, parts)
    return words, copies_among(words)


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
