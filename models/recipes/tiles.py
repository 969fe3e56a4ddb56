"""Tiles and sheets: pits, cracks, stains and seams, set against the grain around them."""

from collections.abc import Iterator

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
from .colours import channels
from .frame import eight_bits, spread, vital_signs

BORDER, MIDDLE = 8, 24
WIDEST_FLAW = 11


def recipe(camera: Camera, area: Zone) -> Recipe:
    camera = camera.but(smallest=2 * MIDDLE + 8)
    grey, inner = eight_bits(op.grey(camera)), area.inner(BORDER)
    scales = {"": grey, "half.": op.halve(grey), "quarter.": op.halve(op.halve(grey))}
    # What is a flaw depends on the material, which its colour and grain tell.
    material = channels(camera) | {"half.grey": scales["half."]}
    material |= {f"{scale}sobel": op.sobel(level) for scale, level in scales.items()}
    flaws = {
        scale + name: found
        for scale, level in scales.items()
        for name, found in (_pits(level) | (_patches(level) if scale else {})).items()
    }
    measures = (
        *(measure for name, found in (material | flaws).items() for measure in spread(name, found, inner)),
        *(measure for name, found in flaws.items() for measure in _peaks(name, found, area)),
    )
    rim = (Measure(f"border.grey.{end}", grey, end, area.border(BORDER)) for end in ("minimum", "maximum"))
    return Recipe(measures, (*vital_signs(grey, area), *rim), advice={"features": 96}, named=material | flaws)


def _pits(grey: Map) -> dict[str, Map]:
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
    """Flaws too long or faint to be pits. A seam is where two passes of a grinder meet."""
    level, seam = op.local_mean(grey, 9), np.outer([-1, -1, 0, 1, 1], np.ones(15, int))
    return {
        "crack": op.relative(op.black_hat(grey, 5), level, 9),
        "contrast": op.local_contrast(grey, 3),
        "glint": op.relative(op.excess(op.local_sum(grey, 3), op.local_sum(level, 3)), level, 7),
        "stain": op.relative(op.excess(op.local_sum(level, 3), op.local_sum(grey, 3)), level, 7),
        "seam-across": op.relative(Absolute(Filter(grey, seam)), level, 4),
        "seam-down": op.relative(Absolute(Filter(grey, seam.T)), level, 4),
    }


def _peaks(name: str, source: Map, area: Zone) -> Iterator[Measure]:
    zones = {"": area.inner(BORDER), ".border": area.border(BORDER), ".middle": area.inner(MIDDLE)}
    for place, zone in zones.items():
        yield Measure(f"{name}{place}.maximum", source, "maximum", zone, root=True)
    for level in 48, 96:
        yield Measure(f"{name}.from{level}", source, "share", zones[""], level, root=True)
