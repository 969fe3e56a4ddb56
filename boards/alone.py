"""What a component costs and how fast it runs, alone on a chip."""

import os
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from amaranth.back import rtlil
from amaranth.hdl import Cat, ClockDomain, Const, Module, Signal, Value
from amaranth.lib import wiring

from ..models.budget import Resources
from .flow import Report, place_and_route, synthesise
from .table import BOARDS

CHIPS = {
    "ecp5": f"{BOARDS['ulx3s-85f'].part} --out-of-context".split(),
    "ice40": f"{BOARDS['icebreaker'].part} --pcf-allow-unconstrained".split(),
}


def measure(
    component: wiring.Component,
    family: str = "ecp5",
    route: bool = True,
    seed: int = 1,
    keep: str | os.PathLike[str] | None = None,
) -> Report:
    """Places and routes ``component`` on an ECP5-85F or an iCE40 UP5K, with a register on each port.

    The registers bring the paths from its inputs and its ``ready`` into the timing, and count among the FFs.
    Without ``route`` it stops after packing: the counts are the same, and there is no timing. ``keep`` is a folder
    for the netlist and the logs.
    """
    m = Module()
    m.domains.sync = sync = ClockDomain()
    m.submodules.measured = component
    inputs, outputs = _ports(component)
    inputs.append(sync.rst)
    given, taken = (Signal(len(Cat(side)), reset_less=True) for side in (inputs, outputs))
    m.d.comb += Cat(inputs).eq(given)
    m.d.sync += taken.eq(Cat(outputs))
    if family == "ecp5":
        pins = Signal(len(given))
        m.d.sync += given.eq(pins)
        ports = [sync.clk, pins, taken]
    else:  # nextpnr-ice40 gives every port a pin, and the chip has few
        pins = Signal()
        m.d.sync += given.eq(Cat(pins, given))
        taken.attrs["keep"] = 1
        ports = [sync.clk, pins]
    with TemporaryDirectory() as scratch:
        folder = Path(keep or scratch)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "top.il").write_text(rtlil.convert(m, ports=ports, emit_src=keep is not None), "utf-8")
        synthesise(folder, family)
        report = place_and_route(folder, family, [*CHIPS[family], "--seed", seed, *([] if route else ["--pack-only"])])
    return report if family == "ecp5" else replace(report, resources=report.resources + Resources(luts=-len(given)))


def _ports(component: wiring.Component) -> tuple[list[Any], list[Any]]:
    members = [(member.flow, Value.cast(port)) for _, member, port in component.signature.flatten(component)]
    inputs, outputs = (
        [port for flow, port in members if flow == side and not isinstance(port, Const)]
        for side in (wiring.In, wiring.Out)
    )
    return inputs, outputs
