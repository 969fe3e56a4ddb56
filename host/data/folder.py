"""A folder of pictures: listed in a labels.csv, in the MVTec layout, in class folders, or with no labels."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...models.errors import FlawgateError, require
from .dataset import Dataset
from .labels import fold, unify
from .pictures import Frames, is_picture
from .sheet import Sheet, read_sheet

MOST_PICTURES = 1_000_000
LISTINGS = ("labels.csv", "labels.tsv", "labels.xlsx")
_FILE_HEADINGS = ("file", "filename", "file name", "file_name", "path", "image", "picture")
_SPLITS = {"train", "test", "val", "valid", "validation"}
_MASK_FOLDERS = ("ground_truth", "masks")
_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")
_UNREAD_PICTURES = (".heic", ".heif", ".avif", ".jp2", ".jxl", ".dng", ".raw", ".cr2", ".nef", ".exr", ".tga")


def read_folder(folder: Path, label: str | None, group: str | None, labelled: bool, classes: Sequence[Any]) -> Dataset:
    listings = [path for path in sorted(folder.iterdir()) if path.name.lower() in LISTINGS]
    require(len(listings) < 2, f"{folder}: it has both {' and '.join(path.name for path in listings)}; keep one")
    if listings:
        return read_listing(listings[0], label, group, labelled, classes)
    require(not label and not group, f"{folder}: --label and --group name columns of a labels.csv, and it has none")
    found = _pictures_in(folder)
    names = [name for name in found if not _is_mask(name)]
    require(names, f"{folder}: there is no picture in it (PNG, JPEG, BMP, TIFF or PGM); for a table, name its file")
    if kinds := [name.partition("/ground_truth/")[0] for name in names if "/ground_truth/" in name]:
        raise FlawgateError(f"{folder}: name the folder of one kind of part, such as {folder / kinds[0]}")
    steps = [name.split("/") for name in names]
    # MVTec and its like put the class folders inside train/ and test/.
    depth = int(all(len(step) > 2 and step[0].lower() in _SPLITS for step in steps if len(step) > 1))
    loose = [name for name, step in zip(names, steps, strict=True) if len(step) < depth + 2]
    if labelled and loose:
        raise FlawgateError(
            f"{folder / loose[0]}: it has no label. Put each picture in a folder named for its class "
            "(good, scratch, ...), or list the pictures in a labels.csv"
        )
    marked = {re.sub(r"(_mask)?\.\w+$", "", name.partition("/")[2]): folder / name for name in found if _is_mask(name)}
    masks = [marked.get(os.path.splitext("/".join(step[depth:]))[0]) for step in steps]
    spare = sorted(set(marked.values()) - set(masks))
    return Dataset(
        folder,
        Frames(tuple(folder / name for name in names)),
        names,
        labels=unify([step[depth] for step in steps], classes) if labelled else None,
        masks=masks if any(masks) else None,
        notes=[f"{len(spare)} picture(s) such as {path} are taken for masks, and left out" for path in spare[:1]],
    )


def read_single(path: Path, label: str | None, group: str | None, labelled: bool, classes: Sequence[Any]) -> Dataset:
    require(not labelled, f"{path}: a single picture has no label; give a folder with a folder for each class")
    return Dataset(path, Frames((path,)), [path.name])


def lists_pictures(path: Path) -> bool:
    return any(is_picture(column[-1]) for column in read_sheet(path, ragged=True).columns)


def read_listing(path: Path, label: str | None, group: str | None, labelled: bool, classes: Sequence[Any]) -> Dataset:
    sheet, folder = (
        read_sheet(path, [*_FILE_HEADINGS, "label", *filter(None, (label, group))], ragged=True),
        path.parent,
    )
    found = _pictures_in(folder)
    by_spelling = defaultdict(list)
    for name in found:
        for spelling in {fold(name), fold(name.rpartition("/")[2])}:
            by_spelling[spelling].append(name)

    def locate(row: int, column: int) -> Path:
        """A list made on one system may differ from the files on another in slashes, case and accents."""
        name = sheet.columns[column][row].replace("\\", "/").removeprefix("./")
        if os.path.isfile(folder / name):
            return folder / name
        alike = by_spelling.get(fold(name), [])
        require(alike, f'{sheet.place(row, column)}: there is no picture "{name}" in {folder}')
        require(len(alike) == 1, f'{sheet.place(row, column)}: "{name}" may be {" or ".join(alike[:2])}')
        return folder / alike[0]

    file_at, label_at, group_at, mask_at = _listed_columns(sheet, label, group)
    require(label_at is not None or not labelled, f'{path}: there is no column "label"; name one with --label')
    require(len(sheet.lines) <= MOST_PICTURES, f"{path}: it lists more than the limit of {MOST_PICTURES:,} pictures")
    names = sheet.filled(file_at)
    paths = tuple(locate(row, file_at) for row in range(len(names)))
    labels = unify(sheet.filled(label_at), classes) if labelled and label_at is not None else None
    masks = None
    if labels is not None:
        first_rows: dict[Path, int] = {}
        for row, picture in enumerate(paths):
            first = first_rows.setdefault(picture, row)
            if labels[first] != labels[row]:
                raise FlawgateError(
                    f'{sheet.place(row, file_at)}: row {sheet.lines[first]} gives "{names[row]}" another label'
                )
        if mask_at is not None:
            masks = [locate(row, mask_at) if name else None for row, name in enumerate(sheet.columns[mask_at])]
    listed = {*paths, *(masks or ())}
    unlisted = [name for name in found if not _is_mask(name) and folder / name not in listed]
    return Dataset(
        folder,
        Frames(paths),
        names,
        labels,
        groups=None if labels is None or group_at is None else _groups(sheet, group_at, names),
        masks=masks,
        listing=path,
        notes=[
            f"{len(unlisted)} picture(s) that {path} does not list are left out, such as {name}"
            for name in unlisted[:1]
        ],
    )


def _listed_columns(
    sheet: Sheet, label: str | None, group: str | None
) -> tuple[int, int | None, int | None, int | None]:
    """Where the file, label, group and mask are. With no header they stand in that order."""
    count = len(sheet.columns)
    if sheet.headings is None:
        file_at = next((place for place in range(count) if is_picture(sheet.columns[place][0])), 0)
        label_at, group_at, mask_at = [*(place for place in range(count) if place != file_at), None, None, None][:3]
        if group_at is not None and any(map(is_picture, sheet.columns[group_at])):
            group_at, mask_at = mask_at, group_at
    else:
        file_at = sheet.need(next((heading for heading in _FILE_HEADINGS if sheet.find(heading) is not None), "file"))
        label_at, group_at, mask_at = (sheet.find(heading) for heading in ("label", "group", "mask"))
        others = [place for place in range(count) if place not in (file_at, group_at, mask_at)]
        if label_at is None and len(others) == 1:
            label_at = others[0]
    return file_at, sheet.need(label) if label else label_at, sheet.need(group) if group else group_at, mask_at


def _groups(sheet: Sheet, column: int, names: list[str]) -> Any:
    """A picture with no group is one of its own."""
    return unify(np.where(sheet.columns[column] == "", names, sheet.columns[column]).tolist())


def _is_mask(name: str) -> bool:
    return name.partition("/")[0].lower() in _MASK_FOLDERS


def _pictures_in(folder: Path) -> list[str]:
    """Paths from ``folder``, in the order of a file browser: 2.png comes before 10.png."""

    def fail(error: OSError) -> None:
        raise error

    names: list[str] = []
    for root, folders, files in os.walk(folder, onerror=fail, followlinks=True):
        here = Path(root).resolve()
        folders[:] = [
            name
            for name in folders
            if not name.startswith(".")
            and name not in _SYSTEM_FOLDERS
            and not here.is_relative_to((here / name).resolve())
        ]
        start = Path(root).relative_to(folder).as_posix()
        for name in (name for name in files if not name.startswith(".")):
            require(
                not name.lower().endswith(_UNREAD_PICTURES),
                f"{Path(root, name)}: this format is not read; save it as PNG",
            )
            if is_picture(name):
                names.append(f"{start}/{name}".removeprefix("./"))
        require(len(names) <= MOST_PICTURES, f"{folder}: it holds more than the limit of {MOST_PICTURES:,} pictures")
    return sorted(
        names,
        key=lambda name: (
            re.sub("[0-9]+", lambda digits: digits[0].zfill(20), unicodedata.normalize("NFC", name)).split("/"),
            name,
        ),
    )
