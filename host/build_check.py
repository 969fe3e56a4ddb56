"""Runs the driver against what a build made, and compares with the golden model."""

from pathlib import Path
from tempfile import TemporaryDirectory

from ..boards.bitstream import Placed
from ..boards.rates import latency_clocks
from ..boards.system_programs import require_program
from ..boards.table import Board
from ..boards.top import Design
from ..boards.trial_parts import trial_parts
from ..models.errors import FlawgateError, require
from ..models.progress import task
from ..sim.netlist import NetlistBoard, bitstream_verilog, netlist_verilog
from .link.connection import connect
from .link.transport import LinkError

ROWS, FRAMES = 24, 2
"""Gates simulate slowly, and a fault of synthesis seldom hides."""


def require_checkable(board: Board) -> None:
    require(
        board.family == "ice40",
        f"--check simulates iCE40 builds only: Yosys has no models of {board.name}'s DSPs and block RAM. "
        "Use `flawgate verify`, and `flawgate doctor MODEL --device PORT` once the board is programmed",
    )
    for program in "iverilog", "icebox_vlog":
        require_program(program, "--check")


def check_build(design: Design, placed: Placed) -> dict[str, int]:
    """Raises unless the netlist and, if it has no DSPs, the bitstream decide as the golden model does.

    Returns the number of parts that each was tried on.
    """
    require_checkable(design.board)
    inspector, plan = design.inspector, design.plan
    parts = trial_parts(inspector, plan.max_frame, ROWS)
    parts = parts[1 : 1 + FRAMES] if inspector.takes_frames else parts
    byte_clocks = 10 * design.clock_mhz * 1e6 / (design.baud or 1)
    patience = 0.2 + latency_clocks(inspector, plan) / byte_clocks / NetlistBoard.BYTES_A_SECOND
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        with task("Recovering Verilog"):
            forms = {"synthesised netlist": netlist_verilog(placed, folder)}
            if not placed.report.resources.dsps:
                forms["bitstream"] = bitstream_verilog(design, placed, folder)
        for form, verilog in forms.items():
            try:
                with connect(
                    NetlistBoard(f"the {form}", verilog, design, folder), inspector, timeout=patience
                ) as board:
                    wrong, losses = len(board.compare(parts).mismatches), board.losses
            except LinkError as error:
                raise FlawgateError(f"the {form} does not answer as it should in simulation ({error})") from error
            require(not wrong, f"the {form} differs from the golden model on {wrong} of {len(parts)} parts")
            require(not losses, f"the {form} damaged packets on a clean line")
    return dict.fromkeys(forms, len(parts))
