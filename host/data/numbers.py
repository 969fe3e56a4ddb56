"""Numbers as spreadsheets write them: with a decimal point or comma, and perhaps in groups of thousands."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

MISSING = ("", "NA", "NaN", "nan", "NAN", "null", "NULL")
_TRUTH = {"true": 1.0, "false": 0.0}
_SPACERS = " \xa0\u202f\u2009'’"
_OTHER = {".": ",", ",": "."}


def _pattern(mark: str) -> str:
    whole = rf"(?:[1-9][0-9]{{0,2}}(?:[{_OTHER[mark]}{_SPACERS}][0-9]{{3}})+|[0-9]+)"
    return rf"[-+−]?(?:{whole}(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][-+]?[0-9]+)?"


_WRITTEN_WITH = {mark: re.compile(_pattern(mark)) for mark in _OTHER}
_PLAIN = {mark: str.maketrans(f"{mark}−", ".-", _OTHER[mark] + _SPACERS) for mark in _OTHER}


def marks_of(text: str) -> str:
    """The decimal marks with which ``text`` is a number: "1.5" gives ".", and "1.234" gives both."""
    return "".join(mark for mark, pattern in _WRITTEN_WITH.items() if pattern.fullmatch(text))


def is_number(text: str) -> bool:
    return bool(marks_of(text)) or text.lower() in _TRUTH


def marks_shown(texts: Iterable[str]) -> set[str]:
    """The decimal marks that some of ``texts`` leave no doubt about."""
    return {marks for marks in map(marks_of, texts) if len(marks) == 1}


def to_numbers(texts: NDArray[Any], mark: str) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The values, with NaN for a missing one, and which of ``texts`` are not numbers."""
    # Python's float reads "1_0" as 10, and would take the other mark for a decimal point.
    if not any(np.any(np.strings.find(texts, sign) >= 0) for sign in ("_", _OTHER[mark])):
        try:
            plain = texts if mark == "." else np.strings.replace(texts, mark, ".")
            plain = np.where(empty, "nan", plain) if (empty := plain == "").any() else plain
            return plain.astype(np.float64), np.zeros(len(texts), bool)
        except ValueError:
            pass
    cells = texts.tolist()
    values = {text: _number(text, mark) for text in set(cells)}
    return np.array([values[text] for text in cells], np.float64), np.array([values[text] is None for text in cells])


def _number(text: str, mark: str) -> float | None:
    if _WRITTEN_WITH[mark].fullmatch(text):
        return float(text.translate(_PLAIN[mark]))
    return np.nan if text in MISSING else _TRUTH.get(text.lower())
