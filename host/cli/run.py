"""flawgate run"""

from typing import Annotated

from typer import Exit, Option

from .decisions import Maps, check_maps, say_decisions
from .options import Board, Data, DecisionsFile, Json, Model, open_data, spare_inputs
from .output import say, warn
from .plan_options import Baked, Baud, Lanes, MaxFrame, Pixels, overrides
from .read import read

Device = Annotated[str, Option("--device", metavar="sim|PORT|usb", help="The virtual board, a serial port, or USB.")]
Load = Annotated[bool, Option("--load", help="Load the model into a board that holds one of the same shape.")]
SHOWN = 5


def run(
    model: Model,
    data: Data,
    device: Device = "sim",
    output: DecisionsFile = None,
    maps: Maps = None,
    load: Load = False,
    board: Board = None,
    pixels: Pixels = None,
    lanes: Lanes = None,
    baked: Baked = None,
    max_frame: MaxFrame = None,
    baud: Baud = None,
    as_json: Json = False,
) -> None:
    """Decide each part on a board, and compare with the golden model."""
    from ...boards.planning import NO_OVERRIDES, choose_plan
    from ...boards.table import find_board
    from ...models.errors import require
    from ...models.inspector import Inspector
    from ..flaw_map import locate_flaws
    from ..link.connection import connect

    spare_inputs(output, model)
    inspector, choices = Inspector.load(model), overrides(pixels, lanes, baked, max_frame)
    require(device == "sim" or choices == NO_OVERRIDES, "a real board's layout is fixed: give these options to build")
    if "reader" in inspector.record and not maps:
        plain = choices == NO_OVERRIDES and not (load or board or baud)
        require(plain, "a reader takes only --device here: for more, pass `read` a connection from Python")
        return read(model, data, device, output, as_json)
    dataset = open_data(data, output, model=inspector, labelled=False)
    check_maps(maps, inspector, dataset)
    plan = choose_plan(inspector, find_board(board, inspector), "simulate", choices) if device == "sim" else None
    with connect(device, inspector, board=board, plan=plan, baud=baud, load=load) as attached, dataset.naming_parts():
        results, expected, mismatches, clocks = attached.compare(dataset.parts)
    positions = locate_flaws(inspector, dataset, results, maps)
    say_decisions(
        dataset, results, output, as_json, positions, mismatches=len(mismatches), clocks=clocks, losses=attached.losses
    )
    if not as_json:
        plural = "mismatch" if len(mismatches) == 1 else "mismatches"
        took = "" if clocks is None else f", in {clocks} simulated clocks"
        say(f"{len(mismatches)} {plural} between {attached.transport.name} and the golden model{took}.")
    for index in mismatches[:SHOWN]:
        warn(f"error: {dataset.names[index]}: the board gave {results[index]}, and the golden model {expected[index]}")
    if mismatches:
        raise Exit(1)
