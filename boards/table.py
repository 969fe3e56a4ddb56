"""The boards that flawgate builds for."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..models.budget import Resources
from ..models.errors import require

if TYPE_CHECKING:
    from ..models.inspector import Inspector


@dataclass(frozen=True)
class Board:
    name: str
    family: str
    """"ice40" or "ecp5"."""
    platform: str
    """Its Amaranth platform, as module:class."""
    part: str
    """The options that tell nextpnr its chip."""
    chip: Resources
    """All that the chip has. On an iCE40, ``luts`` are logic cells: a LUT, its flip-flop, or both."""
    budget: Resources
    """What a core may use, leaving room for the link and for routing."""
    clocks_mhz: tuple[float, ...]
    """The clocks that a build tries, in order."""
    max_baud: int
    """The fastest rate of its serial bridge."""
    line_pins: str
    """The trigger, encoder, reject and ready pins."""
    leds: tuple[str, ...]
    """The resources that show ready, traffic and reject, each as name:number or name:number:part, or empty."""
    reset: str
    """The button that resets the design, as name:number."""
    program: tuple[str, ...]
    """The command that loads a bitstream until the power is cut."""
    flash: tuple[str, ...]
    """The command that stores a bitstream in the board's flash."""
    bridge: tuple[int, int]
    """The USB vendor and product of its serial bridge."""
    baud: int = 3_000_000
    """The rate that a build and the driver use unless told otherwise."""
    usb: bool = False
    """Whether it has a high-speed USB PHY, as the resource ``ulpi``."""


_ECP5_85F = Resources(luts=83640, ffs=83640, dsps=156, brams=208)
_ECP5_85F_BUDGET = Resources(luts=58000, ffs=62000, dsps=156, brams=196)

BOARDS = {
    board.name: board
    for board in (
        Board(
            "icebreaker",
            "ice40",
            "amaranth_boards.icebreaker:ICEBreakerPlatform",
            part="--up5k --package sg48",
            chip=Resources(luts=5280, ffs=5280, dsps=8, brams=30),
            budget=Resources(luts=3900, ffs=3900, dsps=8, brams=24),
            clocks_mhz=(24, 18),
            max_baud=12_000_000,
            line_pins="4 2 47 45",
            leds=("led_g:0", "led_r:0", ""),
            reset="button:0",
            program=("iceprog",),
            flash=("iceprog",),
            bridge=(0x0403, 0x6010),
        ),
        Board(
            "ulx3s-85f",
            "ecp5",
            "amaranth_boards.ulx3s:ULX3S_85F_Platform",
            part="--85k --package CABGA381 --speed 6",
            chip=_ECP5_85F,
            budget=_ECP5_85F_BUDGET,
            clocks_mhz=(50, 37.5, 25),
            max_baud=3_000_000,
            line_pins="B11 A10 A9 B9",
            leds=("led:2", "led:1", "led:0"),
            reset="button_fire:0",
            program=("openFPGALoader", "-b", "ulx3s", "-m"),
            flash=("openFPGALoader", "-b", "ulx3s", "-f"),
            bridge=(0x0403, 0x6015),
        ),
        Board(
            "ecpix5-85f",
            "ecp5",
            "amaranth_boards.ecpix5:ECPIX585Platform",
            part="--um5g-85k --package CABGA554 --speed 8",
            chip=_ECP5_85F,
            budget=_ECP5_85F_BUDGET,
            clocks_mhz=(60, 50, 40),
            max_baud=3_000_000,
            line_pins="T25 U25 U24 V24",
            leds=("rgb_led:0:g", "rgb_led:1:b", "rgb_led:2:r"),
            reset="rst:0",
            program=("openFPGALoader", "-b", "ecpix5", "-m"),
            flash=("openFPGALoader", "-b", "ecpix5", "-f"),
            bridge=(0x0403, 0x6010),
            usb=True,
        ),
    )
}
DEFAULT_BOARD = "ulx3s-85f"


def find_board(name: "str | Board | None" = None, inspector: "Inspector | None" = None) -> Board:
    """The board of that name. With no name it is the inspector's, else the default."""
    if isinstance(name, Board):
        return name
    name = name or (inspector and inspector.board) or DEFAULT_BOARD
    require(name in BOARDS, f'"{name}" is no board: choose from {", ".join(BOARDS)}')
    return BOARDS[name]
