"""The operators that make binary maps, combine them, and turn maps into tables."""

from collections.abc import Sequence

import numpy as np

from ..errors import require
from .arithmetic import Between, Blend
from .blobs import BlobRuns, Blobs
from .filter import Filter
from .lookup import Lookup
from .map import Map
from .operators import difference, greatest, halve, least, local_maximum, local_mean, local_minimum, subtract
from .pixels import Camera, Pixels
from .place import Coordinate
from .relay import Painted, Setting
from .runs import Regions
from .zoning import MomentThreshold, SeededRuns


def threshold(source: Map, level: int | Map) -> Map:
    """1 where ``source`` is at or above ``level``, a number or a map."""
    if isinstance(level, Map):
        return threshold(subtract(source, level), 0)
    return Between(source, level, source.span[1])


def local_threshold(source: Map, size: int, margin: int) -> Map:
    """1 where a pixel is at least ``margin``, which may be negative, above the mean of its window."""
    return threshold(subtract(source, local_mean(source, size)), margin)


def moment_threshold(source: Map, halvings: int = 0, middle: bool = False) -> Map:
    """1 at and above Tsai's threshold, or the ``middle`` of his two levels, in a further pass.

    ``halvings`` takes the histogram from a smaller map.
    """
    spare = max(0, source.span[1].bit_length() - 8)
    levels = sampled = Blend((source,), (1,), shift=spare) if spare else source
    for _ in range(halvings):
        sampled = halve(sampled)
    return threshold(levels, Setting(levels, MomentThreshold(histogram(sampled)), "middle" if middle else "threshold"))


def colour(camera: Camera, lows: Sequence[int], highs: Sequence[int]) -> Map:
    """1 where every channel lies within its bounds. Its "count" or "share" from 1 is a colour count."""
    require(len(lows) == len(highs) == camera.channels, f"a colour needs bounds for {camera.channels} channel(s)")
    return least([Between(Pixels(camera, k), *bounds) for k, bounds in enumerate(zip(lows, highs, strict=True))])


def invert(mask: Map) -> Map:
    return Between(mask, 0, 0)


def both(*masks: Map) -> Map:
    return least(masks)


def either(*masks: Map) -> Map:
    return greatest(masks)


def unlike(left: Map, right: Map) -> Map:
    return difference(left, right)


def dilate(mask: Map, size: int = 3) -> Map:
    return local_maximum(mask, size)


def erode(mask: Map, size: int = 3) -> Map:
    return local_minimum(mask, size)


def grow(seeds: Map, mask: Map, steps: int) -> Map:
    """The seeds inside ``mask``, dilated ``steps`` times without leaving it."""
    grown = both(seeds, mask)
    for _ in range(steps):
        grown = both(dilate(grown), mask)
    return grown


def holding_seeds(camera: Camera, seeds: Map, mask: Map, capacity: int = 256, run_capacity: int = 4096) -> Map:
    """The whole components of ``mask`` that hold a seed, in a further pass."""
    require(not mask.halvings, "components are painted at the frame's full size")
    blobs = Blobs(mask, (seeds,), capacity=capacity, run_capacity=run_capacity)
    return Painted(camera, SeededRuns(blobs, BlobRuns(blobs)))


_WEIGHTS = 2 ** np.arange(9).reshape(3, 3)


def patterns(mask: Map, rotations: bool = False) -> Map:
    """Each pixel's 3 × 3 pattern as a number, the top left pixel its lowest bit.

    With ``rotations``, the least number among the pattern's turns by 45°.
    """
    require(mask.span == (0, 1), "patterns are found in a binary map: apply a threshold first")
    codes = Filter(mask, _WEIGHTS)
    return Lookup(codes, turned_patterns()) if rotations else codes


def turned_patterns() -> np.ndarray:
    """For each of the 512 patterns, the number that stands for it and all its turns."""
    ring, codes = np.array([0, 1, 2, 5, 8, 7, 6, 3]), np.arange(512)
    around = codes[:, None] >> ring & 1
    return np.min([around @ 2 ** np.roll(ring, turn) for turn in range(8)], axis=0) + (codes & 16)


def equal(source: Map, value: int) -> Map:
    """1 where ``source`` is ``value``. On ``patterns``, its "share" from 1 is a mask frequency."""
    return Between(source, value, value)


def histogram(source: Map) -> Regions:
    """Record k's area is the number of pixels of value k."""
    return Regions(source, capacity=source.span[1] + 1)


def profile(source: Map, axis: str, longest: int) -> Regions:
    """A record for each column ("x") or row ("y") of a map of up to ``longest`` of them."""
    return Regions(Coordinate(source, axis), (source,), longest)
