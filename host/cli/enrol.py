"""flawgate enrol"""

from pathlib import Path
from typing import Annotated

from typer import Option

from .options import Board, Data, Json, Label, open_data, spare_inputs
from .output import say, say_json, warn


def enrol(
    data: Data,
    recipe: Annotated[str, Option(metavar="plates|barcodes", help="What to read.")],
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The .flawgate file to write.")],
    label: Label = None,
    board: Board = None,
    bits: Annotated[int | None, Option(metavar="N", help="Bits that the camera fills in 16-bit files.")] = None,
    as_json: Json = False,
) -> None:
    """Make a reader of plates or barcodes, from pictures labelled with their text."""
    from ..readers import reader

    spare_inputs(output)
    dataset = open_data(data, output, label=label)
    made = reader.enrol(dataset, recipe, board=board, bits=bits)
    made.save(output)
    unused = [dataset.names[index] for index in made.record["reader"]["unused"]]
    missing = sorted({*map(str, dataset.true_labels)} - {*made.labels}) if recipe == "barcodes" else []
    for name in unused:
        warn(f"note: {name}: could not be read, and was left out")
    for code in missing:
        warn(f"warning: {code} is not enrolled: add a sharper picture of it")
    if as_json:
        say_json({"rows": len(dataset), "unused": unused, "not_enrolled": missing, "model": output})
    else:
        say(f"Learned from {len(dataset) - len(unused)} of {len(dataset)} pictures.\nSaved {output}")
