"""What commands print. Results go to standard output; progress, notes and errors to standard error."""

import json
import math
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from time import monotonic
from typing import Any

from ...models.progress import Advance

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: object = "") -> None:
    print(_printable(text, sys.stdout.encoding), flush=True)


def warn(text: object) -> None:
    print(_printable(text, sys.stderr.encoding), file=sys.stderr, flush=True)


def say_json(result: Mapping[str, Any]) -> None:
    """Takes paths and NumPy values too. NaN and infinity, which JSON lacks, become null."""
    say(json.dumps(_plain(result)))


def say_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns, never cut or wrapped, so that each row stays one line in a pipe."""
    lines = [list(headings), *([" ".join(str(cell).splitlines()) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    say("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))


def _printable(text: object, encoding: str | None) -> str:
    """A label or a file name cannot steer the terminal, nor stop one that lacks its letters."""
    shown = _CONTROLS.sub(lambda control: repr(control[0])[1:-1], str(text))
    return shown.encode(encoding or "utf-8", "backslashreplace").decode(encoding or "utf-8")


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, PathLike):
        return str(value)
    return _plain(value.tolist()) if hasattr(value, "tolist") else [_plain(item) for item in value]


class Bars:
    """Shows ``models.progress``: bars on a terminal, and elsewhere a line now and then for work that takes long."""

    SECONDS_BETWEEN_LINES = 10

    def __init__(self) -> None:
        self._bars: Any = None
        self._last_line = monotonic()

    def __call__(self, title: str, total: int | None) -> Any:
        return (self._bar if sys.stderr.isatty() else self._lines)(title, total)

    @contextmanager
    def _bar(self, title: str, total: int | None) -> Iterator[Advance]:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

        if self._bars is None:
            columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
            self._bars = Progress(
                *columns,
                TimeElapsedColumn(),
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=sys.stdout.isatty(),
            )
            self._bars.start()
        bars = self._bars
        task = bars.add_task(title, total=total)
        try:
            yield lambda steps: bars.advance(task, steps)
        finally:
            bars.remove_task(task)
            if not bars.tasks:
                bars.stop()
                self._bars = None

    @contextmanager
    def _lines(self, title: str, total: int | None) -> Iterator[Advance]:
        done = 0

        def advance(steps: int) -> None:
            nonlocal done
            done += steps
            if monotonic() > self._last_line + self.SECONDS_BETWEEN_LINES:
                self._last_line = monotonic()
                warn(f"{title}: {done} of {total}" if total else title)

        yield advance
