"""Cups and other plain objects from any side: their glaze, their tint and how much pattern they carry."""

from ..recipe import Recipe
from ..vision import operators as op
from ..vision import segmenting as seg
from ..vision.measure import Measure
from ..vision.pixels import Camera
from ..vision.zone import Zone
from .colours import channels, tints
from .frame import eight_bits, spread, vital_signs


def recipe(camera: Camera, area: Zone) -> Recipe:
    grey, colours = eight_bits(op.grey(camera)), channels(camera)
    measures: list[Measure] = []
    for name, level in (colours or {"grey": grey}).items():
        measures += spread(name, level, area, (32, 64, 96, 128, 160, 192, 208, 224, 240))
        measures += (Measure(f"{name}.{end}", level, end, area) for end in ("minimum", "maximum"))
    # Glazes that all look white differ by a few levels of tint.
    for name, tint in tints(colours).items():
        measures += spread(name, tint, area, (1, 2, 4, 8, 16, 32, 64))
    named = {"grey": grey, "sobel": op.sobel(grey), "laplacian": op.laplacian(grey)}
    named["shading"] = op.multiply(seg.erode(seg.threshold(grey, 160), 5), named["laplacian"])
    for name in "sobel", "laplacian", "shading":
        measures += spread(name, named[name], area, (4, 16, 64))
    return Recipe(tuple(measures), vital_signs(grey, area), named=named)
