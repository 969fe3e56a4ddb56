"""A table of parts: which columns are features, labels, groups and identifiers, and what their cells are worth."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...models.classify.row import unnamed
from ...models.errors import FlawgateError, require
from .dataset import Dataset
from .labels import fold, unify
from .numbers import MISSING, is_number, marks_of, marks_shown, to_numbers
from .sheet import Sheet, read_sheet

_IDENTIFIER = re.compile(
    r"#|no|nr|index|row|part|sample|item|name|file ?(name)?|sn|s/n|uuid|(.* )?(id|serial)"
    r"|(part|sample|item|serial|row) ?(id|no|nr|number|name|#)"
)
_REMARKS = re.compile("(remark|comment|note)s?|date|timestamp")
_SAMPLE = 1000
"""Cells from which a column's kind is told."""


def read_table(
    path: Path,
    label: str | None,
    group: str | None,
    labelled: bool,
    names: Sequence[str] | None,
    needed: Mapping[str, Sequence[str] | None] | None,
    classes: Sequence[Any],
) -> Dataset:
    """``names`` are a model's columns in order. ``needed`` holds those that it reads, each with its categories if
    it is nominal. ``classes`` are its labels. With no ``names``, every column that has no other job is a feature.
    """
    sheet = read_sheet(path, [name for name in (label, group, "label", "class", *(names or ())) if name])
    label_at = sheet.need(label) if label else sheet.find("label")
    group_at = sheet.need(group) if group else sheet.find("group")
    by_name = _by_name(sheet, names, needed)
    free = [place for place in range(len(sheet.columns)) if place not in (label_at, group_at, *by_name.values())]
    remarks = [place for place in free if sheet.headings and _REMARKS.fullmatch(fold(sheet.headings[place]))]
    free = [place for place in free if place not in remarks]
    identifiers = [place for place in free if _is_identifier(sheet, place)]
    free = [place for place in free if place not in identifiers]
    if label_at is None and (labelled or (names and not by_name and len(free) == len(names) + 1)):
        label_at = _label_column(sheet, free, classes)
        free.remove(label_at)

    features = by_name or _in_order(sheet, free, names)
    features = {name: place for name, place in features.items() if needed is None or name in needed or not by_name}
    nominal = {
        name: place
        for name, place in features.items()
        if (not _is_numeric(sheet.columns[place]) if needed is None else needed.get(name, ()) is not None)
    }
    values = _numbers(sheet, {name: place for name, place in features.items() if name not in nominal})
    for name, place in nominal.items():
        values[name] = unify(sheet.columns[place].tolist(), (needed or {}).get(name) or ())
        values[name][values[name] == ""] = np.nan
    ids = sheet.columns[identifiers[0]].tolist() if identifiers else [""] * len(sheet.lines)
    aside = ", ".join(map(sheet.title, identifiers + remarks))
    return Dataset(
        path,
        pd.DataFrame({name: pd.Series(values[name], dtype=values[name].dtype) for name in features}),
        [name or f"row {line}" for name, line in zip(ids, sheet.lines, strict=True)],
        labels=unify(sheet.filled(label_at), classes) if labelled and label_at is not None else None,
        groups=unify(sheet.filled(group_at)) if labelled and group_at is not None else None,
        lines=sheet.lines,
        notes=[f"{path}: left out, as names and remarks are no features: {aside}"] if aside and not names else [],
    )


def _by_name(sheet: Sheet, names: Sequence[str] | None, needed: Mapping[str, Any] | None) -> dict[str, int]:
    """The model's columns, or nothing if either side has no names and they go by position."""
    if not names or not sheet.headings:
        return {}
    found = {name: place for name in names if (place := sheet.find(name)) is not None}
    # "Width" may stand for "width", but not if the model has both.
    found = {name: at for name, at in found.items() if sheet.headings[at] == name or sheet.headings[at] not in names}
    if tuple(names) == unnamed(len(names)) and len(found) < len(names):
        return {}
    absent = [f'"{name}"' for name in needed or names if name not in found]
    require(
        not absent,
        f"{sheet.path}: the model needs the column(s) {', '.join(absent[:10])}; "
        f"the table has {', '.join(sheet.headings[:30])}",
    )
    return found


def _in_order(sheet: Sheet, places: list[int], names: Sequence[str] | None) -> dict[str, int]:
    require(places, f"{sheet.path}: the table has no column of features; are its cells parted by commas or tabs?")
    if names:
        count = f"the table has {len(places)} column(s) of features, and the model takes {len(names)}"
        require(len(places) == len(names), f"{sheet.path}: {count}")
    elif sheet.headings:
        names = [sheet.headings[place] for place in places]
        for name, place in zip(names, places, strict=True):
            require(name, f"{sheet.path}: {sheet.title(place)} has no heading")
            sheet.find(name)  # refuses a heading that stands twice
    return dict(zip(names or unnamed(len(places)), places, strict=True))


def _label_column(sheet: Sheet, free: list[int], classes: Sequence[Any]) -> int:
    """The last column; for a model, the last that holds its labels."""
    known = {fold(label) for label in classes}
    for place in reversed(free):
        cells = [fold(cell) for cell in _sample(sheet.columns[place])]
        if 2 * sum(cell in known for cell in cells) > len(cells):
            return place
        if not known:
            measured = len(set(cells)) > max(20, len(cells) / 2) or (len(set(cells)) > 10 and _has_fractions(cells))
            require(
                not measured,
                f"{sheet.path}: the last column, {sheet.title(place)}, has too many different values to be the labels; "
                "name their column with --label",
            )
            return place
    theirs = f" ({', '.join(map(str, classes[:10]))})" if classes else ""
    raise FlawgateError(f'{sheet.path}: no spare column holds the labels{theirs}; give them the heading "label"')


def _sample(cells: NDArray[Any]) -> list[str]:
    """Filled cells from all along a column."""
    filled = np.flatnonzero(cells != "")
    return cells[filled[:: 1 + len(filled) // _SAMPLE]].tolist()


def _has_fractions(cells: list[str]) -> bool:
    return any(marks_of(cell) and re.search("[.,][0-9]*[1-9]", cell) for cell in cells)


def _is_numeric(cells: NDArray[Any]) -> bool:
    """Whether most cells start like numbers, so that "12 mm" is an error and not one of many categories."""
    sample = [cell for cell in _sample(cells) if cell not in MISSING]
    numbers, like = (
        sum(map(is_number, sample)),
        sum(bool(re.match(r"\W{0,2}[0-9]+[.,][0-9]+\D*$", cell)) for cell in sample),
    )
    return 2 * max(numbers, like) >= len(sample)


def _is_identifier(sheet: Sheet, place: int) -> bool:
    """A column that is named as one, counts the rows, or has other text in almost every row."""
    cells, sample = sheet.columns[place], _sample(sheet.columns[place])
    if _has_fractions(sample):
        return False
    if sheet.headings:
        heading = re.sub(r"[\s_.-]+", " ", fold(re.sub("(?<=[a-z])I[Dd]$", " id", sheet.headings[place]))).strip()
        if (place == 0 and heading in ("", "unnamed: 0")) or (
            _IDENTIFIER.fullmatch(heading) and 2 * len(set(sample)) > len(sample)
        ):
            return True
    if len(sample) < 10 or len(set(sample)) < 0.9 * len(sample):
        return False
    if not _is_numeric(cells):
        return True
    counts = to_numbers(cells, ".")[0]
    return place == 0 and not sheet.headings and bool(np.all(np.diff(counts) == 1))


def _numbers(sheet: Sheet, places: dict[str, int]) -> dict[str, NDArray[Any]]:
    samples = {place: _sample(sheet.columns[place]) for place in places.values()}
    shown = {place: marks_shown(sample) for place, sample in samples.items()}
    anywhere = set().union(*shown.values())
    values = {}
    for name, place in places.items():
        marks = shown[place] or anywhere
        mark = min(marks) if len(marks) == 1 else _likely_mark(sheet, place)
        values[name], wrong = to_numbers(sheet.columns[place], mark)
        if wrong.any():
            row = int(wrong.argmax())
            text = sheet.columns[place][row]
            cause = "has another decimal mark than the other numbers" if marks_of(text) else "is not a number"
            raise FlawgateError(f'{sheet.place(row, place)}: "{text}" {cause}')
    return values


def _likely_mark(sheet: Sheet, place: int) -> str:
    """The decimal mark of a column whose sample shows none or both. It refuses "1,234" if that may be either."""
    cells = sheet.columns[place]
    commas, points = (np.strings.find(cells, mark) >= 0 for mark in ",.")
    marked = cells[commas | points].tolist()
    if shown := [marks for marks in map(marks_of, marked) if len(marks) == 1]:
        return max(".,", key=shown.count)
    # Semicolons part the cells where the comma is the decimal mark. There "987" beside "1.234" may be thousands.
    doubtful = points & (len(marked) < np.sum(cells != "")) if sheet.separator == ";" else commas
    for row in np.flatnonzero(doubtful):
        require(
            not marks_of(cells[row]),
            f'{sheet.place(int(row), place)}: "{cells[row]}" may have decimals or thousands; '
            "save the table as xlsx, or with decimal points and no thousands separators",
        )
    return "," if sheet.separator == ";" and not points.any() else "."
