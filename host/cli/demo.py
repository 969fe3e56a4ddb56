"""flawgate demo"""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from ..shell import quoted
from .options import Json
from .output import say, say_json, warn


def demo(
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="Where to write.")] = Path("flawgate-demo"),
    as_json: Json = False,
) -> None:
    """Train on real solar cells, and run unseen ones on the virtual board."""
    from ..demo import CREDIT, HELD_OUT, run_demo, solar_cells

    cells = solar_cells()
    warn(f"{CREDIT}\n\nTraining on {len(cells) - HELD_OUT} cells and holding {HELD_OUT} out. This takes a few minutes.")
    done = run_demo(output, cells, HELD_OUT)
    frames = len(done.held_out.data)
    if as_json:
        figures = {"mismatches": done.mismatches, "frames": frames, "clocks": done.clocks}
        files = {"model": done.model, "report": done.report, "cells": done.cells, "credit": CREDIT}
        say_json({**done.inspector.record["scores"], **figures, **files, "held_out": done.held_out.score.to_json()})
    else:
        from ...models.training.summary import summary

        model, copies = quoted(done.model), quoted(done.cells)
        say(f"\n{summary(done.inspector)}")
        say("The verdict is on a factory's limits, a hard test for these cells.\n")
        say(f"The virtual board (simulated gateware) took {frames} unseen cells as pixels, in {done.clocks:,} clocks.")
        say(f"Mismatches with the golden model: {done.mismatches}\n")
        say(f"Open {done.report} to see how those cells were decided. Then try:\n")
        say(f"  flawgate show {model}")
        say(f"  flawgate predict {model} {copies}")
        say(f"  flawgate verify {model} {copies}")
        say(f"  flawgate export {model} -o {quoted(output / 'core')}")
        say(f"  flawgate build {model} -o {quoted(output / 'bitstream')}")
    if done.mismatches:
        raise Exit(1)
