"""From an inspector to a bitstream that fits its board and meets its timing."""

import json
import os
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..gateware.line import Ejector
from ..gateware.link.uart import check_baud
from ..gateware.plan import Plan
from ..models.atomic import write_atomically
from ..models.errors import FlawgateError, require
from ..models.inspector import Inspector
from .bitstream import Placed, TooLargeError, implement
from .planning import NO_OVERRIDES, RESOURCE_NAMES, Overrides, choose_plan, link_bytes_per_second, shortfall
from .rates import part_bytes, part_clocks, usual_frame
from .table import Board, find_board
from .top import LINE_PINS, Design

SUFFIXES = {"ecp5": ".bit", "ice40": ".bin"}


@dataclass(frozen=True)
class Built:
    design: Design
    placed: Placed
    bitstream: Path
    checked: dict[str, int]
    """What ``check`` simulated, and on how many parts."""

    def to_json(self) -> dict[str, Any]:
        """Rates are parts a second, for a frame of the size ``frame``. The link's is an upper limit."""
        design, report = self.design, self.placed.report
        inspector, plan = design.inspector, design.plan
        return {
            "bitstream": str(self.bitstream),
            "board": design.board.name,
            "model_hash": inspector.hash.hex(),
            "clock_mhz": design.clock_mhz,
            "fmax_mhz": report.clocks["core"][0],
            "clocks": {net: {"fmax_mhz": mhz[0], "clock_mhz": mhz[1]} for net, mhz in report.clocks.items()},
            **asdict(report.resources),
            "seed": self.placed.seed,
            "plan": asdict(plan),
            "baud": design.baud,
            "frame": usual_frame(inspector, plan) if inspector.takes_frames else None,
            "core_rate": design.clock_mhz * 1e6 / part_clocks(inspector, plan),
            "link_rate": link_bytes_per_second(design.baud, design.clock_mhz) / part_bytes(inspector, plan),
            "ejector": design.ejector and asdict(design.ejector),
            "checked": self.checked,
        }

    def text(self) -> str:
        design, about = self.design, self.to_json()
        board, plan = design.board, design.plan
        used = ", ".join(
            f"{about[key]:,} of {getattr(board.chip, key):,} {name}" for key, name in RESOURCE_NAMES.items()
        )
        parts = "frames of {} × {}".format(*about["frame"]) if about["frame"] else "rows"
        link = f"the serial link at {design.baud} baud" if design.baud else "USB"
        core, carried = (f"{about[key]:,.{0 if about[key] >= 100 else 2}f}" for key in ("core_rate", "link_rate"))
        lines = [
            f"Wrote {self.bitstream} for {board.name}: {used}.",
            f"Timing is met at {design.clock_mhz:g} MHz; the place-and-route estimate is {about['fmax_mhz']:.1f} MHz.",
            f"The core takes {core} {parts} a second; {link} carries at most {carried}.",
            ("The largest frame is {} × {}. ".format(*plan.max_frame) if about["frame"] else "")
            + ("It can load a model trained --like this one." if plan.reloadable else "Its model cannot be reloaded."),
            *(
                f"The {what} matches the golden model on {count} parts (simulated)."
                for what, count in self.checked.items()
            ),
        ]
        if design.ejector:
            lines.append("Line pins: " + ", ".join(map("{} {}".format, LINE_PINS, board.line_pins.split())) + ".")
        return "\n".join(lines)


def build(
    inspector: Inspector,
    folder: str | os.PathLike[str],
    board: str | Board | None = None,
    *,
    name: str = "flawgate",
    overrides: Overrides = NO_OVERRIDES,
    ejector: Ejector | None = None,
    check: Callable[[Design, Placed], dict[str, int]] | None = None,
) -> Built:
    """Writes the bitstream, a summary and nextpnr's log to ``folder``, each under ``name``.

    It lowers the clock if it has to. A design that still does not fit or meet timing, or for which ``check`` raises,
    writes nothing.
    """
    board = find_board(board, inspector)
    require(not ejector or inspector.good is not None, "an ejector needs a model with a good class")
    require(not Path(folder).is_file(), f"{folder}: is a file; name a folder")
    path = Path(folder, name + SUFFIXES[board.family])
    try:
        design, placed = _fit(inspector, board, overrides, ejector)
        checked = check(design, placed) if check else {}
    except FlawgateError as error:
        if path.exists():
            raise FlawgateError(f"{error}\n{path} is from an earlier build, and was left as it was") from error
        raise
    built = Built(design, placed, path, checked)
    write_atomically(path, placed.bitstream)
    write_atomically(Path(folder, f"{name}.build.log"), placed.log)
    summary = {**built.to_json(), "bitstream": path.name}
    write_atomically(Path(folder, f"{name}.build.json"), json.dumps(summary, indent=1).encode())
    return built


def clocks_for(board: Board, baud: int | None) -> list[float]:
    """The board's clocks that can time this baud rate. If none can, the least that does."""
    if baud is None:
        return list(board.clocks_mhz)
    return [mhz for mhz in board.clocks_mhz if _times(mhz, baud)] or [4 * baud / 1e6]


def _times(mhz: float, baud: int) -> bool:
    try:
        check_baud(round(mhz * 1e6), baud)
    except FlawgateError:
        return False
    return True


def _fit(inspector: Inspector, board: Board, overrides: Overrides, ejector: Ejector | None) -> tuple[Design, Placed]:
    """An estimate can be too low, so the smallest layout is tried before giving up."""
    needs = board.chip
    for plan in dict.fromkeys(choose_plan(inspector, board, aim, overrides) for aim in ("build", "smallest")):
        try:
            return _meet_timing(inspector, plan, board, overrides.serial_baud(board), ejector)
        except TooLargeError as error:
            needs = error.needs
    room = board.chip if needs.beyond(board.chip) else board.chip * 0.9
    raise FlawgateError(
        f"the design does not fit {board.name}: it needs {shortfall(needs, room)}. Train a smaller model (fewer "
        "--bits, or another --method), lower --pixels, --lanes or --max-frame, or choose a larger --board"
    )


def _meet_timing(
    inspector: Inspector, plan: Plan, board: Board, baud: int | None, ejector: Ejector | None
) -> tuple[Design, Placed]:
    clocks = clocks_for(board, baud)
    while True:
        design = Design(inspector, plan, board, clocks.pop(0), baud, ejector)
        placed = implement(design)
        if placed.bitstream:
            return design, placed
        if not clocks:
            raise FlawgateError(
                f"the design misses timing on {board.name}: it reaches {placed.margin:.0%} of its clock at "
                f"{design.clock_mhz:g} MHz, the lowest that the board and the link allow. Lower --baud, --pixels or "
                "--lanes, give --folded, or choose a faster --board"
            )
        clocks = [mhz for mhz in clocks if mhz <= placed.margin * design.clock_mhz] or clocks[-1:]
