"""Training from a user's files, for a board."""

import os
from collections.abc import Iterable
from functools import partial
from typing import Any

from platformdirs import user_cache_path

from ..boards import find_board, least_cost
from ..models.errors import require
from ..models.inspector import Inspector, Label
from ..models.recipe import Recipe, find_recipe
from ..models.scoring import Limits
from ..models.training import procedure
from ..models.training.demands import demanding
from ..models.training.examples import Examples, class_names, joined
from ..models.training.features import Features
from ..models.training.options import Options, Room
from ..models.training.pictures import measure, recipe_features
from ..models.training.tables import copies_among, table_features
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
    far: float = 0.01,
    ndr: float = 0.2,
    recipe: Recipe | str | os.PathLike[str] | None = None,
    bits: int | None = None,
    roi: Roi | None = None,
    guards: Iterable[str] = (),
    links: Iterable[str] = (),
    **options: Any,
) -> Inspector:
    """An inspector that fits ``board``, with its out-of-fold figures in ``record["scores"]``.

    ``far`` and ``ndr`` are fractions. ``bits`` is the depth of the pictures, or for a table that of the codes.
    ``options`` are the fields of ``models.training.options.Options``, such as ``method``, ``folds`` and ``seed``.
    """
    dataset = data if isinstance(data, Dataset) else read_data(data)
    if not dataset.takes_frames:
        require(recipe is None and roi is None, f"{dataset.path}: is a table, and --recipe and --roi are for pictures")
        options["code_bits"] = options.get("code_bits") or bits
    asked, target = Options(limits=Limits(far, ndr), **options), find_board(board)
    require(dataset.labels is not None, f"{dataset.path}: the parts have no labels to learn from")
    labels: list[Label] = list(() if dataset.labels is None else dataset.labels)
    good = dataset.good_label(good)
    class_names(labels, good)  # refuses wrong labels before any picture is measured

    features = _picture_features(dataset, recipe, bits, roi) if dataset.takes_frames else table_features(dataset.parts)
    features = demanding(features.linking(links), guards)
    with dataset.naming_parts():
        if isinstance(features.source, Measures):
            words, copies = measure(
                features.source, dataset.parts, user_cache_path("flawgate") / "measures", asked.jobs
            )
        else:
            words = features.source.words(dataset.parts)
            copies = copies_among(words)
    examples = Examples.of(words, labels, joined(dataset.groups, copies), good)
    room = Room(target.name, target.budget, partial(least_cost, board=target))
    inspector = procedure.train(features, examples, asked, room)
    return inspector.but(record={**inspector.record, "roi": list(roi)}) if roi else inspector


def _picture_features(dataset: Dataset, recipe: Any, bits: int | None, roi: Roi | None) -> Features:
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
    return recipe_features(recipe, (frame_width, frame_height))
