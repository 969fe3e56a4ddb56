import operator
import random
from functools import partial, reduce

import numpy as np
import pytest
from amaranth.hdl import Array, Cat, ClockDomain, Module, Mux, Shape, Signal
from amaranth.lib.memory import Memory
from amaranth.sim import Simulator

from flawgate.models import FlawgateError
from flawgate.sim import circuit, cpp_blocks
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
    """Its logic loops through one word, though no bit depends on itself."""
    m, given, word, total = Module(), Signal(8), Signal(8), Signal(8)
    m.d.comb += word.eq(Cat(given[0], word[:7]) ^ total)
    m.d.sync += total.eq(total + word)
    return m, given, word


def sleeper():
    """Blocks that rest for long, and that only a write to a wide memory wakes."""
    m, given, slow, word = Module(), Signal(8), Signal(8), Signal(150)
    m.submodules.memory = memory = Memory(shape=150, depth=3, init=[2**150 - 3])
    write, plain = memory.write_port(granularity=50), memory.read_port(domain="comb")
    through = memory.read_port(transparent_for=[write])
    with m.If(given < 16):
        m.d.sync += slow.eq(given * 17)
    m.d.comb += [write.addr.eq(given[3]), write.data.eq(given.replicate(19)), write.en.eq(Mux(given > 231, given, 0))]
    m.d.comb += [through.addr.eq(slow[0]), through.en.eq(slow[1:3].any()), plain.addr.eq(slow[3])]
    m.d.sync += word.eq(plain.data)
    return m, given, Cat(each[start : start + 5] for each in (word, through.data) for start in (0, 62, 126))


WIDTHS = 1, 2, 7, 32, 33, 63, 64, 65, 100, 128, 129, 200
PLAIN = ["add", "sub", "and_", "or_", "xor", "lt", "le", "gt", "ge", "eq", "ne"]
OPERATIONS = [
    *(lambda a, b, c, name=name: getattr(operator, name)(a, b) for name in PLAIN),
    lambda a, b, c: Cat(a < Cat(b[0], a[1:]), a == Cat(a[:-1], b[0]), a.any(), a.all(), a.xor(), a.bool()),
    lambda a, b, c: a[:64].as_signed() * b[:40],
    lambda a, b, c: -a,
    lambda a, b, c: ~a,
    lambda a, b, c: a << c[:7],
    lambda a, b, c: a >> c[:8],
    lambda a, b, c: a >> c.as_unsigned(),
    lambda a, b, c: Cat(a << 5, b >> 3),
    lambda a, b, c: a.bit_select(c[:8], 70),
    lambda a, b, c: a.word_select(c[:4], 9),
    lambda a, b, c: Mux(c[0], a, b),
    lambda a, b, c: Array([a, b, 5, -1])[c[:2]],
]


def jumble(seed):
    """Every operation, on words of any width and sign, under conditions and in slices."""
    chance, m, given = random.Random(seed), Module(), Signal(32)
    noise = Signal(200)
    m.d.sync += noise.eq(Cat(given, noise))
    words = [Signal(Shape(width, signed)) for width in WIDTHS for signed in (False, True)]
    m.d.comb += [word.eq(noise if word.shape().signed else noise[-len(word) :]) for word in words]
    results = []
    for operation in OPERATIONS * 3:
        value = operation(*chance.sample(words, 3))
        word, domain = Signal(min(len(value) + 1, 200)), chance.choice(["comb", "sync"])
        m.d[domain] += word.eq(value)
        with m.Switch(given[:5]), m.Case("1-0-1", 2):
            with m.If(given[5]):
                m.d[domain] += word[len(word) // 3 :].eq(chance.choice(words))
            with m.Elif(given[6]):
                m.d[domain] += word.bit_select(given[7:9], 3).eq(given[10:])
        results.append(folded := Signal(32))
        m.d.sync += folded.eq(reduce(operator.xor, (word[k : k + 32] for k in range(0, len(word), 32))))
    return m, given, reduce(operator.xor, (each.rotate_left(k) for k, each in enumerate(results)))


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


@pytest.mark.parametrize("wiring", [pipeline, tangle, sleeper, *(partial(jumble, seed) for seed in range(3))])
def test_compiled_circuit_equals_amaranths_simulator(wiring, monkeypatch, tmp_path):
    monkeypatch.setattr(circuit, "CACHE", tmp_path)
    monkeypatch.setattr(cpp_blocks, "BLOCK", 2)
    chance = np.random.default_rng(0)
    inputs = np.repeat(chance.integers(2**32, size=200), chance.choice([1, 1, 1, 12], 200)).tolist()
    expected = simulated(wiring, inputs)
    assert Circuit("test", wiring).play(inputs).tolist() == expected
    assert Circuit("test", lambda: pytest.fail("made again")).play(inputs).tolist() == expected


def test_second_clock_is_refused():
    def wiring():
        m, given, seen = Module(), Signal(), Signal()
        m.domains.other = other = ClockDomain(reset_less=True)
        m.d.comb += other.clk.eq(given)
        m.d.other += seen.eq(~seen)
        return m, given, seen

    with pytest.raises(NotImplementedError, match="one clock"):
        Circuit("two clocks", wiring)


def test_missing_compiler_gets_the_install_line(monkeypatch, tmp_path):
    monkeypatch.setenv("CXX", str(tmp_path / "absent"))
    with pytest.raises(FlawgateError, match=r"needs a C\+\+ compiler.*Install one with: \w+"):
        Circuit("never compiled", pipeline)
