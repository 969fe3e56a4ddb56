"""The PLL and the reset."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from amaranth.hdl import ClockDomain, ClockSignal, Instance, Module, Signal
from amaranth.lib import io
from amaranth.lib.cdc import FFSynchronizer

from ..models.errors import require
from .tools import run_tool

RESET_MICROSECONDS = 20
"""An iCE40's block RAM reads as zeros for its first few microseconds."""


def add_clock(m: Module, platform: Any, family: str, mhz: float, pressed: Any) -> None:
    """Makes the ``sync`` domain from the board's oscillator.

    It is in reset from power-up, and whenever the PLL loses lock or ``pressed`` is high, until a little after.
    """
    m.domains.sync = sync = ClockDomain()
    m.domains.power = ClockDomain(reset_less=True, local=True)
    clock, locked, steady = sync.clk, Signal(), Signal()
    pin = platform.request(platform.default_clk, dir="-")
    {"ecp5": _ecp5_pll, "ice40": _ice40_pll}[family](m, pin, platform.default_clk_frequency / 1e6, mhz, clock, locked)
    m.d.comb += ClockSignal("power").eq(clock)
    m.submodules.steady = FFSynchronizer(locked & ~pressed, steady, o_domain="power")
    waited = Signal(round(RESET_MICROSECONDS * mhz).bit_length() + 1)
    with m.If(~steady):
        m.d.power += waited.eq(0)
    with m.Elif(~waited[-1]):
        m.d.power += waited.eq(waited + 1)
    m.d.comb += sync.rst.eq(~waited[-1])


def _dividers(tool: str, given: float, wanted: float, *names: str) -> list[int]:
    """Asks the family's calculator for the figures called ``names``."""
    with TemporaryDirectory() as folder:
        printed = run_tool(tool, ["-i", f"{given:g}", "-o", f"{wanted:g}"], Path(folder))
    reached = re.search(r"(?:clkout0 frequency:|F_PLLOUT:(?=.*achieved)) *([0-9.]+)", printed)
    require(reached and abs(float(reached[1]) - wanted) < 1e-3, f"the PLL cannot make {wanted:g} MHz of {given:g} MHz")
    return [int(re.findall(rf"{name}: *([0-9]+)", printed)[0]) for name in names]


def _ecp5_pll(m: Module, pin: Any, given: float, wanted: float, clock: Any, locked: Any) -> None:
    reference, feedback, output = _dividers(
        "ecppll", given, wanted, "Refclk divisor", "Feedback divisor", "clkout0 divisor"
    )
    m.submodules.oscillator = oscillator = io.Buffer("i", pin)
    m.submodules.pll = Instance(
        "EHXPLLL",
        p_CLKI_DIV=reference,
        p_CLKFB_DIV=feedback,
        p_CLKOP_DIV=output,
        p_CLKOP_CPHASE=output - 1,
        p_CLKOP_ENABLE="ENABLED",
        p_FEEDBK_PATH="CLKOP",
        a_ICP_CURRENT="12",
        a_LPF_RESISTOR="8",
        a_MFG_ENABLE_FILTEROPAMP="1",
        a_MFG_GMCREF_SEL="2",
        i_RST=0,
        i_STDBY=0,
        i_CLKI=oscillator.i,
        i_CLKFB=clock,
        o_CLKOP=clock,
        o_LOCK=locked,
    )


def _ice40_pll(m: Module, pin: Any, given: float, wanted: float, clock: Any, locked: Any) -> None:
    names = "DIVR", "DIVF", "DIVQ", "FILTER_RANGE"
    settings = {
        f"p_{name}": value for name, value in zip(names, _dividers("icepll", given, wanted, *names), strict=True)
    }
    m.submodules.pll = Instance(
        "SB_PLL40_PAD",
        p_FEEDBACK_PATH="SIMPLE",
        i_PACKAGEPIN=pin.io,
        i_RESETB=1,
        i_BYPASS=0,
        o_PLLOUTGLOBAL=clock,
        o_LOCK=locked,
        **settings,
    )
