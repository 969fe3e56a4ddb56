"""The share of a serial line that is payload, and frames a second over USB. Both are simulated, clock by clock."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).parents[1] / "tests"))  # the simulated cables are the tests' own

from figures import SIMULATED, Figure, report
from linked import FRAME_PLAN, ROW_PLAN, frame_model, frames, row_model, rows
from serial_bridge import Wire, bridge_in
from usb_bus import Bus, plug_in

from flawgate.boards import find_board
from flawgate.boards.top import Design
from flawgate.host import connect
from flawgate.models import Inspector

BAUD = 3_000_000


def seconds(device: str, model: Inspector, parts: Any, now: Callable[[], float]) -> float:
    """From the first byte sent to the last result."""
    with connect(device, model, baud=BAUD) as board:
        start = now()
        if board.compare(parts).mismatches:
            sys.exit("the board and the golden model differ")
        return now() - start


def main() -> None:
    pictures, table = frames(4, (300, 300)), rows(36_000)
    jobs = (
        ("frames", frame_model(), FRAME_PLAN, pictures, sum(frame.size for frame in pictures)),
        ("rows of 10 bytes", row_model(), ROW_PLAN, table, 10 * len(table)),
    )
    for board in map(find_board, ("icebreaker", "ulx3s-85f")):
        for name, model, plan, parts, payload in jobs:
            wire = Wire.to_top(Design(model, plan, board, board.clocks_mhz[0], BAUD))
            bridge_in(setattr, wire, delay=0.016)
            share = payload / seconds("simulated", model, parts, wire.now) / (BAUD / 10)
            report(Figure(f"{board.name}, 3 Mbaud, 16 ms bridge, {name}", 100 * share, "% of baud / 10", SIMULATED, 90))

    pictures = [frames(1, (1024, 1024), seed)[0] for seed in range(10)]
    library = plug_in(setattr, Bus(frame_model(), FRAME_PLAN))
    rate = len(pictures) / seconds("usb", frame_model(), pictures, library.now)
    report(Figure("USB high speed, 1024 × 1024", rate, "frames/s", SIMULATED, 25))


if __name__ == "__main__":
    main()
