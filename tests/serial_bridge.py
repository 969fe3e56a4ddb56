"""A board's own top level on a serial line that is simulated bit by bit, and two ways for a driver to reach it."""

import os
import select
import threading
import tty
from collections import deque

import numpy as np
from amaranth.hdl import Cat, ResetInserter, Signal

from flawgate.boards.top import Top
from flawgate.sim.circuit import Circuit

RESET, TRIGGER = 2, 4
REJECT, READY = 2, 4


class Wire:
    """The host's UART, which is ``error`` faster than the board expects, joined to a circuit's lowest pins."""

    def __init__(self, circuit, clock_hz, baud, error=0.0):
        self.circuit, self.clock_hz, self.period = circuit, clock_hz, clock_hz / baud / (1 + error)
        self.pins = 0
        """The circuit's other inputs."""
        self.outputs = np.zeros(1, np.uint32)
        self._levels = np.ones(1, np.uint32)

    @classmethod
    def to_top(cls, design, error=0.0):
        def wire():
            top, reset = Top(design), Signal()
            line = ([top.trigger], [top.reject, top.ready]) if design.ejector else ([], [])
            return ResetInserter(reset)(top), Cat(top.rx, reset, line[0]), Cat(top.tx, line[1])

        key = (
            "top",
            design.inspector.hash,
            design.plan,
            design.board.name,
            design.clock_mhz,
            design.baud,
            design.ejector,
        )
        return cls(Circuit(repr(key), wire), design.clock_mhz * 1e6, design.baud, error)

    def now(self):
        return self.circuit.clocks / self.clock_hz

    def run(self, content, length=0):
        """Sends ``content`` with no pause, idles up to ``length`` bytes' time, and returns what came meanwhile."""
        symbols = np.ones((max(len(content), length), 10), np.uint32)
        symbols[: len(content), 0] = 0
        symbols[: len(content), 1:9] = np.unpackbits(np.frombuffer(content, np.uint8)[:, None], 1, bitorder="little")
        edges = np.ceil(np.arange(symbols.size + 1) * self.period).astype(int)
        self.outputs = self.circuit.play(np.repeat(symbols.ravel(), np.diff(edges)) | self.pins)

        levels, middles = np.append(self._levels, self.outputs & 1), ((np.arange(10) + 0.5) * self.period).astype(int)
        starts, done = [], 0
        for fall in np.flatnonzero(levels[:-1] > levels[1:]).tolist():
            if fall >= done:
                if fall + 1 + middles[-1] >= len(levels):
                    self._levels = levels[fall:]
                    break
                starts, done = [*starts, fall + 1], fall + 1 + middles[-1]
        else:
            self._levels = levels[-1:]
        bits = levels[np.array(starts, int)[:, None] + middles]
        return np.packbits(bits[bits[:, 9] == 1, 1:9], 1, bitorder="little").tobytes()


class Terminal:
    """A pseudo-terminal at ``path``. A thread passes its bytes through ``far_end``, a function like ``Wire.run``."""

    def __init__(self, far_end):
        self.far_end, self._open = far_end, True
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        self.path = os.ttyname(self._slave)
        self._thread = threading.Thread(target=self._serve)
        self._thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.unplug()

    def unplug(self):
        if self._open:
            self._open = False
            self._thread.join()
            os.close(self._master)
            os.close(self._slave)

    def _serve(self):
        os.set_blocking(self._master, False)
        unsent = b""
        while self._open:
            waiting = select.select([self._master], [], [], 0.001)[0]
            unsent += self.far_end(os.read(self._master, 512) if waiting else b"", 32)
            if unsent and select.select([], [self._master], [], 0)[1]:
                unsent = unsent[os.write(self._master, unsent) :]


class Bridge:
    """Stands in for ``serial.Serial`` in simulated time: a bridge that delays every byte to the host."""

    HELD = 4096
    """Bytes that the system takes before a write blocks."""

    def __init__(self, wire, delay, timeout):
        self.wire, self.delay, self.timeout = wire, delay, timeout
        self._unsent, self._delayed, self._arrived = b"", deque(), b""

    @property
    def in_waiting(self):
        return len(self._arrived)

    def write(self, content):
        self._unsent += content
        while len(self._unsent) > self.HELD:
            self._step()

    def read(self, size):
        end = self.wire.now() + self.timeout
        while len(self._arrived) < size and self.wire.now() < end:
            self._step()
        taken, self._arrived = self._arrived[:size], self._arrived[size:]
        return taken

    def close(self):
        pass

    def _step(self):
        sent, self._unsent = self._unsent[:128], self._unsent[128:]
        given = self.wire.run(sent, 128)
        self._delayed.append((self.wire.now() + self.delay, given))
        while self._delayed and self._delayed[0][0] <= self.wire.now():
            self._arrived += self._delayed.popleft()[1]


def bridge_in(patch, wire, delay=0.016):
    """Puts ``wire`` behind any serial port that the driver opens, with ``patch`` a function like setattr."""
    import serial

    from flawgate.host.link.serial_port import SerialPort

    patch(serial, "Serial", lambda *port, timeout, **options: Bridge(wire, delay, timeout))
    patch(SerialPort, "now", staticmethod(wire.now))
