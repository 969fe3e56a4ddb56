"""A serial port as a transport."""

import errno
import time

import serial

from .transport import LinkError

_SLICE = 1024
"""Bytes written between two reads, so that the system's small receive buffer never overflows."""
_LATENCY = 0.05
"""Seconds that a round trip may take. A bridge holds a short reply for 16 ms."""


class SerialPort:
    now = staticmethod(time.monotonic)

    def __init__(self, port: str, baud: int, timeout: float) -> None:
        self.name = f"{port} at {baud} baud"
        self.slowness = 10 / baud
        self.window = max(_SLICE, int(_LATENCY / self.slowness))
        try:
            patience = timeout + 4 * _SLICE * self.slowness
            self._port = serial.Serial(port, baud, timeout=0.005, write_timeout=patience, exclusive=True)
        except (OSError, ValueError, OverflowError) as error:
            raise LinkError(f"{port}: {_refusal(error)}") from error

    def exchange(self, content: bytes, wait: bool) -> bytes:
        port, arrived = self._port, []
        try:
            for start in range(0, len(content), _SLICE):
                port.write(content[start : start + _SLICE])
                arrived.append(port.read(port.in_waiting))
            if wait:
                arrived.append(port.read(1))
            arrived.append(port.read(port.in_waiting))
        except serial.SerialTimeoutException as error:
            raise LinkError(f"{self.name}: the port has stopped taking bytes: check the cable") from error
        except OSError as error:
            raise LinkError(f"{self.name}: the port is gone: its cable was pulled or its power cut") from error
        return b"".join(arrived)

    def close(self) -> None:
        self._port.close()


def _refusal(error: Exception) -> str:
    code = getattr(error, "errno", None)
    # Windows reports a port that is in use as a denied access, and pyserial passes that on as text alone.
    if code in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in str(error):
        return "the port is busy: close the other program that has it open"
    if code == errno.ENOENT or "FileNotFoundError" in str(error):
        return 'no such port: the device is "sim", "usb" or a serial port, which `flawgate doctor` lists'
    if code == errno.EACCES:
        return "no permission to use the port: `flawgate doctor` says how to get it"
    return f"cannot be opened as a serial port ({error})"
