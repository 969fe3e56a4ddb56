"""Arguments and options that several commands take."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ...models.errors import require
from .output import warn

if TYPE_CHECKING:
    from ..data.dataset import Dataset

Model = Annotated[Path, Argument(metavar="MODEL", help="A .flawgate file.")]
Data = Annotated[Path, Argument(metavar="DATA", help="A folder of pictures, a picture, or a CSV, TSV or xlsx table.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Label = Annotated[
    str | None, Option("--label", metavar="COLUMN", help="The column of labels. Default: 'label', else the last.")
]
Group = Annotated[
    str | None, Option("--group", metavar="COLUMN", help="The column that names each part's lot. Default: 'group'.")
]
Board = Annotated[
    str | None, Option("--board", metavar="BOARD", help="See `flawgate boards`. Default: the model's, else ulx3s-85f.")
]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Do the work on the Dask cluster at this address.")
]
FarLimit = Annotated[
    float | None,
    Option("--far", metavar="PERCENT", help="Good parts that may be rejected. Default: the model's limit."),
]
NdrLimit = Annotated[
    float | None, Option("--ndr", metavar="PERCENT", help="Flawed parts that may pass. Default: the model's limit.")
]
DecisionsFile = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE.csv", help="Write the decisions to a CSV file.")
]


def fraction(percent: float | None) -> float | None:
    return None if percent is None else percent / 100


def open_data(path: Path, *outputs: Path | None, **options: Any) -> "Dataset":
    """``read_data``, saying what it left out, and refusing ``outputs`` that are among the files it reads."""
    from ..data.read import read_data

    data = read_data(path, **options)
    for output in outputs:
        spare_inputs(output, *data.files)
    for note in data.notes:
        warn(f"note: {note}")
    return data


def spare_inputs(output: Path | None, *inputs: Path | None) -> None:
    """Refuses, before any work is done, an output file that is one of ``inputs`` or cannot be written."""
    if output and not output.exists():
        folder = next(folder for folder in output.absolute().parents if folder.exists())
        require(folder.is_dir(), f"{output}: cannot be written: {folder} is a file")
        require(os.access(folder, os.W_OK), f"{output}: cannot be written: {folder} is read-only")
    elif output:
        require(not output.is_dir(), f"{output}: is a folder; name a file to write")
        for source in inputs:
            same = source and source.exists() and output.samefile(source)
            require(not same, f"{output}: is an input of this command; write to another file")
