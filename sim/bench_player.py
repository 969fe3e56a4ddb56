"""The half of the bench that runs inside the simulator: it plays a script and records what comes out."""

import json
import os
import random
from pathlib import Path
from typing import Any, BinaryIO

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import RisingEdge


class Fault(Exception):
    """The circuit broke the rules of a stream."""


@cocotb.test()
async def play(dut: Any) -> None:
    folder = Path(os.environ["FLAWGATE_BENCH"])
    script = json.loads((folder / "script.json").read_text())
    chance = random.Random(script["seed"])
    report: dict[str, Any] = {"runs": [], "fault": None}
    Clock(dut.clk, 2, "ns", impl="gpi").start(start_high=False)
    with (folder / "progress").open("ab", buffering=64) as progress:
        try:
            for run in script["runs"]:
                report["runs"].append(await _play_run(dut, run, script, chance, progress))
        except Fault as fault:
            report["fault"] = f"run {len(report['runs']) + 1}: {fault}"
    (folder / "seen.json").write_text(json.dumps(report))


async def _play_run(
    dut: Any, run: dict[str, Any], script: dict[str, Any], chance: random.Random, progress: BinaryIO
) -> dict[str, Any]:
    edge, beats = RisingEdge(dut.clk), run["beats"]
    inputs = [(dut.i_payload, beats), *((dut[f"side_{name}"], values) for name, values in run["sides"].items())]
    streams = {name: [dut[f"{name}_{m}"] for m in ("valid", "ready", "payload")] for name in ["o", *script["watch"]]}
    seen: dict[str, list[int]] = {name: [] for name in streams}
    clocks: dict[str, list[int]] = {name: [] for name in ["i", *streams]}
    stalled: dict[str, int | None] = dict.fromkeys(streams)
    gap, stall = _Bursts(run["gaps"], chance), _Bursts(run["stalls"], chance)

    for port in dut.i_valid, dut.o_offer, *(port for port, _ in inputs):
        port.value = 0
    dut.rst.value = 1
    await edge
    dut.rst.value = 0

    taken, offered, accepting, clock, moved, linger = 0, False, False, 0, 0, script["linger"] if run["results"] else 0
    while clock - moved < script["patience"]:
        if taken == len(beats) and len(seen["o"]) >= run["results"]:
            if not linger:
                break
            linger -= 1
        if not offered and (moved == clock or taken < len(beats)):
            offered = taken < len(beats) and not gap.now()
            dut.i_valid.value = int(offered)
            for port, values in inputs:  # junk between beats, which the circuit must ignore
                port.value = values[taken] if offered else chance.getrandbits(len(port))
        if accepting == stall.now():
            accepting = not accepting
            dut.o_offer.value = int(accepting)
        await edge
        clock += 1
        if offered and _read(dut.i_ready, clock):
            taken, offered, moved = taken + 1, False, clock
            clocks["i"].append(clock)
            progress.write(b".")
        for name, (valid, ready, payload) in streams.items():
            bits = _read(payload, clock) if _read(valid, clock) else None
            if stalled[name] not in (None, bits):
                raise Fault(f"clock {clock}: stream {name} changed while it was stalled")
            stalled[name] = bits
            if bits is not None and _read(ready, clock):
                seen[name].append(bits)
                clocks[name].append(clock)
                stalled[name], moved = None, clock
    return {"beats": seen, "clocks": clocks}


def _read(port: Any, clock: int) -> int:
    try:
        return int(str(port.value), 2)
    except ValueError:
        raise Fault(f"clock {clock}: {port._name} is undefined ({port.value})") from None


class _Bursts:
    """True on about ``share`` of the clocks: mostly single ones, now and then a stretch that fills every buffer."""

    def __init__(self, share: float, chance: random.Random) -> None:
        self._share, self._chance, self._left = share, chance, 0

    def now(self) -> bool:
        if self._left:
            self._left -= 1
            return True
        if self._chance.random() < self._share / 200:
            self._left = self._chance.randrange(80)
        return self._chance.random() < self._share
