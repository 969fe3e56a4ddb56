"""flawgate export"""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from .options import Board, Json, Model, open_data
from .output import say, say_json
from .plan_options import Baked, Lanes, MaxFrame, Pixels, overrides


def export(
    model: Model,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write to.")],
    name: Annotated[
        str | None, Option("--name", metavar="TOP", help="The module's name. Default: the model's, with _core.")
    ] = None,
    inputs: Annotated[
        list[str] | None,
        Option(
            "--input",
            metavar="[COLUMN=]FORMAT",
            help="Take a column, or all, as uint8, int12, q4.12, float32 or the like, and code it in the core.",
        ),
    ] = None,
    vectors: Annotated[
        Path | None, Option("--vectors", metavar="DATA", help="Parts for the bench to send. Default: corner cases.")
    ] = None,
    board: Board = None,
    pixels: Pixels = None,
    lanes: Lanes = None,
    baked: Baked = None,
    max_frame: MaxFrame = None,
    fixed: Annotated[bool, Option("--no-reload", help="Give up a folded core's reload port for speed.")] = False,
    as_json: Json = False,
) -> None:
    """Write the model as a Verilog core with AXI4-Stream ports, with a description and a bench."""
    from contextlib import nullcontext

    from ... import boards
    from ...models.inspector import Inspector

    inspector = Inspector.load(model)
    dataset = open_data(vectors, model=inspector, labelled=False) if vectors else None
    formats = {column or "*": form for column, _, form in (text.rpartition("=") for text in inputs or ())}
    with dataset.naming_parts() if dataset else nullcontext():
        about = boards.export(
            inspector,
            output,
            board,
            name=re.sub(r"\W|^(?=\d)", "_", model.stem[:80], flags=re.ASCII) + "_core" if name is None else name,
            overrides=replace(overrides(pixels, lanes, baked, max_frame), reload=not fixed),
            inputs=formats,
            parts=dataset.parts if dataset else None,
        )
    if as_json:
        say_json(about)
        return
    top, cost = about["top"], about["estimate"]
    say(f"Wrote {about['verilog']}. Beside it, {top}.txt describes the ports and {top}_tb.v is a bench.")
    pace = f" at {about['pixels_per_clock']} pixel(s) a clock" if inspector.takes_frames else ""
    say(
        f"A decision every {about['clocks_per_decision']:,} clock(s){pace}; latency {about['latency_clocks']:,} clocks."
    )
    say(f"Estimate for {about['board']}: {cost['luts']:,} LUTs, {cost['dsps']} DSPs, {cost['brams']} block RAMs.")
    if any("coding" in field for field in about["input"].get("fields", ())):
        say("Some columns enter as codes that you must make; with --input float32, for one, the core makes them.")
