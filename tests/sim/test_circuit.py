import numpy as np
import pytest
from amaranth.hdl import Cat, Module, Signal
from amaranth.lib.memory import Memory
from amaranth.sim import Simulator

from flawgate.models import FlawgateError
from flawgate.sim import circuit, tape
from flawgate.sim.circuit import Circuit


def pipeline():
    """Delays that fork, a ring of delays, a wide register, a memory and initial values."""
    m, given = Module(), Signal(8)
    first, left, right, last, ping, pong = (Signal(8, init=init) for init in (1, 2, 3, 4, 5, 6))
    wide = Signal(40, init=7)
    m.d.sync += [first.eq(given + last), left.eq(first), right.eq(first), last.eq(left)]
    m.d.sync += [ping.eq(pong), pong.eq(ping), wide.eq(Cat(right, wide))]
    m.submodules.memory = memory = Memory(shape=8, depth=4, init=[9])
    write, read = memory.write_port(granularity=4), memory.read_port()
    m.d.comb += [write.addr.eq(given), write.data.eq(last), write.en.eq(given[2:]), read.addr.eq(given[4:])]
    return m, given, Cat(last ^ given, ping, wide[-7:], read.data)


def tangle():
    """Its logic loops through one word, though no bit depends on itself, so it needs several passes to settle."""
    m, given, word, total = Module(), Signal(8), Signal(8), Signal(8)
    m.d.comb += word.eq(Cat(given[0], word[:7]) ^ total)
    m.d.sync += total.eq(total + word)
    return m, given, word


def simulated(wiring, inputs):
    design, given, outputs = wiring()
    seen = []

    async def bench(context):
        for word in inputs:
            context.set(given, word)
            seen.append(context.get(outputs))
            await context.tick()

    simulator = Simulator(design)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return seen


@pytest.mark.parametrize(("wiring", "taped"), [(pipeline, True), (tangle, False)])
def test_compiled_circuit_equals_amaranths_simulator(wiring, taped, monkeypatch, tmp_path):
    sources = []
    monkeypatch.setattr(circuit, "CACHE", tmp_path)
    monkeypatch.setattr(circuit, "on_tape", lambda source: sources.append(tape.on_tape(source)) or sources[-1])
    inputs = np.random.default_rng(0).integers(256, size=3 * tape.SLACK).tolist()
    assert Circuit("test", wiring).play(inputs).tolist() == simulated(wiring, inputs)
    assert ("TAPED" in sources[0]) == taped
    assert Circuit("test", lambda: pytest.fail("made again")).play(inputs).tolist() == simulated(wiring, inputs)


def test_missing_compiler_gets_the_install_line(monkeypatch, tmp_path):
    monkeypatch.setenv("CXX", str(tmp_path / "absent"))
    with pytest.raises(FlawgateError, match=r"needs a C\+\+ compiler.*Install one with: \w+"):
        Circuit("never compiled", pipeline)
