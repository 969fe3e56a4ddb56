"""The driver, pyserial and a pseudo-terminal in front of a board's own top level."""

import threading

import numpy as np
import pytest
from linked import ROW_PLAN, row_model, rows
from serial_bridge import READY, REJECT, RESET, TRIGGER, Terminal, Wire, bridge_in

from flawgate.boards import find_board
from flawgate.boards.rates import part_clocks
from flawgate.boards.top import Design
from flawgate.gateware.line import Ejector
from flawgate.host import LineWarning, LinkError, connect

PATIENT = 30
"""A time-out that a busy machine does not reach."""


def wire_of(error=0.0, model=None):
    """A bit is four clocks, the fewest that a board may have."""
    design = Design(
        model or row_model(), ROW_PLAN, find_board("icebreaker"), 0.4, 100_000, Ejector(delay=40_000, width=10)
    )
    return Wire.to_top(design, error)


@pytest.mark.parametrize("error", [-0.02, 0.02])
def test_baud_error_of_two_per_cent_loses_nothing(error):
    model, parts = row_model(), rows(1500)
    with Terminal(wire_of(error).run) as terminal, connect(terminal.path, model, timeout=PATIENT) as board:
        assert board.inspect(parts) == model.inspect(parts)
        assert (board.losses, board.clocks) == (0, None)


def test_core_slower_than_the_line_is_kept_busy(monkeypatch):
    model, parts = row_model(boxes=200), rows(2000)
    wire = wire_of(model=model)
    bridge_in(monkeypatch.setattr, wire)
    with connect("port", model, baud=100_000) as board:
        assert board.inspect(parts) == model.inspect(parts)
    assert board.losses and wire.circuit.clocks < 1.2 * len(parts) * part_clocks(model, ROW_PLAN)


def test_board_reset_is_named_and_the_next_connection_works(monkeypatch):
    model, parts, wire = row_model(), rows(100), wire_of()
    bridge_in(monkeypatch.setattr, wire)
    with connect("port", row_model(1), baud=100_000, load=True) as board:
        wire.circuit.play([1 | RESET])
        with pytest.raises(LinkError, match="the board was reset"):
            board.predict(parts)
    with connect("port", row_model(1), baud=100_000) as board:  # its name lasts as long as its model does
        assert board.inspect(parts) == row_model(1).inspect(parts) != model.inspect(parts)


def test_unplugged_bridge_is_named():
    with Terminal(wire_of().run) as terminal, connect(terminal.path, row_model(), timeout=PATIENT) as board:
        terminal.unplug()
        with pytest.raises(LinkError, match="the port is gone: its cable was pulled"):
            board.predict(rows(10))


def test_busy_port_is_named():
    with Terminal(wire_of().run) as terminal, connect(terminal.path, row_model(), timeout=PATIENT) as board:
        with pytest.raises(LinkError, match="the port is busy"):
            connect(terminal.path, row_model())
        assert board.inspect(rows(10)) == row_model().inspect(rows(10))


@pytest.mark.parametrize(
    ("far_end", "message"),
    [
        (lambda content, length: b"", "nothing answers"),
        (lambda content, length: content, "not flawgate's protocol"),
        (lambda content, length: b"login: ", "not flawgate's protocol"),
    ],
)
def test_silent_echoing_and_foreign_ports_are_named(far_end, message):
    with Terminal(far_end) as terminal, pytest.raises(LinkError, match=message):
        connect(terminal.path, row_model(), timeout=0.4)


def test_absurd_baud_rate_is_refused():
    with Terminal(lambda content, length: b"") as terminal, pytest.raises(LinkError, match="cannot be opened"):
        connect(terminal.path, row_model(), baud=10**12)


def test_absent_port_and_plain_file_are_named(tmp_path):
    with pytest.raises(LinkError, match="no such port"):
        connect(tmp_path / "absent", row_model())
    (tmp_path / "file").write_text("kept")
    with pytest.raises(LinkError, match="cannot be opened as a serial port"):
        connect(tmp_path / "file", row_model())
    assert (tmp_path / "file").read_text() == "kept"


class Conveyor:
    """Triggers parts from a source's thread, and notes at which of them the reject pin fired."""

    def __init__(self):
        self.wire, self.lock = wire_of(), threading.Lock()
        self.wire.circuit.play(np.ones(1_700_000))  # the line rejects until it is sure that no part is on the way
        self.triggered, self.rejecting, self.ready = [], [], False

    def run(self, content, length):
        with self.lock:
            given = self.wire.run(content, length)
            self.watch(self.wire.outputs)
        return given

    def watch(self, outputs):
        self.rejecting += (self.wire.circuit.clocks - len(outputs) + np.flatnonzero(outputs & REJECT)).tolist()
        self.ready = bool(outputs[-1] & READY)

    def trigger(self):
        with self.lock:
            self.triggered.append(self.wire.circuit.clocks)
            self.watch(self.wire.circuit.play([1 | TRIGGER] * 10 + [1] * 1000))

    def rejected(self):
        self.watch(self.wire.circuit.play(np.ones(1_700_000)))
        return [clock + 1_600_200 in self.rejecting for clock in self.triggered]


def test_live_results_work_the_ejector_and_no_part_passes_on_anothers_frame(tmp_path):
    model, conveyor, answered = row_model(), Conveyor(), threading.Semaphore(0)
    good, flawed = (rows(200)[model.predict(rows(200)) == label][0] for label in ("good", "flawed"))
    ready = []
    script = [(1, good), (1, flawed), (1, good), (2, good), (0, good), (0, good), (1, good), (1, flawed)]

    def camera():
        for triggers, row in script:
            for _ in range(triggers):
                conveyor.trigger()
            yield row
            answered.acquire()

    with Terminal(conveyor.run) as terminal, connect(terminal.path, model, timeout=PATIENT) as board:
        with pytest.warns(LineWarning) as caught:
            for _ in board.stream(camera(), log=tmp_path / "log.csv", camera_delay=PATIENT):
                ready.append(conveyor.ready)
                answered.release()
        conveyor.trigger()
        board.predict([good])  # no business of the line's
    assert conveyor.rejected() == [False, True, False, True, False, False, True, True]
    assert any(ready) and not conveyor.ready
    assert ["behind" in str(warning.message) for warning in caught] == [True, False]
    numbers = [line.split(",")[1] for line in (tmp_path / "log.csv").read_text().splitlines()[1:]]
    assert numbers == ["1", "2", "3", "", "5", "", "6", "7"]
