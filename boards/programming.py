"""Loads a bitstream with the board's usual programmer."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from ..models.errors import require
from .table import Board

_PACKAGES = {
    "iceprog": ("fpga-icestorm", "icestorm", "mingw-w64-ucrt-x86_64-icestorm"),
    "openFPGALoader": ("openfpgaloader", "openfpgaloader", "mingw-w64-ucrt-x86_64-openFPGALoader"),
    "icebox_vlog": ("fpga-icestorm", "icestorm", "mingw-w64-ucrt-x86_64-icestorm"),
    "iverilog": ("iverilog", "icarus-verilog", "mingw-w64-ucrt-x86_64-iverilog"),
}


def install_hint(program: str) -> str:
    apt, brew, msys = _PACKAGES.get(program, (program,) * 3)
    hints = {"darwin": f"brew install {brew}", "win32": f"pacman -S {msys} (in MSYS2)"}
    return hints.get(sys.platform, f"sudo apt-get install {apt}")


def require_programmer(board: Board) -> None:
    name = board.program[0]
    require(shutil.which(name), f"{name}, which programs {board.name}, is not installed: {install_hint(name)}")


def program(bitstream: str | os.PathLike[str], board: Board, flash: bool = False) -> None:
    """With ``flash`` the design outlasts a power cut."""
    require_programmer(board)
    command = [*(board.flash if flash else board.program), str(Path(bitstream).resolve())]
    run = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
    said = "\n".join(run.stdout.strip().splitlines()[-4:])
    require(not run.returncode, f"{command[0]} could not program the board; try `flawgate doctor`. It said:\n{said}")
