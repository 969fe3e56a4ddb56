"""The user's parts, checked and cut into batches for the board."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ...gateware.plan import Plan
from ...models.errors import FlawgateError, PartError
from ...models.inspector import Inspector
from ...models.stage import Integers
from ...models.vision.measures import Measures
from .pump import BATCH
from .records import Batch, pack_frame, pack_rows


def batches_of(
    inspector: Inspector, plan: Plan, parts: Any, measured: Callable[[Integers], None] | None = None
) -> Iterator[Batch]:
    """``measured`` is given the golden model's features of each batch."""
    source = inspector.source
    if isinstance(source, Measures):
        for index, picture in enumerate(frames_of(source, parts)):
            with naming_part(index):
                frame = pack_frame(source.camera, plan, picture)
            yield frame
            if measured:
                measured(np.array([source.of(picture, index)], np.int64))
        return
    for start, rows in blocks_of(parts):
        with naming_part(start, any_error=False):
            words = source.words(rows)
        if len(words):
            yield pack_rows(inspector, words)
            if measured:
                measured(words)


def frames_of(source: Measures, frames: Any) -> Any:
    if isinstance(frames, np.ndarray) and frames.ndim < (3 if source.camera.channels == 1 else 4):
        source.words(frames)  # refuses one frame in place of a list
    return frames


def blocks_of(table: Any) -> Iterator[tuple[int, Any]]:
    """A table in pieces, each with the place of its first row."""
    rows = getattr(table, "iloc", table)
    shape = getattr(table, "shape", (len(table), 0) if isinstance(table, list | tuple) else ())
    if len(shape) != 2 or shape[0] <= BATCH:
        yield 0, table
        return
    for start in range(0, shape[0], BATCH):
        yield start, rows[start : start + BATCH]


@contextmanager
def naming_part(index: int, any_error: bool = True) -> Iterator[None]:
    """Counts the place in a part's error from ``index``. With ``any_error``, every error is that part's."""
    try:
        yield
    except PartError as error:
        raise PartError(index + error.index, error.cause) from None
    except FlawgateError as error:
        raise (PartError(index, str(error)) if any_error else error) from None
