"""Labels are text. Two that differ only in case, spaces or the encoding of an accent are the same."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")


def fold(text: object) -> str:
    """The form in which labels and headings are compared. A spreadsheet's "3.0" is "3"; "03" is not."""
    plain = " ".join(unicodedata.normalize("NFKC", str(text)).casefold().split())
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", plain)


def find_label(wanted: object, labels: Iterable[T]) -> T | None:
    """The one of ``labels`` that ``wanted`` spells, an exact match first."""
    alike = [label for label in labels if fold(label) == fold(wanted)]
    return next((label for label in alike if str(label) == str(wanted)), alike[0] if alike else None)


def unify(texts: Sequence[str], known: Sequence[Any] = ()) -> NDArray[np.object_]:
    """Each text as the one of ``known`` that it spells, or else in its own commonest spelling."""
    exact = {str(label): label for label in known}
    spellings = {fold(label): label for label in reversed(known)}
    meant = {
        text: exact[text] if text in exact else spellings.setdefault(fold(text), text.strip())
        for text, _ in Counter(texts).most_common()
    }
    return np.array([meant[text] for text in texts], object)
