"""The operators that recipes are written in. Each is a few of the primitive maps, so it needs no circuit of its own."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .arithmetic import Absolute, Blend, Pick, Product
from .extreme import Extreme
from .filter import Filter
from .halve import Halve
from .map import Map
from .measure import Measure
from .median import Median
from .pixels import Camera, Pixels
from .place import Reference
from .ratio import Ratio
from .relay import Gauges, Setting
from .root import Root
from .zone import WHOLE, Zone


def grey(camera: Camera) -> Map:
    """The frame itself, or of a colour frame (5 R + 9 G + 2 B) / 16."""
    if camera.channels == 1:
        return Pixels(camera)
    return Blend(tuple(Pixels(camera, channel) for channel in range(3)), (5, 9, 2), offset=8, shift=4)


def halve(source: Map, statistic: str = "mean") -> Map:
    return Halve(source, statistic)


def median(source: Map, size: int = 3) -> Map:
    return Median(source, size)


def local_sum(source: Map, size: int) -> Map:
    return Filter(source, np.ones((size, size), np.int64))


def local_mean(source: Map, size: int) -> Map:
    """Within 1 of the true mean, and exact where the window is flat."""
    return divide(local_sum(source, size), size**2)


def local_deviation(source: Map, size: int) -> Map:
    """Twice the standard deviation, which fills the source's range; within 1 plus 1% of it."""
    total, count = local_sum(source, size), size**2
    spread = Blend((local_sum(multiply(source, source), size), multiply(total, total)), (count, -1), floor=0)
    # count² × variance. Its low bits cannot reach the root, so they go before the scaling.
    dropped = max(0, (count**2).bit_length() - 5)
    shift = (count**2).bit_length() - dropped + 4
    gain = round(4 * 2 ** (shift + dropped) / count**2)
    ceiling = 4 ** (source.span[1] - source.span[0]).bit_length() - 1
    return Root(Blend((Blend((spread,), (1,), shift=dropped),), (gain,), shift=shift, ceiling=ceiling))


def local_minimum(source: Map, size: int) -> Map:
    return Extreme(source, size, size, greatest=False)


def local_maximum(source: Map, size: int) -> Map:
    return Extreme(source, size, size, greatest=True)


def local_contrast(source: Map, size: int) -> Map:
    """256 × (max − min) / (max + min + 1), rounded down."""
    high, low = local_maximum(source, size), local_minimum(source, size)
    return Ratio(excess(high, low), Blend((high, low), (1, 1), offset=1))


def sobel_x(source: Map) -> Map:
    """The magnitude of the Sobel derivative along the rows: four times the height of a step."""
    return Absolute(Filter(source, np.outer([1, 2, 1], [-1, 0, 1])))


def sobel_y(source: Map) -> Map:
    return Absolute(Filter(source, np.outer([-1, 0, 1], [1, 2, 1])))


def sobel(source: Map) -> Map:
    """(|x| + |y|) / 8, which stays within the source's range."""
    return Blend((sobel_x(source), sobel_y(source)), (1, 1), shift=3)


def laplacian(source: Map) -> Map:
    """The magnitude of the four-neighbour Laplacian."""
    return Absolute(Filter(source, np.array([[0, 1, 0], [1, -4, 1], [0, 1, 0]])))


def roberts(source: Map) -> Map:
    """The magnitudes of the two diagonal differences in the 2 × 2 block that starts at each pixel, added."""
    return add(*(Absolute(Filter(source, np.pad(cross, (1, 0)))) for cross in ([[1, 0], [0, -1]], [[0, 1], [-1, 0]])))


def gradient(source: Map) -> Map:
    """The magnitudes of the steps to the right and down, added."""
    step = np.array([[0, -1, 1]])
    return add(Absolute(Filter(source, step)), Absolute(Filter(source, step.T)))


def from_reference(source: Map, picture: Any) -> Map:
    """How far each pixel is from a stored picture of the map's size."""
    return difference(source, Reference(source, np.asarray(picture)))


def stretch(source: Map, zone: Zone = WHOLE) -> Map:
    """256 × (source − least) / (greatest − least + 1), with the extremes of ``zone``. It takes a further pass."""
    extremes = Gauges(tuple(Measure(name, source, name, zone) for name in ("minimum", "maximum")))
    low, high = (Setting(source, extremes, name) for name in extremes.columns)
    return Ratio(excess(source, low), Blend((high, low), (1, -1), offset=1, floor=1))


def add(left: Map, right: Map) -> Map:
    return Blend((left, right), (1, 1))


def subtract(left: Map, right: Map) -> Map:
    return Blend((left, right), (1, -1))


def excess(left: Map, right: Map) -> Map:
    """By how much ``left`` is above ``right``, or 0."""
    return Blend((left, right), (1, -1), floor=0)


def difference(left: Map, right: Map) -> Map:
    return Absolute(subtract(left, right))


def multiply(left: Map, right: Map) -> Map:
    return Product(left, right)


def relative(source: Map, level: Map, gain_bits: int = 8) -> Map:
    """2^gain_bits × source / level in 8 bits. The level is raised by 1/32 of its range, to quieten dark noise."""
    return Ratio(source, Blend((level,), (1,), offset=(level.span[1] + 1) // 32 or 1), shift=gain_bits)


def divide(source: Map, divisor: int) -> Map:
    """Division by a constant, within 1 of the true quotient and exact for multiples of it."""
    reach = max(-source.span[0], source.span[1])
    shift = 0
    while 2 * reach * abs(round(2**shift / divisor) * divisor - 2**shift) >= divisor * 2**shift:
        shift += 1
    return Blend((source,), (max(1, round(2**shift / divisor)),), offset=2**shift // 2, shift=shift)


def least(sources: Sequence[Map]) -> Map:
    return Pick(tuple(sources), greatest=False)


def greatest(sources: Sequence[Map]) -> Map:
    return Pick(tuple(sources), greatest=True)


def black_hat(source: Map, size: int) -> Map:
    """The depth of dark details narrower than ``size``."""
    return excess(local_minimum(local_maximum(source, size), size), source)


def top_hat(source: Map, size: int) -> Map:
    """The height of bright details narrower than ``size``."""
    return excess(source, local_maximum(local_minimum(source, size), size))


def line_sum(source: Map, length: int, degrees: float) -> Map:
    """The sum of ``length`` pixels along a line, turned clockwise from the rows."""
    radius = length // 2
    direction = np.array([np.sin(np.radians(degrees)), np.cos(np.radians(degrees))])
    steps = np.rint(np.outer(np.arange(-radius, radius + 1), direction / np.abs(direction).max())).astype(int)
    reach = np.abs(steps).max(axis=0)
    kernel = np.zeros(2 * reach + 1, np.int64)
    kernel[tuple((steps + reach).T)] = 1
    return Filter(source, kernel)
