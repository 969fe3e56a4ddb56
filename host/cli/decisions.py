"""The answer of `predict` and `run`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ...models.errors import require
from .output import say, say_json, say_table

if TYPE_CHECKING:
    from ...models.inspector import Inspector, Result
    from ..data.dataset import Dataset

Maps = Annotated[
    Path | None, Option("--maps", metavar="DIR", help="Write each picture with the map of its flaws laid over it.")
]


def check_maps(maps: Path | None, inspector: "Inspector", data: "Dataset") -> None:
    """Refuses, before any work is done, maps that cannot be made or that would be taken for parts."""
    from ..flaw_map import FlawFinder

    if maps:
        require(FlawFinder.of(inspector), "--maps needs a model that scores cells, and this one does not")
        require(not maps.is_file(), f"{maps}: is a file; name a folder for the maps")
        among = data.path.is_dir() and maps.resolve().is_relative_to(data.path.resolve())
        require(not among, f"{maps}: lies among the parts; write the maps to another folder")


def say_decisions(
    data: "Dataset",
    results: Sequence["Result"],
    output: Path | None,
    as_json: bool,
    positions: Sequence[tuple[int, int] | None] = (),
    **more: Any,
) -> None:
    """Writes ``output`` if there is one, and prints. ``more`` holds further keys for the JSON object."""
    from ..data.write import write_table

    headings = ["part", "label", "score", "reason"]
    rows = [[name, each.label, each.score, each.reason] for name, each in zip(data.names, results, strict=True)]
    if positions:
        headings += "x", "y"
        rows = [[*row, *(position or (None, None))] for row, position in zip(rows, positions, strict=True)]
    if output:
        write_table(output, headings, rows)
    if as_json:
        say_json({"decisions": [dict(zip(headings, row, strict=True)) for row in rows], **more})
        return
    if not output:
        say_table(headings, [[*row[:2], f"{row[2]:.5g}", *("" if v is None else v for v in row[3:])] for row in rows])
    counts = ", ".join(f"{count} {label}" for label, count in Counter(each.label for each in results).most_common())
    say(f"{len(rows)} part{'s' * (len(rows) != 1)}: {counts}." + (f" Wrote {output}." if output else ""))
