"""Enrolling a reader, and reading with it."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from ...models.errors import FlawgateError, PartError, require
from ...models.inspector import Inspector
from ...models.progress import track
from ...models.recipe import find_recipe
from ...models.recipes import READERS
from ...models.vision.measures import Measures
from ..data.dataset import Dataset
from ..data.read import read_data
from .barcodes import enrol_barcodes, read_barcode
from .plates import read_plate
from .reading import Reading


def enrol(
    data: Dataset | str | os.PathLike[str], recipe: str, *, board: str | None = None, bits: int | None = None
) -> Inspector:
    """A reader of "plates" or "barcodes", from pictures labelled with their text. It is one ordinary inspector.

    ``record["reader"]["unused"]`` lists the pictures that it could learn nothing from.
    """
    from ...boards import find_board, least_cost
    from ...models.training.options import Room
    from .plate_lessons import PlateSchool

    require(recipe in READERS, f'"{recipe}" is no reader: choose {" or ".join(READERS)}')
    dataset, target = data if isinstance(data, Dataset) else read_data(data), find_board(board)
    require(dataset.takes_frames, f"{dataset.path}: is a table, and a reader learns from pictures")
    found = find_recipe(recipe, dataset.camera(bits), readers=True)
    with dataset.naming_parts():
        frames, labels = dataset.parts, dataset.true_labels
        for index, frame in enumerate(frames):
            _accepted(found.source, frame, index)
        reader = (
            PlateSchool(found).enrol(frames, labels) if recipe == "plates" else enrol_barcodes(found, frames, labels)
        )
    room = Room(target.name, target.budget, lambda inspector: least_cost(inspector, target))
    require(room.holds(reader), f"the reader {room.shortfall(reader)}. Choose a larger --board")
    return reader.but(board=target.name)


def read(reader: Inspector, frames: Iterable[Any], board: Any = None) -> Iterator[Reading]:
    """A reading for each frame, from the golden model or from a ``board`` that ``connect`` gave for this reader."""
    kind = reader.record.get("reader", {}).get("kind")
    if kind not in READERS or not isinstance(reader.source, Measures):
        raise FlawgateError("the model is no reader: make one with flawgate enrol, or use this one with predict")
    read_one, source = read_plate if kind == "plates" else read_barcode, reader.source
    return (read_one(reader, _accepted(source, frame, at), board) for at, frame in enumerate(track(frames, "Reading")))


def _accepted(source: Measures, frame: Any, index: int) -> Any:
    try:
        return source.camera.accept(frame)
    except FlawgateError as error:
        raise PartError(index, str(error)) from None
