"""CSV files that a spreadsheet opens as they are meant."""

import csv
import io
import os
import re
from collections.abc import Iterable, Sequence

from ...models.atomic import write_atomically

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@]")
_NUMBER = re.compile(r"[-+][0-9]+(\.[0-9]+)?")


def write_table(path: str | os.PathLike[str], headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows([as_text(cell) for cell in row] for row in (headings, *rows))
    write_atomically(path, text.getvalue().encode("utf-8", "backslashreplace"))


def as_text(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
