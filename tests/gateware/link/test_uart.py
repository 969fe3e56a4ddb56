import numpy as np
import pytest
from amaranth.hdl import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.fifo import SyncFIFO
from serial_bridge import Wire

from flawgate.gateware.link.uart import Receiver, Transmitter, check_baud
from flawgate.models import FlawgateError
from flawgate.sim.circuit import Circuit

PERIODS = 4, 5, 6.01, 6.5, 50 / 3, 104.17
"""Clocks in a bit."""


def echoes():
    m, rx, chosen, sent = Module(), Signal(), Signal(3), []
    for period in PERIODS:
        receiver, queue, transmitter = Receiver(period, 1), SyncFIFO(width=8, depth=16), Transmitter(period, 1)
        m.submodules += [receiver, queue, transmitter]
        m.d.comb += receiver.rx.eq(rx)
        wiring.connect(m, receiver.o, queue.w_stream)
        wiring.connect(m, queue.r_stream, transmitter.i)
        sent.append(transmitter.tx)
    return m, Cat(rx, chosen), Cat(sent).bit_select(chosen, 1)


def wire_of(period, error):
    wire = Wire(Circuit(f"echoes {PERIODS}", echoes), period, 1, error)
    wire.pins = PERIODS.index(period) << 1
    wire.run(b"", 2)
    return wire


@pytest.mark.parametrize("error", [-0.02, 0, 0.02])
@pytest.mark.parametrize("period", PERIODS)
def test_bytes_back_to_back_survive_two_per_cent_of_baud_error(period, error):
    content = np.random.default_rng(0).permutation(256).astype(np.uint8).tobytes() + b"\0\0\xff\xff"
    assert wire_of(period, error).run(content, 300) == content


def test_a_wrong_rate_is_not_understood():
    assert wire_of(50 / 3, 0.1).run(b"flawgate", 30) != b"flawgate"


def test_a_glitch_is_no_byte():
    wire = wire_of(50 / 3, 0)
    wire.circuit.play([wire.pins] * 3)
    assert wire.run(b"", 3) + wire.run(b"a", 4) == b"a"


@pytest.mark.parametrize("baud", [12e6, 8e6, 5e6, 0])
def test_a_rate_that_the_clock_cannot_sample_is_refused(baud):
    with pytest.raises(FlawgateError, match="baud"):
        check_baud(24e6, baud)
