import numpy as np
import pytest
from amaranth.hdl import ClockDomain, Module
from amaranth.sim import Simulator

from flawgate.gateware.line import PATIENCE, Ejector, Line
from flawgate.models import FlawgateError

TICK = 2
DELAY, WIDTH = 100, 6
START = (DELAY + WIDTH + 5) * TICK
"""The clock by which the start-up rejection is over."""


def play(clocks, triggers=(), verdicts=(), alive=(), resets=(), steps=(), ejector=None, depth=8):
    """The reject and ready pins and the part number on each clock. Verdicts are (clock, part, passed)."""
    m = Module()
    m.domains.sync = sync = ClockDomain()
    m.submodules.line = line = Line(ejector or Ejector(DELAY, WIDTH), TICK * 10_000, depth)
    given, seen = {clock: rest for clock, *rest in verdicts}, []

    async def bench(ctx):
        for clock in range(clocks):
            for pin, times in (line.trigger, triggers), (line.alive, alive), (sync.rst, resets), (line.encoder, steps):
                ctx.set(pin, clock in times)
            ctx.set(line.verdict.valid, clock in given)
            ctx.set(line.verdict.payload, dict(zip(("part", "passed"), given.get(clock, (1, 1)), strict=True)))
            seen.append((await ctx.tick().sample(line.reject, line.ready, line.parts))[2:])

    simulator = Simulator(m)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return np.array(seen).T


def rejected(reject, triggers):
    """Whether the pin is high as each part meets the ejector."""
    return [bool(reject[trigger + (DELAY + WIDTH // 2 + 2) * TICK]) for trigger in triggers]


def test_pin_fires_after_the_delay_for_the_width():
    reject, _, parts = play(START + 300, [START], [(START + 50, 1, 0)])
    high = np.flatnonzero(reject[START:])
    assert parts[-1] == 1 and len(high) == high[-1] - high[0] + 1
    assert 0 <= high[0] - DELAY * TICK <= 8 and abs(len(high) - WIDTH * TICK) <= TICK


def test_only_a_part_passed_in_time_passes():
    triggers = [START + 30 * k for k in range(7)]
    verdicts = [
        (triggers[0] + 100, 1, 1),
        (triggers[1] + 100, 2, 0),
        (triggers[1] + 102, 2, 1),  # a second verdict cannot save a part
        (triggers[3] + 100, 4, 1),  # part 3 gets none
        (triggers[4] + 100, 5, 1),
        (triggers[4] + 104, 5, 0),  # but it can reject one
        (triggers[5] + DELAY * TICK + 10, 6, 1),  # late
        (triggers[6] - 15, 7, 1),  # ahead of its trigger
    ]
    reject, _, _ = play(START + 420, triggers, verdicts)
    assert rejected(reject, triggers) == [False, True, True, False, True, True, True]


def test_random_parts_reuse_the_memory_without_inheriting_a_pass():
    chance = np.random.default_rng(0)
    triggers = (START + np.cumsum(chance.integers(28, 40, 80))).tolist()
    fates = chance.choice(["pass", "fail", "none"], len(triggers))
    # Each verdict comes within a few clocks of a later part's trigger, so that they meet at the memory.
    times = np.array([*triggers[2:], triggers[-1] + 30, triggers[-1] + 60]) + chance.integers(-1, 5, len(triggers))
    verdicts = [(int(times[k]), k + 1, int(fate == "pass")) for k, fate in enumerate(fates) if fate != "none"]
    reject, _, parts = play(triggers[-1] + 240, set(triggers), verdicts)
    assert rejected(reject, triggers) == list(fates != "pass") and parts[-1] == 80


def test_a_bouncing_trigger_is_one_part():
    assert play(200, [50, 51, 54, 58, 59, 66, 150])[2][[140, -1]].tolist() == [1, 2]


def test_reset_rejects_all_that_was_on_the_way():
    reset = START + 60
    reject, ready, _ = play(reset + 300, [START], [(START + 20, 1, 1)], alive=range(0, 999, 50), resets=[reset])
    assert not reject[START:reset].any() and ready[START:reset].all()
    assert reject[reset + 1 : reset + (DELAY + WIDTH - 1) * TICK].all() and not ready[reset + 1 : reset + 190].any()
    assert not reject[-1] and ready[-1]


def test_more_parts_than_it_can_track_are_all_rejected():
    triggers = [START + 30 * k for k in range(5)]
    later = triggers[-1] + 260
    verdicts = [(trigger + 10, k + 1, 1) for k, trigger in enumerate([*triggers, later])]
    reject, _, _ = play(later + 240, [*triggers, later], verdicts, depth=4)
    assert rejected(reject, [*triggers, later]) == [True] * 5 + [False]


def test_ready_falls_when_the_host_goes_quiet():
    _, ready, _ = play(START + PATIENCE * TICK + 20, alive=[START])
    assert not ready[:START].any() and ready[START + 3 : START + (PATIENCE - 2) * TICK].all() and not ready[-1]


def test_encoder_counts_set_the_place_however_the_belt_moves():
    steps = [*range(10, 60, 10), 120, 130, 140, 400, 410, 420]
    reject, _, _ = play(450, [100], steps=steps, ejector=Ejector(5, WIDTH, encoder=True))
    assert reject[:50].all() and not reject[100:410].any() and reject[417:423].all() and not reject[-1]


def test_ejector_settings_are_read_with_their_units():
    assert Ejector.parse("1.5s", "0.3 ms") == Ejector(15000, 3)
    assert Ejector.parse("1200counts") == Ejector(1200, 200, encoder=True)
    for wrong in ("250", "20ms"), ("0ms", "20ms"), ("1s", "5counts"), ("-1s", "20ms"):
        with pytest.raises(FlawgateError):
            Ejector.parse(*wrong)
