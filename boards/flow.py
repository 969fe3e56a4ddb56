"""From a circuit to a placed and routed chip: Yosys, then nextpnr, and what they report."""

import json
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ..models.budget import Resources
from .tools import run_tool

SYNTHESIS = {"ecp5": "synth_ecp5", "ice40": "synth_ice40 -dsp"}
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
    run_tool("yosys", ["-p", f"read_rtlil top.il; {SYNTHESIS[family]} -top top -json top.json"], folder)


def place_and_route(folder: Path, family: str, options: Iterable[object], name: str = "nextpnr") -> Report:
    """Runs nextpnr on ``top.json``. A clock that is missed shows in the report, and is no error."""
    arguments = ["--json", "top.json", "--report", f"{name}.json", "--timing-allow-fail", *options]
    log = run_tool(f"nextpnr-{family}", arguments, folder, f"{name}.log")
    report = json.loads((folder / f"{name}.json").read_text("utf-8"))
    used = {cell: counts["used"] for cell, counts in report["utilization"].items()}
    used[""] = sum(map(int, re.findall(r"(\d+) LCs used as (?:LUT4 and DFF|DFF only)", log)))
    clocks = {
        net: (min(each["achieved"], _through_multipliers(log)), each["constraint"])
        for net, each in report.get("fmax", {}).items()
        if "PACKER_GND" not in net
    }
    paths = re.findall(r"Critical path report for clock.*?ns routing", log, re.DOTALL)
    resources = Resources(*(used.get(cell, 0) for cell in CELLS[family]))
    return Report(resources, clocks, "\n\n".join(paths).replace("Info: ", ""))


def _through_multipliers(log: str) -> float:
    """nextpnr-ice40 takes a DSP with no register for a clock domain, and leaves the paths through it out of Fmax.

    This is the MHz of the longest way in, the DSP, and the longest way out.
    """
    ways = dict(re.findall(r"Max delay (.*PACKER_GND.*): ([0-9.]+) ns", log))  # those after routing come last
    chained = sum(ends.count("PACKER_GND") == 2 for ends in ways) or "clock '$PACKER_GND" in log
    return 1000 / (sum(map(float, ways.values())) + ICE40_DSP_NS * (1 + chained)) if ways else math.inf
