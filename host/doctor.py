"""Checks this computer's tools, ports and permissions, and tests an attached board."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from importlib import import_module
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, NamedTuple

from serial.tools.list_ports import comports

from ..boards.system_programs import install_hint
from ..boards.table import BOARDS, Board
from ..boards.tools import PACKAGES, run_tool
from ..gateware.link.protocol import USB_PRODUCT, USB_VENDOR
from ..models.errors import FlawgateError
from ..models.inspector import Inspector
from ..models.progress import track

_PORT_HINTS = {"linux": "sudo usermod -aG dialout $USER (uucp on Arch), then log in again"}
_DRIVER_HINTS = {
    "linux": 'add a udev rule: ATTRS{{idVendor}}=="{:04x}", ATTRS{{idProduct}}=="{:04x}", TAG+="uaccess"',
    "win32": "give {:04x}:{:04x} the WinUSB driver, with Zadig",
}


class Finding(NamedTuple):
    what: str
    state: Literal["ok", "absent", "failed"]
    """What is absent is needed only by the work that ``detail`` names."""
    detail: str


def examine() -> list[Finding]:
    """It sends nothing to any port: another device may be on it."""
    return [*_pip_tools(), *_programs(), *_ports(), *_usb()]


def self_test(device: Any, inspector: Inspector, board: str | Board | None = None, baud: int | None = None) -> Finding:
    """Sends corner cases to the board on ``device``, and compares its answers with the golden model's."""
    from ..boards.trial_parts import trial_parts
    from .link.connection import connect

    try:
        with connect(device, inspector, board=board, baud=baud) as attached:
            parts = trial_parts(inspector, inspector.frame_size, rows=1000)
            wrong, losses = len(attached.compare(parts).mismatches), attached.losses
    except FlawgateError as error:
        return Finding("self-test", "failed", str(error))
    detail = f"{len(parts)} parts, {wrong} mismatches, {losses} packets sent again"
    advice = ": build again with a lower --baud, or change the cable" if losses and not wrong else ""
    return Finding("self-test", "failed" if wrong or losses else "ok", detail + advice)


def _pip_tools() -> Iterator[Finding]:
    for tool in track(("yosys", "nextpnr-ecp5", "nextpnr-ice40"), "Starting the tools (slow the first time)", 3):
        package = PACKAGES[tool].replace("_", "-")
        try:
            with TemporaryDirectory() as folder:
                run_tool(tool, ["--version"], Path(folder))
            yield Finding(tool, "ok", f"{package} {version(package)}")
        except (FlawgateError, PackageNotFoundError) as error:
            yield Finding(tool, "failed", f"{error}. Try: pip install --force-reinstall {package}")


def _programs() -> Iterator[Finding]:
    uses = {"iverilog": ["verify", "build --check"], "c++": ["the virtual board"], "icebox_vlog": ["build --check"]}
    for board in BOARDS.values():
        uses.setdefault(board.program[0], []).append(f"programming {board.name}")
    chosen = {"c++": shlex.split(os.environ.get("CXX", ""), posix=os.name == "posix")}
    for program, users in uses.items():
        path = shutil.which((chosen.get(program) or [program])[0])
        hint = f"for {' and '.join(users)}. Install it with: {install_hint(program)}"
        yield Finding(program, "ok" if path else "absent", path or hint)


def _ports() -> Iterator[Finding]:
    ports = sorted(port for port in comports() if port.vid is not None)
    if not ports:
        yield Finding("serial ports", "absent", "no USB serial port: plug the board in, with a cable that carries data")
    for port in ports:
        matches = [board.name for board in BOARDS.values() if board.bridge == (port.vid, port.pid)]
        about = f"{port.description}; " + (f"may be {' or '.join(matches)}" if matches else "no known board's bridge")
        if os.name == "posix" and not os.access(port.device, os.R_OK | os.W_OK):
            hint = _PORT_HINTS.get(sys.platform, "give yourself access to it")
            yield Finding(port.device, "failed" if matches else "absent", f"{about}. No permission: {hint}")
        elif matches and sys.platform in _DRIVER_HINTS:
            hint = _DRIVER_HINTS[sys.platform].format(port.vid, port.pid)
            yield Finding(port.device, "ok", f"{about}. If programming fails, {hint}")
        else:
            yield Finding(port.device, "ok", about)


def _usb() -> Iterator[Finding]:
    usb1: Any = import_module("usb1")  # its error classes are made at run time

    try:
        with usb1.USBContext() as context:
            for device in context.getDeviceIterator(skip_on_error=True):
                if (device.getVendorID(), device.getProductID()) == (USB_VENDOR, USB_PRODUCT):
                    device.open().close()
                    yield Finding("usb", "ok", "a device with flawgate's USB number is attached")
                    return
        yield Finding("usb", "absent", "for --device usb: no board with a USB bitstream is attached")
    except OSError:
        yield Finding("libusb", "absent", f"for --device usb. Install it with: {install_hint('libusb')}")
    except (usb1.USBErrorAccess, usb1.USBErrorNotSupported):
        hint = _DRIVER_HINTS.get(sys.platform, "allow access to {:04x}:{:04x}").format(USB_VENDOR, USB_PRODUCT)
        yield Finding("usb", "failed", f"the board cannot be opened: {hint}")
    except usb1.USBError as error:
        yield Finding("usb", "absent", f"for --device usb: this system gives no access to USB ({error})")
