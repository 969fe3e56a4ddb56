"""Drives an exported core with cocotbext-axi, with random pauses on every stream. It runs inside the simulator."""

import json
import random
from pathlib import Path

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, with_timeout
from cocotbext.axi import AxiStreamBus, AxiStreamFrame, AxiStreamSink, AxiStreamSource


@cocotb.test()
async def play(dut):
    """Each step of steps.json sends packets to a port and waits for some results, which go to results.json."""
    chance, results = random.Random(0), []
    Clock(dut.aclk, 10, "ns").start()
    dut.aresetn.value = 0
    await ClockCycles(dut.aclk, 2)

    def attach(kind, prefix):
        end = kind(AxiStreamBus.from_prefix(dut, prefix), dut.aclk, dut.aresetn, reset_active_level=False)
        end.set_pause_generator(iter(lambda: chance.random() < 0.4, None))
        return end

    sink = attach(AxiStreamSink, "m_axis")
    sources = {
        name: attach(AxiStreamSource, name) for name in ("s_axis", "s_axis_load") if hasattr(dut, f"{name}_tdata")
    }
    await ClockCycles(dut.aclk, 2)
    dut.aresetn.value = 1
    for step in json.loads(Path("steps.json").read_text()):
        for name, value in step.get("set", {}).items():
            getattr(dut, name).value = value
        source = sources[step.get("port", "s_axis")]
        for content, marks in step["packets"]:
            await source.send(AxiStreamFrame(bytes(content), tuser=marks))
        await with_timeout(source.wait(), 1, "ms")
        for _ in range(step["results"]):
            results.append(list((await with_timeout(sink.recv(), 1, "ms")).tdata))
    await ClockCycles(dut.aclk, 200)
    assert sink.empty()
    Path("results.json").write_text(json.dumps(results))
