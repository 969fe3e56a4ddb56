"""DATA, in any of its forms."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...models.classify.row import CategoryColumn, Row
from ...models.errors import require
from ...models.inspector import Inspector
from ...models.vision.measures import Measures
from . import sheet
from .dataset import Dataset
from .folder import LISTINGS, read_folder, read_listing
from .pictures import Frames, is_picture


def read_data(
    path: str | os.PathLike[str],
    *,
    label: str | None = None,
    group: str | None = None,
    labelled: bool = True,
    model: Inspector | None = None,
    names: Sequence[str] | None = None,
) -> Dataset:
    """Reads a folder of pictures, one picture, or a table.

    ``label`` and ``group`` name columns. Unless ``labelled``, labels are neither needed nor read. With a ``model``,
    the parts come as it takes them and the labels as it spells them. ``names`` asks a table for just those columns.
    """
    path = Path(path)
    require(path.exists(), f"{path}: there is no such file or folder")
    source, classes = (model.source, model.labels) if model else (None, ())
    of_pictures = path.is_dir() or is_picture(path) or (path.name.lower() in LISTINGS and not isinstance(source, Row))
    if not of_pictures:
        readable = path.suffix.lower() in sheet.SUFFIXES
        require(readable, f"{path}: not a kind of file that is read; give pictures, or a .csv, .tsv or .xlsx table")
        require(not isinstance(source, Measures), f"{path}: this is a table, and the model takes pictures")
        from .table import read_table  # pandas is slow to load, and pictures do without it

        needed = None
        if isinstance(source, Row):
            names = source.names
            needed = dict.fromkeys(source.word_names, None) | {
                column.name: column.categories for column in source.columns if isinstance(column, CategoryColumn)
            }
        return read_table(path, label, group, labelled, None if names is None else list(names), needed, classes)

    require(names is None and not isinstance(source, Row), f"{path}: the model takes a table, not pictures")
    if is_picture(path) and not path.is_dir():
        require(not labelled, f"{path}: a single picture has no label; give a folder with a folder for each class")
        data = Dataset(path, Frames((path,)), [path.name])
    else:
        data = (read_folder if path.is_dir() else read_listing)(path, label, group, labelled, classes)
    if isinstance(source, Measures):
        return replace(data, parts=replace(data.parts, channels=source.camera.channels))
    return data.in_common_channels()
