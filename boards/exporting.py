# amaranth: UnusedElaboratable=no
"""Writes an inspector as a Verilog core, with its description and a bench."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ..gateware.axi import AxiCore
from ..gateware.axi_coding import RowCoder
from ..gateware.axi_formats import row_fields
from ..gateware.verilog import to_verilog
from ..models.atomic import write_atomically
from ..models.budget import Resources
from ..models.classify.row import Row
from ..models.errors import require
from ..models.inspector import Inspector
from ..models.progress import task
from ..models.stage import Stage, in_order
from .export_bench import bench_files
from .export_description import describe_core, description_text
from .planning import NO_OVERRIDES, Overrides, choose_plan, estimate
from .table import Board, find_board
from .trial_parts import trial_parts

# Yosys leaves widening to Verilog, compares with the ends of a range where a bound lies there, and feeds some bits of
# a vector from others.
_HARMLESS = ("WIDTH", "UNSIGNED", "CMPCONST", "CASEOVERLAP", "UNOPTFLAT")


def export(
    inspector: Inspector,
    folder: str | os.PathLike[str],
    board: str | Board | None = None,
    *,
    name: str = "flawgate_core",
    overrides: Overrides = NO_OVERRIDES,
    inputs: str | Mapping[str, str] | None = None,
    parts: Any = None,
) -> dict[str, Any]:
    """Writes the fastest core that fits ``board`` as the module ``name``, and returns its description.

    ``inputs`` declares the formats of a table's columns (see ``row_fields``). The bench sends ``parts``, or corner
    cases if there are none.
    """
    board = find_board(board, inspector)
    require(
        re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,99}", name), f'"{name}" is no Verilog name: use letters, digits and _'
    )
    require(not Path(folder).is_file(), f"{folder}: is a file; name a folder")
    _require_alone(inspector)
    source = inspector.source
    coding = RowCoder(source, row_fields(source, inputs)).cost if isinstance(source, Row) else Resources()
    plan = choose_plan(inspector, replace(board, budget=board.budget + coding * -1), "export", overrides)
    with task("Writing Verilog"):
        core = AxiCore(inspector, plan, inputs)
        files = bench_files(core, name, trial_parts(inspector, plan.max_frame) if parts is None else parts)
        verilog = to_verilog(core, name)
    require(f"module {name}(" in verilog, f'"{name}" is a keyword of Verilog: choose another --name')
    about = {
        **describe_core(core, name),
        "board": board.name,
        "estimate": asdict(estimate(inspector, plan, board) + coding),
    }
    off, on = ("".join(f"/* verilator lint_{turn} {rule} */\n" for rule in _HARMLESS) for turn in ("off", "on"))
    files[f"{name}.v"] = f"// Made by flawgate. {name}.txt describes the ports.\n{off}{verilog}{on}"
    files[f"{name}.json"] = json.dumps(about, indent=1, default=lambda array: array.tolist())
    files[f"{name}.txt"] = description_text(about)
    for file, text in files.items():
        write_atomically(Path(folder, file), text.encode())
    if not plan.reloadable:  # an earlier export's image would pass for this model's
        Path(folder, f"{name}_load.hex").unlink(missing_ok=True)
    return {"verilog": str(Path(folder, f"{name}.v")), **about}


def _require_alone(inspector: Inspector) -> None:
    """An exported core has no driver to run host stages, or to send a frame again."""
    stages = [stage for stage in in_order([inspector.decision]) if isinstance(stage, Stage)]
    hosted = [stage for stage in stages if stage.place != "board"]
    needs = hosted or getattr(inspector.source, "tables", ())
    names = ", ".join(dict.fromkeys(f'"{stage.kind}"' for stage in needs))
    why = "run on the host" if hosted else "need the host between passes over the frame"
    require(not needs, f"this model cannot be exported: its stages {names} {why}. Use `flawgate build` and the driver")
