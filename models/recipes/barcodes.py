"""Barcodes: the board finds the edges along every fourth row, and the host turns them into the widths of bars."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..errors import require
from ..recipe import Condition, Recipe
from ..stage import Integers, node
from ..vision import operators as op
from ..vision import segmenting as seg
from ..vision.arithmetic import Absolute, Blend
from ..vision.extreme import Extreme
from ..vision.filter import Filter
from ..vision.map import Map
from ..vision.pixels import Camera
from ..vision.place import Coordinate
from ..vision.ratio import Ratio
from ..vision.root import Root
from ..vision.runs import Runs
from ..vision.table import Figure, HostTable, Records, Spans
from ..vision.zone import WHOLE, Zone
from . import ean
from .frame import eight_bits

ROW_BITS = 2
PLACE_BITS = 4
MOST_EDGES = 16384
SLOPES = {"fine": [0, -1, 1], "middle": [-1, 0, 1], "coarse": [-1, -2, -2, 0, 2, 2, 1]}
FLOORS = (0, 7, 10)
"""A camera's sharpening leaves faint edges beside real ones. Sixteenths of the strongest neighbour's root."""
NEIGHBOURS = 4
LEAST_ROWS = 2
LEAST_UPRIGHT = 200
NO_BARCODE = "no barcode found"


@node("bar_widths")
class BarWidths(HostTable):
    """A record for each bar of the symbol that the rows agree on: its ``bar`` and the ``space`` after it, in modules.

    There is none unless two rows give it, and four times as many as give any other symbol.
    """

    edges: tuple[Runs, ...]

    capacity = ean.ELEMENTS // 2 + 1

    @property
    def columns(self) -> Spans:
        return {"bar": (0, 4), "space": (0, 4)}

    def compute(self, *inputs: Records) -> dict[str, Any]:
        spans = (_spans(edges, floor) for edges in inputs if edges.count for floor in FLOORS)
        votes = Counter(symbol for _, symbol in sorted({each for found in spans for each in ean.symbols_among(found)}))
        (widths, rows), (_, rival), *_ = [*votes.most_common(2), ((), 0), ((), 0)]
        agreed = [*widths, 0] if rows >= max(LEAST_ROWS, 4 * rival) else []
        return {"bar": agreed[::2], "space": agreed[1::2]}


def recipe(camera: Camera, area: Zone) -> Recipe:
    require(area == WHOLE, "the barcodes recipe searches the whole picture: crop it instead of giving an area")
    grey = eight_bits(op.grey(camera))
    smooth = Filter(grey, np.array([[1], [2], [1]]))
    y = Coordinate(grey, "y")
    rows = seg.equal(Blend((y, Blend((y,), (1,), shift=ROW_BITS)), (1, -(2**ROW_BITS))), 0)
    # Text and noise have as much slope down the picture as across it. Without them the tables stay small.
    upright = Filter(op.subtract(op.sobel_x(grey), op.sobel_y(grey)), np.ones((1, 31), int))
    scanned = seg.both(rows, seg.threshold(upright, LEAST_UPRIGHT))
    named = {f"{name}.edges": _edges(Filter(smooth, np.array([kernel])), scanned) for name, kernel in SLOPES.items()}
    table = BarWidths(tuple(Runs(edges, MOST_EDGES) for edges in named.values()))
    widths = [Figure(f"{part}{row + 1}", table, part, row) for row in range(table.capacity) for part in table.columns]
    found = Condition(Figure("bars", table), table.capacity, table.capacity, NO_BARCODE)
    return Recipe(tuple(widths[: ean.ELEMENTS]), conditions=(found,), named={"grey": grey, **named})


def _edges(slope: Map, scanned: Map) -> Map:
    """0, or where the slope peaks on a scanned row: its root × 32, + 16 if it darkens, + its place in the pixel."""
    size = Absolute(slope)
    before, after = (Filter(slope, np.array([kernel])) for kernel in ([-1, 1, 0], [0, 1, -1]))
    rising, falling = (
        seg.both(
            *(seg.threshold(Blend((each,), (sign,)), least) for each, least in ((slope, 1), (before, 1), (after, 0)))
        )
        for sign in (1, -1)
    )
    floor = Blend((Extreme(size, 1, 31, greatest=True),), (1,), shift=4, floor=slope.span[1] // 128)
    kept = seg.both(seg.either(rising, falling), seg.threshold(size, floor), scanned)
    # The top of the parabola through three slopes.
    place = Ratio(Absolute(before), Blend((Absolute(before), Absolute(after)), (1, 1), floor=1), PLACE_BITS, PLACE_BITS)
    return op.multiply(kept, Blend((Root(size), falling, place), (2 << PLACE_BITS, 1 << PLACE_BITS, 1)))


def _spans(edges: Records, floor: int) -> Integers:
    """Each stretch that could be a symbol: its row, then its edges. Those fainter than ``floor`` are left out."""
    strength = edges["value"] >> PLACE_BITS + 1
    around = sliding_window_view(np.pad(strength, NEIGHBOURS), 2 * NEIGHBOURS + 1).max(axis=1)
    kept = 16 * strength >= floor * around
    value, y, left = (edges[column][kept] for column in ("value", "y", "left"))
    x = (left << PLACE_BITS) + value % 2**PLACE_BITS
    darkening, weight = value >> PLACE_BITS & 1, strength[kept] ** 4 + 1
    # Noise can split one edge into several of one sense.
    firsts = np.flatnonzero(np.diff(2 * y + darkening, prepend=-1))
    x = np.add.reduceat(x * weight, firsts) // np.add.reduceat(weight, firsts)
    return ean.spans_in(y[firsts], x, darkening[firsts] == 1)
