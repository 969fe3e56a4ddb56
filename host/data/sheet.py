"""A CSV, TSV or xlsx file as a rectangle of text under its header, with each row's real number."""

import csv
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...models.errors import FlawgateError, require
from .header import find_start
from .labels import fold

MOST_ROWS = 5_000_000
MOST_COLUMNS = 10_000
MOST_CELLS = 50_000_000
LARGEST = 2**30
"""Bytes of a table's file, unpacked."""
WORKBOOKS = (".xlsx", ".xlsm")
SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".dat", ".data", *WORKBOOKS)

_SEPARATORS = "\t;|,"
"""A tie goes to the earlier, since a comma may be a decimal mark."""
_HEAD = 200
"""Rows from which the layout is told."""
_TEXT = np.dtypes.StringDType()

Line = tuple[int, list[str]]


@dataclass(frozen=True)
class Sheet:
    path: Path
    headings: list[str] | None
    columns: list[NDArray[Any]]
    lines: list[int]
    separator: str | None
    """None in a workbook."""

    def find(self, heading: str) -> int | None:
        """The column with this heading, whatever its case and spaces."""
        headings = self.headings or []
        alike = [place for place, each in enumerate(headings) if fold(each) == fold(heading)]
        found = [place for place in alike if headings[place] == heading] or alike
        require(len(found) < 2, f'{self.path}: two columns are named "{heading}"')
        return found[0] if found else None

    def need(self, heading: str) -> int:
        """Like ``find``, but the column must exist. With no header it is given by its number, from 1."""
        place = self.find(heading)
        if place is None and heading.isdecimal() and 0 < int(heading) <= len(self.columns):
            return int(heading) - 1
        if place is None:
            has = f"its columns are {', '.join(self.headings[:30])}" if self.headings else "it has no header"
            raise FlawgateError(f'{self.path}: there is no column "{heading}"; {has}')
        return place

    def title(self, column: int) -> str:
        return (
            f'column "{self.headings[column]}"' if self.headings and self.headings[column] else f"column {column + 1}"
        )

    def place(self, row: int, column: int) -> str:
        return f"{self.path}, row {self.lines[row]}, {self.title(column)}"

    def filled(self, column: int) -> list[str]:
        """A column in which every row must have a value."""
        empty = self.columns[column] == ""
        require(not empty.any(), f"{self.place(int(empty.argmax()), column)}: the value is missing")
        return self.columns[column].tolist()


def read_sheet(path: Path, expected: Collection[str] = (), ragged: bool = False) -> Sheet:
    """``expected`` headings help to tell the header from a title. ``ragged`` rows may leave out their last cells."""
    _require_small(path, path.stat().st_size)
    separator = None if path.suffix.lower() in WORKBOOKS else _separator(path)
    rows = _with_text(_text_rows(path, separator) if separator else _workbook_rows(path))
    head = list(islice(rows, _HEAD))
    require(head, f"{path}: the table is empty")
    start, headed = find_start([[cell.strip() for cell in cells] for _, cells in head], expected)
    top = [cell.strip() for cell in head[start][1]]
    width = _extent(top) if headed else Counter(_extent(cells) for _, cells in head[start:]).most_common(1)[0][0]
    width = max(width, len(top))  # a column may lack its heading
    require(width <= MOST_COLUMNS, f"{path}: it has {width} columns, beyond the limit of {MOST_COLUMNS}")
    least = 0 if ragged or not separator else _extent(top)
    lines, columns = _rectangle(path, chain(head[start + headed :], rows), least, width)
    require(lines, f"{path}: the table has a header and no rows")
    top += [""] * (width - len(top))
    used = [place for place in range(width) if top[place] or np.any(columns[place] != "")]
    return Sheet(path, [top[p] for p in used] if headed else None, [columns[p] for p in used], lines, separator)


def _require_small(path: Path, size: int) -> None:
    require(size <= LARGEST, f"{path}: the table is larger than the limit of {LARGEST >> 20} MiB")


def _text_rows(path: Path, separator: str, strict: bool = True) -> Iterator[Line]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader, line = csv.reader(file, delimiter=separator, skipinitialspace=True, strict=strict), 1
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
        except UnicodeDecodeError:
            raise FlawgateError(f'{path}: not UTF-8 text; save it as "CSV UTF-8" or as xlsx') from None
        except csv.Error as error:
            raise FlawgateError(f"{path}, row {line}: {error}; is a quotation mark left open?") from None


def _workbook_rows(path: Path) -> Iterator[Line]:
    import openpyxl
    from openpyxl.utils.exceptions import InvalidFileException

    try:
        with zipfile.ZipFile(path) as archive:
            _require_small(path, sum(member.file_size for member in archive.infolist()))
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # of styles, which hold no values
            sheets: list[Any] = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
            for sheet in sheets:
                sheet.reset_dimensions()  # some programs state a wrong size, which would lose rows
            used = [sheet for sheet in sheets if sheet.sheet_state == "visible" and any(map(any, sheet.values))]
            used = [sheet for sheet in used if _is_table(sheet)] or used
            names = ", ".join(sheet.title for sheet in used)
            require(len(used) < 2, f"{path}: several sheets hold a table ({names}); save the table's sheet on its own")
            for line, values in enumerate(chain.from_iterable(sheet.values for sheet in used), 1):
                yield line, ["" if value is None else str(value) for value in values]
    except FlawgateError:
        raise
    except (zipfile.BadZipFile, zlib.error, InvalidFileException, KeyError, SyntaxError, ValueError) as error:
        raise FlawgateError(f"{path}: not an xlsx workbook, or a damaged one ({error})") from error


def _is_table(sheet: Any) -> bool:
    """A sheet of notes has no two rows of several cells."""
    return sum(len(values) - values.count(None) > 1 for values in islice(sheet.values, _HEAD)) > 1


def _with_text(rows: Iterable[Line]) -> Iterator[Line]:
    return (row for row in rows if "".join(row[1]).strip(" \t\xa0\x1a"))


def _extent(cells: Sequence[str]) -> int:
    """The number of cells up to the last that is filled."""
    return next((place for place in range(len(cells), 0, -1) if cells[place - 1].strip()), 0)


def _separator(path: Path) -> str:
    """The one that splits the most rows into the same number of cells."""

    def evenness(separator: str) -> int:
        widths = Counter(len(cells) for _, cells in islice(_with_text(_text_rows(path, separator, False)), _HEAD))
        return max((rows for width, rows in widths.items() if width > 1), default=0)

    return max(_SEPARATORS, key=evenness)


def _rectangle(path: Path, rows: Iterator[Line], least: int, width: int) -> tuple[list[int], list[NDArray[Any]]]:
    lines: list[int] = []
    pieces: list[list[NDArray[Any]]] = [[] for _ in range(width)]
    while batch := list(islice(rows, 1 + 2**14 // width)):
        for line, cells in batch:
            if len(cells) != width:
                count = _extent(cells) if len(cells) > width else len(cells)
                if count > width or len(cells) < least:
                    raise FlawgateError(
                        f"{path}, row {line}: it has {count} cell(s), and the table has {width} columns"
                    )
                cells[:] = (cells + [""] * width)[:width]
            lines.append(line)
        require(
            len(lines) <= MOST_ROWS and len(lines) * width <= MOST_CELLS,
            f"{path}: the table is beyond the limit of {MOST_ROWS:,} rows and {MOST_CELLS:,} cells",
        )
        for column, texts in zip(pieces, np.array([cells for _, cells in batch], _TEXT).T, strict=True):
            column.append(np.strings.strip(texts))
    return lines, [np.concatenate(pieces.pop(0)) for _ in range(width if lines else 0)]
