"""The default recipe: flaws in a surface, in one pass and wholly in gateware.

Each map is pooled into cells of 16 × 16 pixels. Training learns a score for a cell from them, and selects among the
statistics of the maps and of that score.
"""

from collections.abc import Iterator

import numpy as np

from ..cell_recipe import CellRecipe
from ..ignoring import greyed
from ..vision import operators as op
from ..vision.arithmetic import Absolute, Between, Blend
from ..vision.filter import Filter
from ..vision.lookup import Lookup
from ..vision.map import Map
from ..vision.measure import Measure
from ..vision.pixels import Camera, Pixels
from ..vision.place import Coordinate
from ..vision.zone import Zone

BORDER = 12
CELL = 16
ADVICE = {"features": 64, "loss": "squared"}
ACROSS = ((2, 0), (2, -1), (1, -1), (1, -2), (0, 2), (1, 2), (1, 1), (2, 1))
"""A step in rows and columns across a line, for lines that turn clockwise from the rows by 22.5° each."""


def recipe(camera: Camera, area: Zone) -> CellRecipe:
    camera = camera.but(smallest=2 * BORDER + 8)
    grey, inner = op.grey(camera), area.inner(BORDER)
    plain = {"grey": grey, "sobel": op.sobel(grey), "half.grey": op.halve(grey)}
    plain["half.sobel"] = op.sobel(plain["half.grey"])
    if camera.channels == 3:
        plain |= {colour: Pixels(camera, channel) for channel, colour in enumerate(("red", "green", "blue"))}
    cells = _cells(_within(grey, area))
    measures = [
        Measure(f"{name}.{statistic}", source, statistic, inner, root=name in cells or "sobel" in name)
        for name, source in (plain | cells).items()
        for statistic in ("mean", "deviation", "minimum", "maximum")
        if statistic != "minimum" or name == "lowest" or not (name in cells or "sobel" in name)
    ]
    touched = area.but(left=area.left // CELL * CELL, top=area.top // CELL * CELL)
    guarded = tuple(_vital_signs(grey, area))
    return CellRecipe(tuple(measures), guarded, advice=ADVICE, named=cells, cells=tuple(cells.values()), area=touched)


def _vital_signs(grey: Map, area: Zone) -> Iterator[Measure]:
    edges = op.sobel(grey)
    for statistic in "mean", "deviation", "minimum", "maximum":
        yield Measure(f"frame.grey.{statistic}", grey, statistic, area)
    yield Measure("frame.sobel.mean", edges, "mean", area)
    # Coarse edges survive a defocused lens, and the grain does not.
    grain = Blend((op.laplacian(grey),), (1,), ceiling=grey.span[1])
    yield Measure("frame.grain.share", grain, "share", area, threshold=3 * (grey.span[1] + 1) >> 8)
    border = area.border(BORDER)
    for statistic in "minimum", "maximum":
        yield Measure(f"border.grey.{statistic}", grey, statistic, border)
    yield Measure("border.sobel.maximum", edges, "maximum", border)
    yield Measure("border.sobel.share", edges, "share", border, threshold=(grey.span[1] + 1) // 4)


def _within(grey: Map, area: Zone) -> Map:
    """A cell's windows reach far, and must see nothing of what the user leaves out."""
    if min(area.right, area.bottom) <= 0:
        return grey
    spans = ("x", area.left, area.right), ("y", area.top, area.bottom)
    inside = op.least([Between(Coordinate(grey, axis), start, end - 1) for axis, start, end in spans])
    return greyed(grey, Between(inside, 0, 0))


def _cells(grey: Map) -> dict[str, Map]:
    """Only the two textures that the guard needs anyway have windows of full size, so more lanes cost little."""
    extra = grey.span[1].bit_length() - 8
    half = op.halve(_logarithm(grey))
    quarter = op.halve(half)
    eighth = op.halve(quarter)
    level, lowest = _byte(op.halve(eighth), 1), _pooled(_byte(half, 1), "minimum")
    grain, streaks = (
        _pooled(_byte(each, extra - gain), "mean") for each, gain in ((op.laplacian(grey), 3), (op.sobel_x(grey), 1))
    )
    pits = _byte(op.black_hat(eighth, 5), -1)
    corners = _byte(op.least([op.sobel_x(half), op.sobel_y(half)]), -1)
    peaks = {
        "spot": _byte(op.least([_curvature(quarter, *ACROSS[0]), _curvature(quarter, *ACROSS[4])]), 0),
        "valley": _byte(_curvature(half, *ACROSS[4]), 0),
        "slanted_valley": _byte(op.greatest([_curvature(half, *ACROSS[2]), _curvature(half, *ACROSS[6])]), 0),
        "speck": _twist(half),
        "edge_x": _byte(op.sobel_x(eighth), 1),
        "edge_y": _byte(op.sobel_y(eighth), 1),
        "twist": _twist(eighth),
        "pit": pits,
    }
    return {
        "level": level,
        "lowest": lowest,
        "dip": op.excess(level, lowest),
        "glint": op.excess(_pooled(_byte(half, 1), "maximum"), level),
        "shade": op.excess(op.local_maximum(level, 5), level),
        "slope_x": _byte(op.sobel_x(level), 0),
        "slope_y": _byte(op.sobel_y(level), 0),
        "grain": grain,
        "grain_change": Blend((grain, op.local_sum(grain, 3)), (9, -1), 128 << 3, 3, 0, 255),
        "streaks": streaks,
        "streaks_around": _byte(op.local_sum(streaks, 5), 4),
        "streaks_change": _byte(Absolute(Filter(streaks, np.outer([-1, -1, 0, 1, 1], [1] * 5))), 2),
        "corners": _pooled(corners, "mean"),
        "pitting": _pooled(pits, "mean"),
        **{name: _pooled(each, "maximum") for name, each in peaks.items()},
        **_lines(half),
    }


def _lines(source: Map) -> dict[str, Map]:
    """Thin dark lines, followed in eight directions for some 70 pixels.

    Each pixel's vote is held to 3 bits, so that a long faint crack outweighs a short dark blot. Taking the maximum
    between the sums lets a line wander.
    """
    lines = []
    for turn, step in enumerate(ACROSS):
        line = Blend((_curvature(source, *step),), (1,), offset=14, shift=2, floor=0, ceiling=6)
        line = op.halve(op.line_sum(line, 5, 22.5 * turn), "maximum")
        line = op.halve(Blend((op.line_sum(line, 5, 22.5 * turn),), (1,), shift=2), "maximum")
        lines.append(op.line_sum(line, 5, 22.5 * turn))
    slanted, usual = op.greatest(lines[1:4] + lines[5:]), Blend(tuple(lines), (1,) * len(lines), shift=3)

    def above(line: Map, other: Map) -> Map:
        return Blend((line, other), (1, -1), offset=64, floor=0, ceiling=255)

    return {
        "crack": _pooled(slanted, "maximum"),
        "lone_crack": _pooled(op.excess(slanted, usual), "maximum"),
        "slant": _pooled(above(slanted, op.greatest(lines[::4])), "mean"),
        "line_x": _pooled(above(lines[0], usual), "maximum"),
        "line_y": _pooled(above(lines[4], usual), "maximum"),
    }


def _logarithm(grey: Map) -> Map:
    """125 steps for each doubling of the light, so that differences do not depend on it. Dark noise is damped."""
    dropped = max(0, grey.span[1].bit_length() - 12)
    top = Blend((grey,), (1,), shift=dropped) if dropped else grey
    return Lookup(top, np.rint(125 * np.log2(1 + np.linspace(0, 16, top.span[1] + 1, endpoint=False))).astype(int))


def _curvature(source: Map, down: int, right: int) -> Map:
    """By how much the two pixels a step to either side together exceed twice this one."""
    kernel = np.zeros((2 * down + 1, 2 * abs(right) + 1), np.int64)
    kernel[0, abs(right) - right] = kernel[-1, abs(right) + right] = 1
    kernel[down, abs(right)] = -2
    return Filter(source, kernel)


def _twist(source: Map) -> Map:
    """Blind to everything that runs straight along the rows or the columns."""
    return _byte(Absolute(Filter(source, np.outer([-1, 0, 1], [-1, 0, 1]))), 0)


def _byte(source: Map, shift: int) -> Map:
    """source / 2^shift, held within 0 to 255."""
    return Blend((source,), (1 << max(0, -shift),), shift=max(0, shift), floor=0, ceiling=255)


def _pooled(source: Map, statistic: str) -> Map:
    while 2**source.halvings < CELL:
        source = op.halve(source, statistic)
    return source
