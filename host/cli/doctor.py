"""flawgate doctor"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from ...models.errors import require
from .options import Board, Json
from .output import say_json, say_table
from .plan_options import Baud


def doctor(
    model: Annotated[Path | None, Argument(metavar="[MODEL]", help="The model that the attached board holds.")] = None,
    device: Annotated[str | None, Option(metavar="PORT|usb|sim", help="Run a self-test on this board.")] = None,
    board: Board = None,
    baud: Baud = None,
    as_json: Json = False,
) -> None:
    """Check tools, ports and permissions; with a model and --device, test the attached board."""
    from ...models.inspector import Inspector
    from ..doctor import examine, self_test

    require((model is None) == (device is None), "a self-test needs both: flawgate doctor MODEL --device PORT")
    inspector = Inspector.load(model) if model else None
    findings = examine() + ([self_test(device, inspector, board, baud)] if inspector else [])
    if as_json:
        say_json({"findings": [finding._asdict() for finding in findings]})
    else:
        say_table(("what", "state", "detail"), findings)
    if any(finding.state == "failed" for finding in findings):
        raise Exit(1)
