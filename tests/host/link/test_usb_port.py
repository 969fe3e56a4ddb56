"""The driver against LUNA's device, simulated at its UTMI port."""

import numpy as np
import pytest
from linked import ROW_PLAN, row_model, rows
from usb_bus import Bus, plug_in

from flawgate.host import LinkError, connect
from flawgate.host.link.packets import Unsealer, seal


@pytest.fixture
def bus():
    return Bus(row_model(), ROW_PLAN)


@pytest.mark.parametrize("faults", [0, 0.05])
def test_naks_and_retried_packets_lose_nothing(bus, faults, monkeypatch):
    model, parts = row_model(), rows(12_000)
    plug_in(monkeypatch.setattr, bus)
    with connect("usb", model) as board:
        bus.faults = faults
        assert np.array_equal(board.decide(parts), model.decide(model.features(parts)))
        assert board.losses == 0
    assert all(bus.seen[event] for event in ("out nak", "in nak"))
    assert not faults or all(bus.seen[event] for event in ("out retried", "in retried", "in repeated"))


def test_zero_length_packets_pass_both_ways(bus):
    def replies(requests):
        assert bus.write(1, b"") and bus.write(1, requests[:100]) and bus.write(1, b"") and bus.write(1, requests[100:])
        bus.circuit.play(np.zeros(20_000))
        return [packet for _ in range(4) if (packet := bus.read(0x81)) is not None]

    # Five identities of 45 bytes, 22 statuses of 13 and the closing zero fill one packet exactly.
    start, poll, pause = seal(bytes([2, 1])), seal(bytes([0, 1])), bytes(100)
    for request in [start] * 5 + [poll] * 21:
        assert bus.write(1, request + pause)
    full, empty = replies(poll)
    assert (len(full), empty, len(Unsealer()(full))) == (512, b"", 27)


def test_busy_unplugged_and_absent_boards_are_named(bus, monkeypatch):
    library = plug_in(monkeypatch.setattr, bus)
    with connect("usb", row_model()) as board:
        board.predict(rows(1))
    with connect("usb", row_model()) as board:  # in step again, wherever the data toggles stood
        assert (board.inspect(rows(9)), board.losses) == (row_model().inspect(rows(9)), 0)
        with pytest.raises(LinkError, match="the board is busy"):
            connect("usb", row_model())
        library.attached = False
        with pytest.raises(LinkError, match="the board is gone"):
            board.predict(rows(9))
    with pytest.raises(LinkError, match="no board is attached"):
        connect("usb", row_model())
