"""The geometry of EAN-13 and UPC-A: from the edges along a row to the widths of bars and spaces, in modules."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ..stage import Integers

ELEMENTS = 59
"""Thirty bars and the spaces between them."""
MODULES = 95
QUIET = 2
"""The least clear space at each end, in modules."""
ONE = 256
"""A module, in the fixed point of this file."""

_PLAIN = np.array([3211, 2221, 2122, 1411, 1132, 1231, 1114, 1312, 1213, 3112])[:, None] // [1000, 100, 10, 1] % 10
_PATTERNS = np.concatenate([_PLAIN, _PLAIN[:, ::-1]])
# Which of the left half's digits are mirrored, the first in the highest bit, tells the leading digit.
_MIRRORED = np.array([0, 11, 13, 14, 19, 25, 28, 21, 22, 26])
_DIGITS = np.array([*range(3, 27, 4), *range(32, 56, 4)])[:, None] + np.arange(4)
_GUARDS = np.setdiff1d(np.arange(ELEMENTS), _DIGITS)
_INK = 1 - 2 * (np.arange(ELEMENTS) % 2)
_CHECK_WEIGHTS = np.array([1, 3] * 6 + [1])
BLURS = (0, 3, 6, 9)
"""Blur makes narrow and wide elements more alike. These are tried, in sixteenths of the way to equal widths."""
WORST_FIT = ONE**2


def widths_of(code: str) -> Integers:
    """The widths of the symbol for thirteen digits."""
    first, *digits = map(int, code)
    mirrored = np.r_[_MIRRORED[first] >> np.arange(6)[::-1] & 1, [0] * 6]
    return _symbol(np.array(digits) + 10 * mirrored)


def with_check_digit(twelve: str) -> str:
    return twelve + str(-(np.array([*map(int, twelve)]) @ _CHECK_WEIGHTS[:12]) % 10)


def symbols_among(spans: Integers) -> Iterator[tuple[int, tuple[int, ...]]]:
    """The row and the widths of each valid symbol, either way up, among the stretches of ``spans_in``."""
    rows, widths = np.tile(spans[:, 0], 2), np.diff(spans[:, 1:])
    widths = np.concatenate([widths, widths[:, ::-1]])
    # Each digit is its own ruler of seven modules, which takes out perspective and the curve of a can.
    sizes = np.maximum(widths[:, _DIGITS].sum(axis=2), 1)
    even = np.all(4 * np.abs(np.diff(sizes)) <= sizes[:, 1:], axis=1)
    rulers = sizes[:, [0, 0, 0, 5, 5, 5, 6, 6, 11, 11, 11]]
    guards = widths[:, _GUARDS] * 7 * ONE // rulers
    likely = even & np.all(guards < 5 * ONE // 2, axis=1)
    rows, widths, sizes, guards = rows[likely], widths[likely], sizes[likely], guards[likely]

    bars = _INK[_GUARDS] > 0
    spread = (guards[:, bars].sum(axis=1) // 6 - guards[:, ~bars].sum(axis=1) // 5) // 2
    digits = widths[:, _DIGITS] * 7 * ONE // sizes[:, :, None] - spread[:, None, None] * _INK[_DIGITS]
    errors = np.stack([_errors(digits, blur) for blur in BLURS])
    errors[:, :, 6:, 10:] = 4 * WORST_FIT  # the right half is never mirrored
    errors = errors[errors.min(axis=3).sum(axis=2).argmin(axis=0), np.arange(len(digits))]
    fitting = errors.min(axis=2).max(axis=1) <= WORST_FIT
    for row, patterns in zip(rows[fitting].tolist(), errors.argmin(axis=2)[fitting], strict=True):
        first = np.flatnonzero((patterns[:6] // 10) @ 2 ** np.arange(6)[::-1] == _MIRRORED)
        if len(first) and np.r_[first, patterns % 10] @ _CHECK_WEIGHTS % 10 == 0:
            yield row, tuple(_symbol(patterns).tolist())


def spans_in(y: Integers, x: Integers, darkening: NDArray[np.bool_]) -> Integers:
    """Among edges in reading order, the stretches of a row that begin at a bar and have a quiet zone at each end.

    Each is its row, followed by the places of its edges.
    """
    starts = np.flatnonzero(darkening[:-ELEMENTS] & (y[:-ELEMENTS] == y[ELEMENTS:]))
    gaps = np.r_[x.max(), np.where(np.diff(y) == 0, np.diff(x), x.max()), x.max()]
    quiet = np.minimum(gaps[starts], gaps[starts + ELEMENTS + 1])
    starts = starts[quiet * MODULES >= QUIET * (x[starts + ELEMENTS] - x[starts])]
    return np.column_stack([y[starts], x[starts[:, None] + np.arange(ELEMENTS + 1)]])


def _errors(digits: Integers, blur: int) -> Integers:
    """(rows, 12, 20): how ill each pattern fits each digit."""
    expected = ONE * (4 * (16 - blur) * _PATTERNS + 7 * blur) // 64
    apart = digits[:, :, None] - expected
    # A bar and a space together keep their width however the ink spreads, so they count for more.
    return np.square(apart[..., :2] + apart[..., 1:3]).sum(axis=3) + np.square(apart).sum(axis=3) // 4


def _symbol(patterns: Integers) -> Integers:
    widths = np.ones(ELEMENTS, np.int64)
    widths[_DIGITS] = _PATTERNS[patterns]
    return widths
