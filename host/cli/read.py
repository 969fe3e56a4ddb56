"""flawgate read"""

from typing import Annotated

from typer import Exit, Option

from .options import Data, DecisionsFile, Json, Model, open_data, spare_inputs
from .output import say, say_json, say_table, warn

Device = Annotated[
    str | None, Option("--device", metavar="sim|PORT|usb", help="Use a board. Default: the golden model alone.")
]


def read(model: Model, data: Data, device: Device = None, output: DecisionsFile = None, as_json: Json = False) -> None:
    """Read plates or barcodes with a model from `flawgate enrol`. A board is compared with the golden model."""
    from ...models.inspector import Inspector
    from ..data.write import write_table
    from ..readers import reader

    spare_inputs(output, model)
    inspector = Inspector.load(model)
    dataset = open_data(data, output, model=inspector, labelled=False)
    clocks = None
    with dataset.naming_parts():
        readings = expected = list(reader.read(inspector, dataset.parts))
        if device:
            from ..link.connection import connect

            with connect(device, inspector) as board:
                readings = list(reader.read(inspector, dataset.parts, board))
                clocks = board.clocks
    mismatches = [name for name, got, golden in zip(dataset.names, readings, expected, strict=True) if got != golden]
    headings = "part", "label", "score", "reason"
    rows = [(name, str(each), each.score, each.reason) for name, each in zip(dataset.names, readings, strict=True)]
    if output:
        write_table(output, headings, rows)
    if as_json:
        compared = {"mismatches": len(mismatches), "clocks": clocks} if device else {}
        say_json({"decisions": [dict(zip(headings, row, strict=True)) for row in rows], **compared})
    else:
        if not output:
            say_table(("part", "label", "reason"), [(name, text, reason or "") for name, text, _, reason in rows])
        compared = f" {len(mismatches)} mismatches with the golden model." if device else ""
        say(f"Read {sum(each.text is not None for each in readings)} of {len(rows)}.{compared}")
    if mismatches:
        warn(f"error: {mismatches[0]}: the board and the golden model differ")
        raise Exit(1)
