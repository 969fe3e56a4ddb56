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
from .folder import LISTINGS, lists_pictures, read_folder, read_listing, read_single
from .pictures import is_picture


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
    takes_rows = names is not None or isinstance(source, Row)
    if path.is_dir():
        read = read_folder
    elif is_picture(path):
        read = read_single
    else:
        readable = path.suffix.lower() in sheet.SUFFIXES
        require(readable, f"{path}: not a kind of file that is read; give pictures, or a .csv, .tsv or .xlsx table")
        if takes_rows or not ((model or path.name.lower() in LISTINGS) and lists_pictures(path)):
            require(not isinstance(source, Measures), f"{path}: this is a table, and the model takes pictures")
            from .table import read_table  # pandas is slow to load, and pictures do without it

            if isinstance(source, Row):
                return read_table(path, label, group, labelled, source.names, _needed(source), classes)
            return read_table(path, label, group, labelled, None if names is None else list(names), None, classes)
        read = read_listing
    require(not takes_rows, f"{path}: the model takes a table, not pictures")
    data = read(path, label, group, labelled, classes)
    if isinstance(source, Measures):
        return replace(data, parts=replace(data.parts, channels=source.camera.channels))
    return data.in_common_channels()


def _needed(row: Row) -> dict[str, Sequence[str] | None]:
    nominal = {column.name: column.categories for column in row.columns if isinstance(column, CategoryColumn)}
    return {name: nominal.get(name) for name in row.word_names}
