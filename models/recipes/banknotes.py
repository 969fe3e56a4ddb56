"""Banknotes at any angle, either side up: the colours of their print."""

from ..recipe import Recipe
from ..vision import operators as op
from ..vision import segmenting as seg
from ..vision.measure import Measure
from ..vision.pixels import Camera
from ..vision.zone import Zone
from . import masks
from .colours import channels, tints
from .frame import eight_bits, spread, vital_signs


def recipe(camera: Camera, area: Zone) -> Recipe:
    grey = eight_bits(op.grey(camera))
    small = op.halve(grey)
    detail = op.sobel(small)
    # Colour counts only where there is print, so a plain table or the light on it says nothing.
    printed = seg.threshold(op.local_mean(detail, 7), 3)
    measures: list[Measure] = [*spread("detail", detail, area, (4, 8, 16, 32))]
    colours = {name: op.halve(level) for name, level in channels(camera).items()}
    for name, tint in tints(colours).items():
        measures += spread(name, op.multiply(printed, op.relative(tint, small)), area, (4, 8, 16, 32, 64))
    if not colours:
        measures += masks.frequencies(seg.local_threshold(small, 7, -2), area, rotations=True)
    return Recipe(tuple(measures), vital_signs(grey, area), named={"grey": grey, "printed": printed})
