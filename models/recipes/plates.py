"""Number plates. One circuit does two jobs: in a plate it finds what may be characters, and a cut-out it names."""

from itertools import combinations, pairwise
from typing import Any

import numpy as np

from ..errors import require
from ..recipe import Condition, Recipe
from ..stage import Integers, node
from ..vision import operators as op
from ..vision import segmenting as seg
from ..vision.arithmetic import Absolute, Blend
from ..vision.blobs import Blobs
from ..vision.extreme import Extreme
from ..vision.filter import Filter
from ..vision.map import Map
from ..vision.measure import Measure
from ..vision.pixels import Camera
from ..vision.place import Coordinate
from ..vision.runs import PLACE
from ..vision.table import Figure, HostTable, Records, Spans
from ..vision.zone import WHOLE, Zone
from .frame import eight_bits

PLATE_SIZE = 384, 48
"""A plate is sent at this height, and at most this wide."""
CUT_SIZE = 24, 32
BOX = ("left", "top", "right", "bottom")
DARK_LEVELS, BRIGHT_LEVEL = (5, 8, 11), 8
"""Sixteenths of the strongest ink nearby. A low one keeps a faint character whole, and a high one parts neighbours."""
LEAST_INK = 10
SLOPE_BITS = 8
NO_CUT_OUT = "not one character: use flawgate read"


@node("character_boxes")
class CharacterBoxes(HostTable):
    """Boxes that may each hold a character, from left to right. They overlap: the reader keeps those that read best.

    Each takes its sides from a blob, a part of a wide one, two narrow ones or a gap, and its top and bottom from the
    line of text. Light characters on a dark plate follow the others, with ``bright`` set.
    """

    dark: tuple[Blobs, ...]
    bright: Blobs

    capacity = 128

    @property
    def columns(self) -> Spans:
        return dict.fromkeys(BOX, PLACE) | {"bright": (0, 1)}

    def compute(self, *inputs: Records) -> dict[str, Any]:
        boxes = [np.column_stack([blobs[side] for side in BOX]) for blobs in inputs]
        kinds = enumerate((np.concatenate(boxes[:-1]), boxes[-1]))
        rows = np.array([(*box, bright) for bright, found in kinds for box in _on_the_line(found)], np.int64)
        return dict(zip(self.columns, rows.reshape(-1, len(self.columns)).T, strict=True))


def recipe(camera: Camera, area: Zone) -> Recipe:
    require(area == WHOLE, "the plates recipe reads the whole picture: crop it to the plate instead of giving an area")
    smooth = op.local_mean(eight_bits(op.grey(camera)), 3)
    # Windows one row high take the plate's frame for background, even where a character touches it.
    closed, opened = (Extreme(Extreme(smooth, 1, 31, first), 1, 31, not first) for first in (True, False))
    inks = {f"dark{level}": _ink(op.excess(closed, smooth), level) for level in DARK_LEVELS}
    inks["bright"] = _ink(op.excess(smooth, opened), BRIGHT_LEVEL)
    *dark, bright = (Blobs(ink, least_area=24, run_capacity=4096) for ink in inks.values())
    strokes = _strokes(smooth)
    zones = {
        f"row{row + 1}.column{column + 1}": Zone(left, top, left + 8, top + 8)
        for row, top in enumerate((0, 5, 10, 14, 19, 24))
        for column, left in enumerate((0, 5, 11, 16))
    }
    measures = (Measure(f"{a}.{b}", edges, "mean", zone) for a, edges in strokes.items() for b, zone in zones.items())
    boxes = Figure("boxes", CharacterBoxes(tuple(dark), bright))
    # Given a whole plate, as by `predict`, it must not name it as one character.
    cut = tuple(
        Condition(Measure(f"last.{axis}", Coordinate(smooth, axis), "maximum"), side - 1, side - 1, NO_CUT_OUT)
        for axis, side in zip("xy", CUT_SIZE, strict=True)
    )
    return Recipe(tuple(measures), (boxes,), conditions=cut, named={"smooth": smooth, **inks, **strokes})


def _ink(depth: Map, level: int) -> Map:
    strongest = Extreme(depth, 15, 31, greatest=True)
    return seg.both(seg.threshold(depth, LEAST_INK), seg.threshold(Blend((depth, strongest), (16, -level)), 0))


def _strokes(smooth: Map) -> dict[str, Map]:
    """The edges along each of four directions, against the strongest nearby, whichever side the ink is on."""
    x, y = (Filter(smooth, kernel) for kernel in (np.outer([1, 2, 1], [-1, 0, 1]), np.outer([-1, 0, 1], [1, 2, 1])))
    across, down = Absolute(x), Absolute(y)
    greater = op.greatest([across, down])
    edges = {
        "upright": op.excess(across, down),
        "level": op.excess(down, across),
        "rising": op.excess(Absolute(op.add(x, y)), greater),
        "falling": op.excess(Absolute(op.subtract(x, y)), greater),
    }
    return {name: op.relative(each, op.local_maximum(greater, 15)) for name, each in edges.items()}


def _on_the_line(boxes: Integers) -> list[tuple[int, int, int, int]]:
    left, top, right, bottom = boxes.T
    width, height, x, y = right - left + 1, bottom - top + 1, left + right, top + bottom  # x and y are doubled
    whole = np.flatnonzero((3 * height >= PLATE_SIZE[1]) & (width <= height))
    if len(whole) < 2:
        return []
    # The text is the greatest company of blobs of about one height.
    alike = 7 * np.abs(height[whole, None] - height[whole]) <= height[whole, None]
    text = whole[alike[np.argmax(alike @ width[whole])]]
    tall = _median(height[text])
    slopes = [((y[b] - y[a]) << SLOPE_BITS) // (x[b] - x[a]) for a in text for b in text if x[b] - x[a] > 2 * tall]
    slope = _median(slopes or [0])
    level = _median(y[text] - (slope * x[text] >> SLOPE_BITS))

    def rows_at(doubled_x: Any) -> tuple[Any, Any]:
        first = (level + (slope * doubled_x >> SLOPE_BITS) - tall + 2) // 2
        return first, first + tall - 1

    first, last = rows_at(x)
    inside = 5 * (np.minimum(bottom, last) - np.maximum(top, first) + 1) >= 2 * tall
    sides = set(zip(left[inside].tolist(), right[inside].tolist(), strict=True))
    usual = _median(width[text])
    # A faint character may leave no blob of its own, but it stands one pitch from its neighbour.
    steps = np.diff(np.sort(x[text])).tolist()
    pitch = _median([step for step in steps if step > 2 * usual] or [2 * usual]) // 2
    centres = (centre // 2 + step for centre in x[text].tolist() for step in (-pitch, pitch))
    gaps = {
        (a, a + usual - 1)
        for a in (centre - usual // 2 for centre in centres if x[text].min() < 2 * centre < x[text].max())
    }
    found = _apart([*sorted(sides), *sorted(_regrouped(sides, usual))], tall)
    found += (gap for gap in _apart(sorted(gaps), tall) if all(abs(gap[0] - a) + abs(gap[1] - b) > 5 for a, b in found))
    return [(a, rows_at(a + b)[0], b, rows_at(a + b)[1]) for a, b in sorted(found)]


def _regrouped(sides: set[tuple[int, int]], usual: int) -> set[tuple[int, int]]:
    """The parts of blobs that may be several characters, and the pairs that may be one."""
    found = {(a, d) for (a, b), (c, d) in combinations(sorted(sides), 2) if b < c + 2 and 4 * (d - a) < 5 * usual}
    for left, right in sides:
        width = right - left + 1
        for parts in {(width + lean * usual // 4) // max(1, usual + 2) for lean in (1, 3)} - {0, 1}:
            found |= {(a, b - 1) for a, b in pairwise(left + width * k // parts for k in range(parts + 1))}
    return found


def _apart(sides: list[tuple[int, int]], tall: int) -> list[tuple[int, int]]:
    """Those of a character's width, less any near twin of an earlier one."""
    kept: list[tuple[int, int]] = []
    for left, right in sides:
        if 1 < right - left < tall * 3 // 2 and all(abs(left - a) + abs(right - b) > 2 for a, b in kept):
            kept.append((left, right))
    return kept


def _median(values: Any) -> int:
    return int(np.sort(values)[len(values) // 2])
