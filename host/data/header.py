"""Where a table starts, below any title, and whether its first row is a header."""

from collections import Counter
from collections.abc import Collection

from .labels import fold
from .numbers import MISSING, is_number
from .pictures import is_picture

_IN_PLACE_OF_A_NUMBER = {*MISSING, "n/a", "N/A", "#N/A", "#DIV/0!", "#VALUE!", "?", "inf", "-inf"} - {""}


def find_start(rows: list[list[str]], expected: Collection[str]) -> tuple[int, bool]:
    """The place of the table's first row among ``rows``, and whether it is a header.

    In doubt a row counts as a part: its words then cause an error, where a lost row would go unseen.
    """
    filled = [sum(map(bool, cells)) for cells in rows]
    usual = Counter(reversed(filled)).most_common(1)[0][0]
    wide = [place for place, count in enumerate(filled) if count >= min(usual, max(2, usual / 2))]

    # Columns of numbers or file names show where the parts start. A header is among the rows above.
    body = [rows[place] for place in wide[len(wide) // 2 :]]
    counts = Counter(column for cells in body for column, cell in enumerate(cells) if _is_value(cell))
    telling = {column for column, count in counts.items() if 2 * count > len(body)}
    values = [sum(column in telling and _is_value(cell) for column, cell in enumerate(cells)) for cells in rows]
    first = next((place for place in wide if filled[place] >= usual and 2 * values[place] > len(telling)), wide[-1])
    wanted = set(map(fold, expected))
    numbers = set(filter(is_number, wanted))
    named = {place: _headings_among(rows[place], wanted, numbers) for place in wide if place <= first}
    best = max(named, key=lambda place: (named[place], not values[place], filled[place], -place))

    top, below = rows[best], rows[best + 1 :]
    counts_columns = len(top) > 3 and top == [str(column) for column in range(len(top))]
    repeated = sum(any([cell] == cells[at : at + 1] for cells in below) for at, cell in enumerate(top) if cell)
    unlike_parts = not values[best] and repeated <= (0 if telling else filled[best] / 2) and filled[best] >= usual - 1
    if named[best] or counts_columns or unlike_parts:
        return best, True
    # Only a line that starts with words is a title; one that starts with a value is a part with gaps.
    starts = (place for place, cells in enumerate(rows) if place in wide or _is_value(next(filter(None, cells), "")))
    return next(starts), False


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_picture(cell) or cell in _IN_PLACE_OF_A_NUMBER


def _headings_among(cells: list[str], wanted: set[str], numbers: set[str]) -> int:
    """Headings that are numbers count only all together, since a part may well hold one of them."""
    found = wanted.intersection(map(fold, cells))
    return len(found if len(numbers) > 2 and numbers <= found else found - numbers)
