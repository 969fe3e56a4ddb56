"""flawgate build"""

from pathlib import Path
from typing import Annotated

from typer import Option

from ...models.errors import require
from .options import Board, Json, Model, Scheduler
from .output import say, say_json
from .plan_options import Baked, Baud, Lanes, MaxFrame, Pixels, overrides


def build(
    model: Model,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write to.")],
    check: Annotated[bool, Option("--check", help="Simulate what was built against the golden model (iCE40).")] = False,
    program: Annotated[bool, Option("--program", help="Load it into the attached board.")] = False,
    flash: Annotated[bool, Option("--flash", help="Store it in the attached board's flash.")] = False,
    reject_after: Annotated[
        str | None,
        Option(metavar="DELAY", help="Drive an ejector this long after each trigger: 250ms, 1.5s or 1200counts."),
    ] = None,
    reject_for: Annotated[str | None, Option(metavar="TIME", help="The ejector's pulse. Default: 20ms.")] = None,
    board: Board = None,
    pixels: Pixels = None,
    lanes: Lanes = None,
    baked: Baked = None,
    max_frame: MaxFrame = None,
    baud: Baud = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Make a bitstream that runs the model on a board."""
    from ... import boards
    from ...gateware.line import Ejector
    from ...models.inspector import Inspector
    from ...models.workers import cluster
    from ..build_check import check_build, require_checkable

    require(not (program and flash), "give --program or --flash, not both")
    require(reject_after is not None or reject_for is None, "--reject-for needs --reject-after")
    inspector = Inspector.load(model)
    target = boards.find_board(board, inspector)
    if program or flash:
        boards.require_programmer(target)
    if check:
        require_checkable(target)
    with cluster(scheduler):
        built = boards.build(
            inspector,
            output,
            target,
            name=model.stem,
            overrides=overrides(pixels, lanes, baked, max_frame, baud),
            ejector=None if reject_after is None else Ejector.parse(reject_after, reject_for or "20ms"),
            check=check_build if check else None,
        )
    say_json(built.to_json()) if as_json else say(built.text())
    if program or flash:
        boards.program(built.bitstream, target, flash)
