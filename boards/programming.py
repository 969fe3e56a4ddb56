"""Loads a bitstream with the board's usual programmer."""

import os
import subprocess
from pathlib import Path

from ..models.errors import require
from .system_programs import require_program
from .table import Board


def require_programmer(board: Board) -> None:
    require_program(board.program[0], f"programming {board.name}")


def program(bitstream: str | os.PathLike[str], board: Board, flash: bool = False) -> None:
    """With ``flash`` the design outlasts a power cut."""
    require_programmer(board)
    command = [*(board.flash if flash else board.program), str(Path(bitstream).resolve())]
    run = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
    said = "\n".join(run.stdout.strip().splitlines()[-4:])
    require(not run.returncode, f"{command[0]} could not program the board; try `flawgate doctor`. It said:\n{said}")
