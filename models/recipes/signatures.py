"""Handwriting, dark on light: which way the edges of strokes face, how they bend, and how the pen leaves ink.

Nothing depends on where a stroke lies, so a writer is known in words that training never saw.
"""

import math

import numpy as np

from ..errors import require
from ..recipe import Condition, Recipe
from ..vision import operators as op
from ..vision import segmenting as seg
from ..vision.arithmetic import Absolute, Blend
from ..vision.filter import Filter
from ..vision.lookup import Lookup
from ..vision.map import Map
from ..vision.measure import Measure
from ..vision.measures import Feature
from ..vision.pixels import Camera
from ..vision.place import Coordinate
from ..vision.zone import WHOLE, Zone
from .frame import eight_bits, vital_signs
from .proportions import proportions

FACINGS = ("none", "e", "se", "s", "sw", "w", "nw", "n", "ne")
LEAST_SLOPE = 100
"""Of Sobel's |x| + |y|, which is 1020 at a step from black to white."""
APART = 4
FEWEST_EDGE_PIXELS = 64


def recipe(camera: Camera, area: Zone) -> Recipe:
    require(area == WHOLE, "the signatures recipe reads the whole picture: crop it instead of giving an area")
    grey = eight_bits(op.grey(camera))
    smooth = op.local_mean(grey, 3)
    slope = op.add(op.sobel_x(smooth), op.sobel_y(smooth))
    ink, facing = seg.invert(seg.threshold(grey, 128)), _facing(smooth, slope)
    edges = Measure("edge.count", facing, "count", threshold=1, root=True)
    measures: list[Feature] = [
        edges,
        Measure("edge.share", facing, "share", threshold=1, root=True),
        Measure("ink.count", ink, "count", threshold=1, root=True),
        Measure("ink.share", ink, "share", threshold=1, root=True),
        Measure("width", Coordinate(grey, "x"), "maximum", root=True),
        Measure("height", Coordinate(grey, "y"), "maximum", root=True),
    ]
    pen = {"sharpness": Blend((slope,), (1,), shift=6, ceiling=15), "darkness": Blend((grey,), (-1,), 255, shift=4)}
    count = len(FACINGS)
    kernel = np.array([[count, *[0] * (APART - 1), 1]])
    pairs = {"across": Filter(facing, kernel), "down": Filter(facing, kernel.T)}
    bins = {k: f"{FACINGS[k // count]}-{FACINGS[k % count]}" for k in range(1, count**2)}
    for name, source in (pen | pairs).items():
        measures += proportions(name, source, bins if name in pairs else None)
    written = Condition(edges, math.sqrt(FEWEST_EDGE_PIXELS), math.inf, "no writing")
    named = {"grey": grey, "ink": ink, "slope": slope, "facing": facing, **pen, **pairs}
    return Recipe(tuple(measures), vital_signs(grey, area), (), (written,), {"features": 128}, named)


def _facing(source: Map, slope: Map) -> Map:
    """The place in FACINGS of the side on which each edge is brighter."""
    x, y = Filter(source, np.outer([1, 2, 1], [-1, 0, 1])), Filter(source, np.outer([-1, 0, 1], [1, 2, 1]))
    # tan 22.5° is nearly 5 / 12.
    tests = [x, y, *(Blend((Absolute(x), Absolute(y)), weights) for weights in ((12, -5), (-5, 12)))]
    bits = (*(seg.threshold(test, 0) for test in tests), seg.threshold(slope, LEAST_SLOPE))
    east, south, has_x, has_y, edge = np.arange(32) >> np.arange(5)[:, None] & 1
    eighths = np.rint(np.arctan2(has_y * (2 * south - 1), has_x * (2 * east - 1)) / np.pi * 4).astype(int)
    return Lookup(Blend(bits, (1, 2, 4, 8, 16)), edge * (eighths % 8 + 1))
