"""flawgate train"""

import re
from pathlib import Path
from typing import Annotated

from typer import Option

from ...models.errors import FlawgateError
from .enrol import enrol
from .options import Board, Data, Group, Json, Label, Scheduler, open_data, spare_inputs
from .output import say, say_json, say_table


def train(
    data: Data,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The .flawgate file to write.")],
    method: Annotated[
        str | None, Option(metavar="NAME", help="svm (default), boxes, adaboost, trees, rules3, template or auto.")
    ] = None,
    loss: Annotated[
        str | None,
        Option(metavar="HOW", help="Fit an SVM by hinge or squared loss. Default: the recipe's, else hinge."),
    ] = None,
    recipe: Annotated[str | None, Option(metavar="NAME|FILE", help="What to measure in pictures.")] = None,
    good: Annotated[
        str | None, Option(metavar="LABEL", help="The class that passes. Default: good, ok or pass.")
    ] = None,
    label: Label = None,
    group: Group = None,
    far: Annotated[float | None, Option(metavar="PERCENT", help="Limit on good parts rejected. Default: 1.")] = None,
    ndr: Annotated[float | None, Option(metavar="PERCENT", help="Limit on flawed parts passed. Default: 20.")] = None,
    folds: Annotated[int, Option(metavar="N", help="Folds of cross-validation.")] = 5,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same model.")] = 0,
    bits: Annotated[
        int | None, Option(metavar="N", help="Bits that the camera fills in 16-bit files. For a table, --code-bits.")
    ] = None,
    roi: Annotated[str | None, Option(metavar="X,Y,W,H", help="Inspect only this area of each picture.")] = None,
    ignore: Annotated[
        Path | None, Option(metavar="MASK", help="A picture that is white where parts are not to be inspected.")
    ] = None,
    board: Board = None,
    like: Annotated[
        Path | None, Option(metavar="MODEL", help="Make a model that loads into this one's circuit.")
    ] = None,
    guard: Annotated[
        list[str] | None,
        Option(metavar="RULE", help="Reject a part unless, say, legs=2, width=10+-0.5 or gap=3..8. Repeatable."),
    ] = None,
    good_only: Annotated[bool, Option("--good-only", help="Learn from the good parts alone.")] = False,
    flaws: Annotated[
        str | None, Option(metavar="HOW", help="together (default); union: select for each; each: an SVM for each.")
    ] = None,
    select: Annotated[
        str | None, Option(metavar="HOW", help="Choose features by relevance (default), floating or none.")
    ] = None,
    link: Annotated[
        list[str] | None, Option(metavar="PATTERN", help="Take or leave together, say, 'arm*.mean'. Repeatable.")
    ] = None,
    features: Annotated[
        int | None, Option(metavar="N", help="The most features to keep. Default: the recipe's; of a table, 64.")
    ] = None,
    entries: Annotated[
        int | None, Option(metavar="N", help="The most vectors or boxes to keep. Default: what fits.")
    ] = None,
    code_bits: Annotated[int | None, Option(metavar="N", help="Bits of each feature in the classifier.")] = None,
    jobs: Annotated[int, Option(metavar="N", help="Processes to use; -1 is one for each core.")] = -1,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Learn a model from labelled pictures or a table, and score it on held-out parts."""
    from ...models.inspector import Inspector
    from ...models.training.summary import comparison, summary
    from ...models.workers import cluster
    from .. import training

    if recipe in ("plates", "barcodes"):
        return enrol(data, recipe, output, label, board, bits, as_json)
    area = _area(roi) if roi is not None else None
    spare_inputs(output, like, ignore, Path(recipe) if recipe else None)
    earlier = like and Inspector.load(like)
    with cluster(scheduler):
        inspector = training.train(
            open_data(data, output, label=label, group=group, model=earlier),
            like=earlier,
            board=board,
            good=good,
            far=far and far / 100,
            ndr=ndr and ndr / 100,
            recipe=recipe,
            bits=bits,
            roi=area,
            ignore=ignore,
            guards=guard or (),
            links=link or (),
            method=method,
            loss=loss,
            folds=folds,
            seed=seed,
            good_only=good_only or None,
            flaws=flaws,
            select=select,
            features=features,
            entries=entries,
            code_bits=code_bits,
            jobs=jobs,
        )
    inspector.save(output)
    if as_json:
        record = {key: value for key, value in inspector.record.items() if key not in ("scores", "parts", "guarded")}
        say_json({**inspector.record["scores"], **record, "model": output})
        return
    if "methods" in inspector.record:
        say_table(*comparison(inspector))
        say()
    say(f"{summary(inspector)}\nSaved {output}")


def _area(text: str) -> tuple[int, int, int, int]:
    if not re.fullmatch(r"\s*[0-9]{1,9}\s*(,\s*[0-9]{1,9}\s*){3}", text):
        raise FlawgateError(f'--roi takes left, top, width and height in pixels, such as 40,20,640,480, not "{text}"')
    left, top, width, height = map(int, text.split(","))
    return left, top, width, height
