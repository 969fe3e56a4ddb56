"""Mask frequencies: how often each 3 × 3 pattern occurs in a binary edge map. Training chooses the masks."""

import numpy as np

from ..recipe import Recipe
from ..vision import operators as op
from ..vision import segmenting as seg
from ..vision.map import Map
from ..vision.measure import Measure
from ..vision.pixels import Camera
from ..vision.zone import Zone
from .frame import eight_bits, vital_signs


def frequencies(edges: Map, area: Zone, rotations: bool = False) -> tuple[Measure, ...]:
    """A share for each of the 512 masks, or for each of the 72 that differ by more than a turn.

    A mask's name spells its rows from the top, as in ``mask.010-010-010``.
    """
    found = seg.patterns(edges, rotations)
    masks = np.unique(seg.turned_patterns()).tolist() if rotations else range(512)
    return tuple(Measure(f"mask.{_spelt(mask)}", seg.equal(found, mask), "share", area, 1) for mask in masks)


def cups(camera: Camera, area: Zone) -> Recipe:
    return _recipe(camera, area, seg.threshold(op.laplacian(_grey(camera)), 16), 20, "template")


def banknotes(camera: Camera, area: Zone) -> Recipe:
    return _recipe(camera, area, seg.threshold(op.sobel(_grey(camera)), 8), 10, "rules3")


def signatures(camera: Camera, area: Zone) -> Recipe:
    """Slant tells writers apart, so turned masks are not pooled."""
    return _recipe(camera, area, seg.threshold(op.sobel(_grey(camera)), 32), 15, "rules3", rotations=False)


def tiles(camera: Camera, area: Zone) -> Recipe:
    bright = seg.threshold(op.median(op.stretch(_grey(camera), area)), 64)
    edges = seg.threshold(op.add(op.sobel_x(bright), op.sobel_y(bright)), 1)
    return _recipe(camera, area, edges, 10, "rules3")


def characters(camera: Camera, area: Zone) -> Recipe:
    """For pictures of one character each."""
    edges = seg.threshold(op.sobel(op.stretch(op.local_mean(_grey(camera), 3), area)), 40)
    return _recipe(camera, area, edges, 20, "rules3", rotations=False)


def _recipe(camera: Camera, area: Zone, edges: Map, masks: int, method: str, rotations: bool = True) -> Recipe:
    measures, guarded = frequencies(edges, area, rotations), vital_signs(_grey(camera), area)
    return Recipe(measures, guarded, advice={"features": masks, "method": method}, named={"edges": edges})


def _grey(camera: Camera) -> Map:
    return eight_bits(op.grey(camera))


def _spelt(mask: int) -> str:
    return "-".join(f"{mask >> 3 * row & 7:03b}"[::-1] for row in range(3))
