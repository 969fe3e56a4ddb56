"""flawgate compile"""

from math import inf
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .options import Board, Json, spare_inputs
from .output import say, say_json


def compile(
    estimator: Annotated[Path, Argument(metavar="ESTIMATOR", help="A skops file, or XGBoost's or LightGBM's own.")],
    data: Annotated[Path, Argument(metavar="DATA", help="A table of sample rows. It needs no labels.")],
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The .flawgate file to write.")],
    board: Board = None,
    good: Annotated[
        str | None, Option(metavar="LABEL", help="The class that passes. Default: good, ok or pass.")
    ] = None,
    labels: Annotated[
        str | None, Option(metavar="A,B", help="Names for the classes, in the estimator's order.")
    ] = None,
    guard: Annotated[bool, Option("--guard", help="Reject rows that are unlike the sample's good ones.")] = False,
    floats: Annotated[
        bool, Option("--floats", help="Allow fractions in columns that hold only whole numbers.")
    ] = False,
    max_error: Annotated[
        float, Option(metavar="E", show_default=False, help="Keep every score this near the estimator's.")
    ] = inf,
    as_json: Json = False,
) -> None:
    """Turn a fitted estimator into a model that decides as it does."""
    from ...models.describe import import_summary
    from ..importing import compile_for_board, load_estimator, read_sample

    spare_inputs(output, estimator, data)
    fitted = load_estimator(estimator)
    dataset = read_sample(data, fitted, floats)
    names = None if labels is None else [name.strip() for name in labels.split(",")]
    with dataset.naming_parts():
        inspector = compile_for_board(
            fitted, dataset.parts, board, good=good, labels=names, guard=guard, max_error=max_error
        )
    inspector.save(output)
    if as_json:
        say_json({"model": output, "board": inspector.board, **inspector.record["import"]})
    else:
        say(f"{import_summary(inspector)}\nWrote {output}, which fits {inspector.board}.")
