"""flawgate maps"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ...models.errors import FlawgateError, require
from .options import Json, open_data
from .output import say, say_json


def maps(
    subject: Annotated[str, Argument(metavar="MODEL|RECIPE", help="A .flawgate file, or a recipe's name or file.")],
    picture: Annotated[Path, Argument(metavar="PICTURE")],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write the pictures in.")],
    bits: Annotated[int | None, Option(metavar="N", help="Bits that the camera fills in a 16-bit file.")] = None,
    as_json: Json = False,
) -> None:
    """Save every map that a model or a recipe makes of one picture."""
    from ...models.inspector import Inspector
    from ...models.recipe import find_recipe
    from ..map_pictures import INDEX, save_maps
    from ..readers.plates import zoomed

    model = Inspector.load(subject) if subject.lower().endswith(".flawgate") else None
    require(not model or model.takes_frames, f"{subject}: the model reads a table, so it has no maps")
    data = open_data(picture, model=model, labelled=False)
    require(data.takes_frames and len(data) == 1, f"{picture}: is not one picture")
    require(not output.exists() or not output.samefile(picture.parent), f"{output}: holds the picture; choose another")
    found, frame = model or find_recipe(subject, data.camera(bits), readers=True), data.parts[0]
    kind = model.record.get("reader", {}).get("kind") if model else subject
    try:
        files = save_maps(found, zoomed(frame) if kind == "plates" else frame, output)
    except FlawgateError as error:
        raise FlawgateError(f"{picture}: {error}") from None
    if as_json:
        say_json({"pictures": files, "index": output / INDEX})
    else:
        say(f"Wrote {len(files)} pictures, listed in {output / INDEX}.")
