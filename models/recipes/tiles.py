"""Tiles and sheets: the default recipe, with pits, stains and seams set against the grain around them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..recipe import Recipe
from ..vision import operators as op
from ..vision.arithmetic import Absolute, Blend
from ..vision.extreme import Extreme
from ..vision.filter import Filter
from ..vision.map import Map
from ..vision.measure import Measure
from ..vision.pixels import Camera
from ..vision.ratio import Ratio
from ..vision.zone import Zone
from . import surface
from .frame import eight_bits

BORDER = 8
WIDEST_FLAW = 11


def recipe(camera: Camera, area: Zone) -> Recipe:
    base = surface.recipe(camera, area)
    level, named = eight_bits(op.grey(base.source.camera)), {}
    for scale in "", "half.", "quarter.":
        named |= {scale + name: found for name, found in _flaws(level).items()}
        if scale:
            named |= {scale + name: found for name, found in _patches(level).items()}
        level = op.halve(level)
    measures = (measure for name, found in named.items() for measure in _peaks(name, found, area))
    advice = {**base.advice, "features": 96}
    return replace(base, measures=(*base.measures, *measures), advice=advice, named={**base.named, **named})


def _flaws(grey: Map) -> dict[str, Map]:
    # Grinding leaves lines along one axis. A flaw is darker than its surroundings along both.
    windows = (1, WIDEST_FLAW), (WIDEST_FLAW, 1)
    closed = [Extreme(Extreme(grey, *window, greatest=True), *window, greatest=False) for window in windows]
    depth = op.local_sum(op.excess(op.least(closed), grey), 3)
    grain = Blend((op.local_sum(depth, 21),), (1,), offset=2**11, shift=9)
    return {
        "pit": op.relative(depth, op.local_mean(grey, 9), 5),
        "pit-in-grain": Ratio(depth, grain, shift=4),
    }


def _patches(grey: Map) -> dict[str, Map]:
    """Flaws too broad and faint to be pits: stains, and the seams where two passes of a grinder meet."""
    level, seam = op.local_mean(grey, 9), np.outer([-1, -1, 0, 1, 1], np.ones(15, int))
    return {
        "stain": op.relative(op.excess(op.local_sum(level, 3), op.local_sum(grey, 3)), level, 7),
        "seam-across": op.relative(Absolute(Filter(grey, seam)), level, 4),
        "seam-down": op.relative(Absolute(Filter(grey, seam.T)), level, 4),
    }


def _peaks(name: str, source: Map, area: Zone) -> Iterator[Measure]:
    inner = area.inner(BORDER)
    for statistic in "maximum", "deviation":
        yield Measure(f"{name}.{statistic}", source, statistic, inner, root=True)
    yield Measure(f"{name}.border.maximum", source, "maximum", area.border(BORDER), root=True)
    yield Measure(f"{name}.middle.maximum", source, "maximum", area.inner(3 * BORDER), root=True)
    for level in 48, 96:
        yield Measure(f"{name}.from{level}", source, "share", inner, level, root=True)
