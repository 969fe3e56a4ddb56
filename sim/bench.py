"""A cocotb bench on Icarus Verilog for any component with streams ``i`` and ``o``."""

import json
import logging
import os
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from amaranth.hdl import Module, Signal, Value
from amaranth.lib import data

from ..boards.system_programs import require_program
from ..gateware.verilog import to_verilog
from ..models.errors import FlawgateError, require
from ..models.progress import task


@dataclass(frozen=True)
class Run:
    """What happens from one reset to the next."""

    beats: Sequence[int]
    """The bits of each payload for ``i``."""
    results: int
    """Beats to wait for on ``o``. With 0, the next reset comes right after the last beat is taken."""
    gaps: float = 0.0
    """The share of clocks on which ``i`` offers nothing."""
    stalls: float = 0.0
    """The share of clocks on which ``o`` is not ready."""
    sides: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """Other input ports by name, with their value during each beat."""


@dataclass(frozen=True)
class Seen:
    """What a run gave."""

    beats: dict[str, list[int]]
    """The bits of each payload that passed on ``o`` and on each watched stream."""
    clocks: dict[str, list[int]]
    """When each of them passed, and under "i" when each input was taken, in clocks since the reset."""


def run_bench(
    component: Any,
    runs: Sequence[Run],
    watch: Mapping[str, Any] | None = None,
    seed: int = 0,
    patience: int = 20_000,
    linger: int = 64,
) -> list[Seen]:
    """Simulates ``runs`` in turn. ``watch`` names streams inside the component to record too.

    A run gives up after ``patience`` clocks in which nothing moves, and so returns too few beats. After the last
    result it goes on for ``linger`` clocks, to catch any beat too many. An undefined bit in a result, or an ``o`` that
    changes while it is stalled, raises an error.
    """
    require_program("iverilog", "checking gateware")
    watch = watch or {}
    sides = sorted({name for run in runs for name in run.sides})
    script = {"runs": [asdict(run) for run in runs], "watch": list(watch), "seed": seed}
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        with task("Writing Verilog"):
            module, ports = _harness(component, watch, sides)
            (folder / "bench.v").write_text(to_verilog(module, "bench", ports), "utf-8")
        (folder / "script.json").write_text(json.dumps({**script, "patience": patience, "linger": linger}))
        _simulate_with_progress(folder, sum(len(run.beats) for run in runs))
        report = json.loads((folder / "seen.json").read_text())
    require(not report["fault"], f"the circuit failed its bench: {report['fault']}")
    return [Seen(**seen) for seen in report["runs"]]


def pack(layout: data.Layout, values: Sequence[int]) -> int:
    """The bits of a flat layout whose fields hold ``values``."""
    return sum((int(v) & (2**f.width - 1)) << f.offset for (_, f), v in zip(layout, values, strict=True))


def unpack(layout: data.Layout, bits: int) -> list[int]:
    """The value of each field of a flat layout."""
    payload = layout.from_bits(bits)
    return [payload[name] for name, _ in layout]


def _harness(component: Any, watch: Mapping[str, Any], sides: Sequence[str]) -> tuple[Module, list[Signal]]:
    m = Module()
    m.submodules.circuit = component
    ports = []

    def port(name: str, inner: Any, driven: bool = False) -> None:
        inner = Value.cast(inner)
        ports.append(Signal(len(inner), name=name))
        if not driven:
            m.d.comb += ports[-1].eq(inner)
        elif isinstance(inner, Signal):  # an always-ready stream has a constant here
            m.d.comb += inner.eq(ports[-1])

    port("i_payload", component.i.payload, driven=True)
    port("i_valid", component.i.valid, driven=True)
    port("i_ready", component.i.ready)
    port("o_offer", component.o.ready, driven=True)
    for name, stream in {"o": component.o, **watch}.items():
        for member in "payload", "valid", "ready":
            port(f"{name}_{member}", getattr(stream, member))
    for name in sides:
        port(f"side_{name}", getattr(component, name), driven=True)
    m.d.sync += Signal(name="ticks").eq(1)  # a circuit of plain logic would otherwise have no clock
    return m, ports


def _simulate_with_progress(folder: Path, beats: int) -> None:
    marks = folder / "progress"  # the simulator adds a byte for each beat taken
    marks.touch()
    with task("Simulating with cocotb", beats) as advance, ThreadPoolExecutor(1) as pool:
        simulation, shown = pool.submit(_simulate, folder), 0
        while wait([simulation], timeout=0.2).not_done:
            advance(-shown + (shown := marks.stat().st_size))
        simulation.result()


def _simulate(folder: Path) -> None:
    from cocotb_tools.check_results import get_results
    from cocotb_tools.runner import get_runner

    runner, log = get_runner("icarus"), folder / "log"
    runner.log.setLevel(logging.ERROR)
    common: dict[str, Any] = {"hdl_toplevel": "bench", "build_dir": folder, "log_file": log}
    try:
        runner.build(sources=[folder / "bench.v"], build_args=["-g2005"], timescale=("1ns", "1ns"), **common)
        results = runner.test(
            test_module=f"{__package__}.bench_player",
            # Rewriting asserts would import pytest and every plug-in, which takes longer than most benches.
            extra_env={"COCOTB_REWRITE_ASSERTION_FILES": "", "FLAWGATE_BENCH": os.fspath(folder)},
            **common,
        )
        passed = get_results(results) == (1, 0)  # cocotb exits 0 when a test fails, or when there is none
    except (RuntimeError, SystemExit):
        passed = False
    if not passed:
        raise FlawgateError(f"the simulation did not finish:\n{log.read_text(errors='replace')[-2000:]}")
