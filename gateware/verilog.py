"""Amaranth to Verilog."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from amaranth.back import rtlil

from ..models.errors import FlawgateError

_YOSYS = [sys.executable, "-c", "import sys, yowasp_yosys; sys.exit(yowasp_yosys.run_yosys(sys.argv[1:]))"]
# opt_dff writes each enable as an `if`, so that an input that is undefined during reset spoils no register.
_PASSES = "proc -norom; flatten; opt_clean; opt_dff; opt_clean; memory_collect"


def to_verilog(component: Any, name: str, ports: Any = None) -> str:
    """One flat Verilog-2005 module, with no source paths in it. ``ports`` default to the component's own."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "top.il").write_text(rtlil.convert(component, name=name, ports=ports, emit_src=False), "utf-8")
        script = f"read_rtlil top.il; {_PASSES}; write_verilog -noattr top.v"
        run = subprocess.run([*_YOSYS, "-q", "-p", script], cwd=folder, capture_output=True, text=True)
        if run.returncode:
            raise FlawgateError(f"Yosys could not write Verilog: {run.stderr.strip()}")
        return Path(folder, "top.v").read_text("utf-8")
