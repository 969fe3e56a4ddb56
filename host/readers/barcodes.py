"""Reading a barcode: it is the enrolled code whose bars and spaces have exactly these widths, or no read."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...models.classify.coding import Coding
from ...models.classify.decision import Decision
from ...models.classify.kernels import Templates
from ...models.errors import PartError, require
from ...models.gauging import condition_guards
from ...models.inspector import Inspector, Result
from ...models.progress import track
from ...models.recipe import Recipe
from ...models.recipes import ean
from ...models.vision.measures import Measures
from .reading import Reading

FRAME_SIZE = 2048, 512
"""Of a larger picture the reader skips columns or rows."""
MOST_CODES = 1024


def read_barcode(inspector: Inspector, frame: NDArray[Any], board: Any = None) -> Reading:
    decisions: list[Result] = []
    for view in _views(frame):
        decisions += (board or inspector).inspect([view])
        label, score, reason = decisions[-1]
        if not reason:
            return Reading(str(label), None, tuple(decisions), score)
        if reason == "unknown":
            return Reading(None, "not enrolled", tuple(decisions))
    return Reading(None, decisions[0].reason, tuple(decisions))


def enrol_barcodes(recipe: Recipe, frames: Sequence[Any], labels: Sequence[Any]) -> Inspector:
    """A label is any text. If it is a code's digits, a picture whose bars spell others is refused."""
    owners: dict[tuple[int, ...], str] = {}
    unused = []
    for index, (frame, label) in enumerate(zip(track(frames, "Enrolling", len(labels)), map(str, labels), strict=True)):
        widths = widths_in(recipe.source, frame)
        if widths is None:
            unused.append(index)
            continue
        digits = re.fullmatch("[0-9]{12,13}", label) and label.zfill(13)
        if digits and digits == ean.with_check_digit(digits[:12]) and widths != tuple(ean.widths_of(digits)):
            raise PartError(index, f"its bars are not those of its label, {label}")
        if owners.setdefault(widths, label) != label:
            raise PartError(index, f'it is labelled "{label}", and has the same bars as "{owners[widths]}"')
    require(owners, "no picture shows an EAN-13 or UPC-A barcode that can be measured")
    require(len(owners) <= MOST_CODES, f"there are {len(owners)} codes, beyond the limit of {MOST_CODES}")

    names, classes = np.unique([*owners.values()], return_inverse=True)
    source, ones = recipe.source, np.ones(ean.ELEMENTS, np.int64)
    codes = Coding(source, np.arange(source.size)[-ean.ELEMENTS :], ones, ones, 0 * ones, bits=2)
    templates = Templates(codes, np.array([*owners]) - 1, classes)
    decision = Decision((templates,), "argmin", 0, condition_guards(recipe))
    record = {"reader": {"kind": "barcodes", "unused": unused}}
    return Inspector(decision, tuple(names), frame_size=FRAME_SIZE, record=record)


def widths_in(source: Measures, frame: NDArray[Any]) -> tuple[int, ...] | None:
    """Of the bars and spaces, in modules."""
    for view in _views(frame):
        words = source.of(view)
        if words[-1] and not any(words[: len(source.overflows)]):
            return tuple(words[-ean.ELEMENTS :])
    return None


def _views(frame: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """The picture, then on its side; then both with every other pixel, for broad bars or too many edges."""
    for skip in (1, 2) if max(frame.shape[:2]) > FRAME_SIZE[1] else (1,):
        for view in frame, frame.swapaxes(0, 1):
            rows, columns = (-(-side // most) for side, most in zip(view.shape, FRAME_SIZE[::-1], strict=False))
            yield np.ascontiguousarray(view[:: skip * rows, :: skip * columns])
