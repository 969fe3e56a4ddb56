"""Builds models for boards, and prints what place-and-route found beside the estimate.

    python benchmarks/builds.py solar.flawgate:ulx3s-85f paper.flawgate:icebreaker solar.flawgate:ecpix5-85f

Each argument is a model and a board. The exit status is 1 unless every one gives a bitstream.
"""

import argparse
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

from flawgate.boards import build, estimate
from flawgate.gateware.line import Ejector
from flawgate.models import FlawgateError, Inspector


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("builds", nargs="+", metavar="MODEL:BOARD")
    parser.add_argument("--line", action="store_true", help="with the ejector, 250 ms after the trigger")
    arguments, failures = parser.parse_args(), 0
    for model, _, board in (each.rpartition(":") for each in arguments.builds):
        print(f"\n{Path(model).name} on {board}")
        try:
            with TemporaryDirectory() as folder:
                ejector = Ejector.parse("250ms") if arguments.line else None
                built = build(Inspector.load(model), folder, board, ejector=ejector)
        except FlawgateError as error:
            print(f"No bitstream: {error}")
            failures += 1
            continue
        design = built.design
        print(built.text())
        print(f"Clocks: {built.to_json()['clocks']}, seed {built.placed.seed}\n{design.plan}")
        print(
            f"Estimate for the core, without the link: {asdict(estimate(design.inspector, design.plan, design.board))}"
        )
    raise SystemExit(bool(failures))


if __name__ == "__main__":
    main()
