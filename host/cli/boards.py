"""flawgate boards"""

from dataclasses import asdict

from .options import Json
from .output import say_json, say_table


def boards(as_json: Json = False) -> None:
    """List the boards that flawgate builds for."""
    from ...boards.table import BOARDS

    if as_json:
        say_json({"boards": [asdict(board) for board in BOARDS.values()]})
        return
    rows = [
        (
            *(board.name, board.family, board.chip.luts, board.chip.dsps, board.chip.brams, board.clocks_mhz[0]),
            "USB high speed, or " * board.usb + f"serial up to {board.max_baud / 1e6:g} Mbaud",
        )
        for board in BOARDS.values()
    ]
    say_table(("board", "family", "LUTs", "DSPs", "block RAMs", "MHz", "link"), rows)
