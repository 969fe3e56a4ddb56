"""What a live stream leaves behind: a log, the rejected pictures, and a warning when the line drifts."""

import csv
import os
import warnings
from collections import deque
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from ...gateware.link.protocol import HASH_BYTES
from ...models.atomic import write_atomically
from ...models.classify.decision import REASONS, UNKNOWN
from ...models.errors import FlawgateError, require
from ...models.inspector import Inspector, Result
from ..data.write import as_text
from .triggers import LineWarning

HEADINGS = "time", "part", "label", "score", "reason", "model"
RECENT, FREQUENT = 100, 10
"""``unknown`` is frequent at this many of the most recent parts."""


class Journal:
    def __init__(
        self, inspector: Inspector, log: str | os.PathLike[str] | None, rejects: str | os.PathLike[str] | None
    ) -> None:
        require(rejects is None or inspector.takes_frames, "only pictures can be saved as rejects: use a log for rows")
        self.rejects = None if rejects is None else Path(rejects)
        self._good, self._model = inspector.good, inspector.hash[:HASH_BYTES].hex()
        self._unknown, self._seen, self._warned = deque[int](maxlen=FREQUENT), 0, False
        try:
            if self.rejects:
                self.rejects.mkdir(parents=True, exist_ok=True)
            self._file = None if log is None else _open_log(Path(log))
        except OSError as error:
            raise FlawgateError(f"{error.filename}: cannot be written: {error.strerror}") from error

    def note(self, results: Sequence[Result], numbers: Sequence[int | None], picture: Any) -> None:
        """``picture`` is the frame that a single result belongs to."""
        now = datetime.now().astimezone()
        if self._file:
            time = now.isoformat(timespec="milliseconds")
            csv.writer(self._file).writerows(
                (time, number, as_text(label), score, as_text(reason), self._model)
                for number, (label, score, reason) in zip(numbers, results, strict=True)
            )
            self._file.flush()
        first = results[0]
        if self.rejects and (first.reason or self._good not in (None, first.label)):
            part = "unnumbered" if numbers[0] is None else f"part{numbers[0]}"
            write_atomically(self.rejects / f"{now:%Y%m%d-%H%M%S-%f}-{part}.png", _png(picture))
        self._watch(results)

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _watch(self, results: Sequence[Result]) -> None:
        unknown = REASONS[UNKNOWN]
        for place in [place for place, result in enumerate(results, self._seen) if result.reason == unknown]:
            if self._unknown and place - self._unknown[-1] >= RECENT:
                self._warned = False
            self._unknown.append(place)
            if not self._warned and len(self._unknown) == FREQUENT and place - self._unknown[0] < RECENT:
                self._warned = True
                warnings.warn(
                    f"after {place + 1} parts, {FREQUENT} of the last {place + 1 - self._unknown[0]} were rejected as "
                    "unknown: check the light, the focus and the product, or train again",
                    LineWarning,
                    stacklevel=1,
                )
        self._seen += len(results)


def _open_log(path: Path) -> Any:
    """A log grows from run to run, and any other file is left as it is."""
    path.parent.mkdir(parents=True, exist_ok=True)
    headings, begun = ",".join(HEADINGS), b""
    if path.is_file():
        with path.open("rb") as old:
            begun = old.readline(len(headings) + 2)
        require(begun.rstrip() == headings.encode() or not begun, f"{path}: is not a log of results: name another file")
    log = path.open("a", encoding="utf-8", errors="backslashreplace", newline="")
    if not begun:
        csv.writer(log).writerow(HEADINGS)
    return log


def _png(picture: Any) -> bytes:
    import cv2

    return cv2.imencode(".png", picture[:, :, ::-1])[1].tobytes()  # OpenCV has blue first
