"""flawgate threshold"""

from pathlib import Path
from typing import Annotated

from typer import Option

from ...models.errors import require
from .options import FarLimit, Json, Model, NdrLimit, fraction, spare_inputs
from .output import say, say_json


def threshold(
    model: Model,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model to write.")],
    at: Annotated[float | None, Option(metavar="SCORE", help="Reject parts that score above this.")] = None,
    far: FarLimit = None,
    ndr: NdrLimit = None,
    as_json: Json = False,
) -> None:
    """Move the operating point, without training again.

    With --far or --ndr alone, it goes where the model's out-of-fold scores meet those limits best.
    """
    from ...models.inspector import Inspector
    from ...models.scoring import Score
    from ..operating_point import move_threshold

    require((at, far, ndr) != (None, None, None), "say where the threshold should go: --at, or --far and --ndr")
    spare_inputs(output, model)
    before = Inspector.load(model)
    after = move_threshold(before, at=at, far=fraction(far), ndr=fraction(ndr))
    after.save(output)
    old, new = ((each.decision.threshold or 0) * each.score_unit for each in (before, after))
    figures = after.record.get("scores", {})
    if as_json:
        say_json({**figures, "model": output, "threshold": new})
        return
    say(f"Moved the threshold from {old:.5g} to {new:.5g}. Wrote {output}.")
    if figures:
        say(f"The training parts, out of fold:\n{Score.from_json(figures).text()}")
