"""flawgate evaluate"""

from pathlib import Path
from typing import Annotated

from typer import Option

from .options import Data, FarLimit, Group, Json, Label, Model, NdrLimit, Scheduler, fraction, open_data, spare_inputs
from .output import say, say_json, warn


def evaluate(
    model: Model,
    data: Data,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Write a page with the details.")] = None,
    label: Label = None,
    group: Group = None,
    far: FarLimit = None,
    ndr: NdrLimit = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Score a model on labelled parts that it was not trained on."""
    from ...models.inspector import Inspector
    from ...models.workers import cluster
    from .. import evaluation

    spare_inputs(report, model)
    inspector = Inspector.load(model)
    evaluation.require_classifier(inspector)
    dataset = open_data(data, report, model=inspector, label=label, group=group)
    with cluster(scheduler):
        done = evaluation.evaluate(inspector, dataset, far=fraction(far), ndr=fraction(ndr))
    if report:
        from ..report.page import write_report

        write_report(report, done, model)
    for note in done.notes:
        (warn if as_json else say)(note)
    if as_json:
        source = {"trained_on": done.trained_on, "out_of_fold": done.out_of_fold, "notes": done.notes}
        say_json({**done.score.to_json(), **source, "report": report})
    else:
        say(done.score.text() + (f"\nWrote {report}." if report else ""))
