"""flawgate verify"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from .options import Board, Json, Model, open_data
from .output import say, say_json
from .plan_options import Baked, Lanes, MaxFrame, Pixels, overrides

_SHOWN = 10


def verify(
    model: Model,
    data: Annotated[
        Path | None, Argument(metavar="[DATA]", help="Real parts to check beside the corner cases.")
    ] = None,
    clocks: Annotated[int | None, Option(metavar="N", min=1, help="About how many clocks to simulate.")] = None,
    seed: Annotated[int, Option(metavar="N", min=0, help="Chooses the inputs, gaps and stalls.")] = 0,
    board: Board = None,
    pixels: Pixels = None,
    lanes: Lanes = None,
    baked: Baked = None,
    max_frame: MaxFrame = None,
    as_json: Json = False,
) -> None:
    """Check the gateware against the golden model, bit for bit, with cocotb."""
    from contextlib import nullcontext

    from ... import boards, sim
    from ...models.inspector import Inspector

    inspector = Inspector.load(model)
    wishes = overrides(pixels, lanes, baked, max_frame)
    plan = boards.choose_plan(inspector, boards.find_board(board, inspector), "simulate", wishes)
    dataset = open_data(data, model=inspector, labelled=False) if data else None
    with dataset.naming_parts() if dataset else nullcontext():
        found = sim.verify(inspector, dataset.parts if dataset else None, plan, clocks, seed)
    if as_json:
        say_json({**asdict(found), "differences": found.differences[:_SHOWN], "plan": asdict(plan)})
    else:
        for difference in found.differences[:_SHOWN]:
            say(difference)
        if dataset:
            say(f"Checked a sample of the {len(dataset)} parts, and corner cases. `flawgate run` checks every part.")
        say(f"{found.vectors} vectors in {found.clocks:,} simulated clocks: {found.mismatches} mismatches")
    if found.mismatches:
        raise Exit(1)
