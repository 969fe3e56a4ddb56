"""The answer of `predict` and `run`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .output import say, say_json, say_table

if TYPE_CHECKING:
    from ...models.inspector import Result
    from ..data.dataset import Dataset


def say_decisions(
    data: "Dataset", results: Sequence["Result"], output: Path | None, as_json: bool, **more: Any
) -> None:
    """Writes ``output`` if there is one, and prints. ``more`` holds further keys for the JSON object."""
    from ..data.write import write_table

    headings = "part", "label", "score", "reason"
    rows = [(name, each.label, each.score, each.reason) for name, each in zip(data.names, results, strict=True)]
    if output:
        write_table(output, headings, rows)
    if as_json:
        say_json({"decisions": [dict(zip(headings, row, strict=True)) for row in rows], **more})
        return
    if not output:
        say_table(headings, [(name, label, f"{score:.5g}", reason or "") for name, label, score, reason in rows])
    counts = ", ".join(f"{count} {label}" for label, count in Counter(each.label for each in results).most_common())
    say(f"{len(rows)} part{'s' * (len(rows) != 1)}: {counts}." + (f" Wrote {output}." if output else ""))
