"""Puts a design on a board's pins and clocks."""

from pkgutil import resolve_name
from types import SimpleNamespace
from typing import Any

from amaranth.build import Attrs, Pins, Resource, Subsignal
from amaranth.hdl import ClockDomain, Const, Elaboratable, Module, ResetSignal, Signal
from amaranth.lib import io, wiring
from amaranth.lib.cdc import ResetSynchronizer
from amaranth.lib.fifo import AsyncFIFOBuffered

from .clocking import add_clock
from .top import LINE_PINS, Design, Top

ULPI_MHZ = 60
CONSTRAINTS = {"ecp5": "lpf", "ice40": "pcf"}
_LINE_ATTRS = {"ecp5": Attrs(IO_TYPE="LVCMOS33", PULLMODE="DOWN"), "ice40": Attrs(IO_STANDARD="SB_LVCMOS")}


def sources(design: Design) -> dict[str, str]:
    """The circuit, as ``top.il``, and the constraints on its pins and clocks, by file name."""
    platform = resolve_name(design.board.platform)()
    files = platform.prepare(Chip(design), "top", emit_src=False).files
    return {name: files[name] for name in ("top.il", f"top.{CONSTRAINTS[design.board.family]}")}


class Chip(Elaboratable):
    def __init__(self, design: Design) -> None:
        self.design = design

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        design, board = self.design, self.design.board
        m.submodules.top = top = Top(design)

        def pins(path: str, direction: str = "o") -> Any:
            name, number, *part = path.split(":")
            port = platform.request(name, int(number), dir="-")
            return _buffer(m, getattr(port, part[0]) if part else port, direction)

        add_clock(m, platform, board.family, design.clock_mhz, pins(board.reset, "i") if board.reset else Const(0))
        for path, light in zip(board.leds, top.lights, strict=True):
            if path:
                m.d.comb += pins(path).eq(light)
        if design.baud:
            uart = platform.request("uart", 0, dir="-")
            m.d.comb += [top.rx.eq(_buffer(m, uart.rx, "i")), _buffer(m, uart.tx, "o").eq(top.tx)]
        else:
            _add_usb(m, platform, top)
        if design.ejector:
            places = zip(LINE_PINS, board.line_pins.split(), "iioo", strict=True)
            signals = [Subsignal(name, Pins(place, dir=direction)) for name, place, direction in places]
            platform.add_resources([Resource("line", 0, *signals, _LINE_ATTRS[board.family])])
            line = platform.request("line", 0, dir="-")
            m.d.comb += [top.trigger.eq(_buffer(m, line.trigger, "i")), top.encoder.eq(_buffer(m, line.encoder, "i"))]
            m.d.comb += [_buffer(m, line.reject, "o").eq(top.reject), _buffer(m, line.ready, "o").eq(top.ready)]
        return m


def _buffer(m: Module, port: Any, direction: str) -> Any:
    buffer = io.Buffer(direction, port)
    m.submodules += buffer
    return getattr(buffer, direction)


def _add_usb(m: Module, platform: Any, top: Top) -> None:
    """The device runs on the PHY's own clock, and its bytes cross to the core's through two queues."""
    from ..gateware.link.usb import UsbBytes

    pins = platform.request("ulpi", 0, dir="-")
    directions = {"clk": "i", "dir": "i", "nxt": "i", "stp": "o", "data": "io"}
    buffers = {name: io.Buffer(direction, getattr(pins, name)) for name, direction in directions.items()}
    m.submodules += buffers.values()
    platform.add_clock_constraint(pins.clk.io, ULPI_MHZ * 1e6)
    m.domains.usb = ClockDomain()
    m.submodules.usb_reset = ResetSynchronizer(ResetSignal(), domain="usb")
    # A PHY in reset stops its clock, so only the other domain can release it. LUNA gets a pin that goes nowhere.
    m.d.comb += _buffer(m, pins.rst, "o").eq(ResetSignal())
    m.submodules.usb = usb = UsbBytes(SimpleNamespace(**buffers, rst=SimpleNamespace(o=Signal()), name="ulpi"))
    for source, sink, domains in (usb.o, top.i, ("usb", "sync")), (top.o, usb.i, ("sync", "usb")):
        queue = AsyncFIFOBuffered(width=8, depth=17, w_domain=domains[0], r_domain=domains[1])
        m.submodules[f"to_{domains[1]}"] = queue
        wiring.connect(m, source, queue.w_stream)
        wiring.connect(m, queue.r_stream, sink)
