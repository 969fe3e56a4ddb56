"""How an inspector is laid out in hardware. A plan changes speed and area, never a result."""

from dataclasses import dataclass

from ..models.errors import require
from ..models.vision.pixels import LONGEST_SIDE

PIXELS = (1, 2, 4, 8, 16, 32)


@dataclass(frozen=True)
class Plan:
    pixels: int = 1
    """Pixels a clock."""
    max_frame: tuple[int, int] = (1024, 1024)
    """The greatest width and height."""
    baked: bool = False
    """Constants in the logic and a decision every clock, instead of entries in memory."""
    lanes: int = 1
    """Entries (boxes or vectors) that a folded machine works on at once."""
    span: int | None = None
    """Features that each lane takes a clock; None is all of them."""
    tabled: int = 0
    """Those of the lanes that look their squares up in block RAM instead of DSPs, if codes have at most 9 bits."""
    reloadable: bool = False
    """A port through which a folded machine takes a retrained model."""
    prompt: bool = False
    """Spends area on an early decision: a frame's maps drain side by side, and a pipeline makes its measures."""
    soft: int = 0
    """Like ``tabled``, but these lanes square in logic, and can be reloaded. With any, so do tallies and tables."""

    def __post_init__(self) -> None:
        require(self.pixels in PIXELS, f"pixels a clock must be 1, 2, 4, 8, 16 or 32, not {self.pixels}")
        require(all(1 <= side <= LONGEST_SIDE for side in self.max_frame), f"a frame's sides are 1 to {LONGEST_SIDE}")
        require(self.lanes >= 1 and (self.span is None or self.span >= 1), "a machine needs at least one lane")
        require(not (self.baked and self.reloadable), "a baked machine cannot be reloaded: fold it")
        require(
            0 <= self.tabled <= self.tabled + self.soft <= self.lanes, "more lanes are tabled or soft than there are"
        )
        require(not (self.tabled and self.reloadable), "a machine with tabled lanes cannot be reloaded")
