"""From a circuit to a placed and routed chip: Yosys, then nextpnr, and what they report."""

import json
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..models.budget import Resources
from .tools import ToolError, run_tool

_ICE40 = "synth_ice40 -dsp -top top -run"
# Registers are split into bits first, since those that nothing reads may rightly be undriven.
_UNDRIVEN = "design -save whole; simplemap t:$*dff*; opt_clean; check -assert; design -load whole"
SYNTHESIS = {
    "ecp5": ["synth_ecp5 -top top -json top.json"],
    # Yosys can pack one register into two iCE40 DSPs, which leaves a wire undriven and the circuit wrong with no error.
    # The check finds that. The second script then keeps all registers out of the DSPs.
    "ice40": [
        f"{_ICE40} :coarse; {before}; {_ICE40} coarse:map_ram; {_UNDRIVEN}; {_ICE40} map_ram: -json top.json"
        for before in ("", "setattr -set keep 1 t:$dff %co1:+[Q] w:* %i")
    ],
}
CELLS = {
    "ecp5": ("TRELLIS_COMB", "TRELLIS_FF", "MULT18X18D", "DP16KD"),
    "ice40": ("ICESTORM_LC", "", "ICESTORM_DSP", "ICESTORM_RAM"),
}
ICE40_DSP_NS = 11
"""The slowest way through a 16 × 16 multiplier in IceStorm's timing tables, rounded up."""


@dataclass(frozen=True)
class Report:
    resources: Resources
    clocks: dict[str, tuple[float, float]] = field(default_factory=dict)
    """For each clock net, the MHz that it reaches and the MHz that it was constrained to. Empty before routing."""
    critical_path: str = ""

    @property
    def fmax_mhz(self) -> float:
        """Of the slowest clock, or 0 before routing."""
        return min((reached for reached, _ in self.clocks.values()), default=0.0)

    def __str__(self) -> str:
        used = self.resources
        counts = f"{used.luts} LUTs, {used.ffs} FFs, {used.dsps} DSPs, {used.brams} block RAMs"
        return f"{counts}, {self.fmax_mhz:.1f} MHz" if self.clocks else counts


def synthesise(folder: Path, family: str) -> None:
    """From ``top.il`` to ``top.json``."""
    *first, last = (["-p", f"read_rtlil top.il; {script}"] for script in SYNTHESIS[family])
    for arguments in first:
        with suppress(ToolError):
            run_tool("yosys", arguments, folder)
            return
    run_tool("yosys", last, folder)


def place_and_route(folder: Path, family: str, options: Iterable[object], name: str = "nextpnr") -> Report:
    """Runs nextpnr on ``top.json``. A clock that is missed shows in the report, and is no error."""
    arguments = ["--json", "top.json", "--report", f"{name}.json", "--timing-allow-fail", *options]
    arguments += ["--detailed-timing-report"] * (family == "ice40" and "--pack-only" not in arguments)
    log = run_tool(f"nextpnr-{family}", arguments, folder, f"{name}.log")
    report = json.loads((folder / f"{name}.json").read_text("utf-8"))
    used = {cell: counts["used"] for cell, counts in report["utilization"].items()}
    used[""] = sum(map(int, re.findall(r"(\d+) LCs used as (?:LUT4 and DFF|DFF only)", log)))
    through = _through_multipliers(report, log)
    clocks = {
        net: (min(each["achieved"], through), each["constraint"])
        for net, each in report.get("fmax", {}).items()
        if "PACKER_GND" not in net
    }
    paths = re.findall(r"Critical path report for clock.*?ns routing", log, re.DOTALL)
    resources = Resources(*(used.get(cell, 0) for cell in CELLS[family]))
    return Report(resources, clocks, "\n\n".join(paths).replace("Info: ", ""))


def _through_multipliers(report: dict[str, Any], log: str) -> float:
    """nextpnr-ice40 times a DSP as if it had registers on both sides, and so leaves out the multiplication.

    This is the MHz of the longest way into a DSP, the DSP, and the longest way out of one that has no register.
    """
    ends = [(net, end) for net in report.get("detailed_net_timings", ()) for end in net["endpoints"]]
    inward = [(net["driver"], end["delay"][-1]) for net, end in ends if end["cell"].endswith("_DSP")]
    if not inward:
        return math.inf
    outward = dict(re.findall(r"Max delay \w+ \$PACKER_GND\S* *-> (.*): ([0-9.]+) ns", log))  # the last are routed
    way_in = max(delay + ICE40_DSP_NS * driver.endswith("_DSP") for driver, delay in inward)
    return 1000 / (way_in + ICE40_DSP_NS + max(map(float, outward.values()), default=0))
