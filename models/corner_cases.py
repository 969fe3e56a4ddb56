"""Inputs that take a circuit to its limits, and small cuts of real frames for slow simulators."""

import numpy as np

from .classify.boxes import Boxes
from .classify.coding import Coding
from .classify.guard import Guard
from .classify.kernels import Distances
from .inspector import Inspector
from .stage import Integers, Vector
from .vision.map import Plane
from .vision.pixels import Camera


def corner_frames(camera: Camera, largest: tuple[int, int], chance: np.random.Generator) -> list[Plane]:
    """White, noise, a chequerboard, a bright rim and black, at the smallest sizes with odd and even sides."""
    top, frames = 2**camera.bits - 1, []
    for kind, more in (("white", 0), ("noise", 3), ("chequered", 1), ("rim", 2), ("black", 0)):
        side = max(camera.smallest, 9)
        width, height = camera.size or (min(largest[0], side + 3 * more), min(largest[1], side + more))
        y, x = np.indices((height, width, camera.channels))[:2]
        patterns = {
            "white": np.full_like(x, top),
            "noise": chance.integers(top + 1, size=x.shape),
            "chequered": (x + y) % 2 * top,
            "rim": ((x % max(1, width - 1) == 0) | (y % max(1, height - 1) == 0)) * top,
            "black": np.zeros_like(x),
        }
        frames.append(camera.accept(patterns[kind]))
    return frames


def crop(frame: Plane, width: int, height: int, chance: np.random.Generator) -> Plane:
    """A random piece of at most this size."""
    top, left = (
        chance.integers(max(0, whole - part) + 1) for whole, part in zip(frame.shape, (height, width), strict=False)
    )
    return frame[top : top + height, left : left + width]


def corner_features(
    inspector: Inspector, count: int, chance: np.random.Generator, real: Integers | None = None
) -> Integers:
    """``count`` feature vectors: the ends of the range, then ones on and beside the model's own bounds and vectors.

    The entries are visited in turn, so that with enough vectors each of them moves a score.
    """
    source = inspector.source
    lows, highs = source.bounds
    rows = chance.integers(lows, highs, (count, source.size), endpoint=True)
    if real is not None and len(real):
        rows[::2] = real[chance.integers(len(real), size=len(rows[::2]))]
    marked = [stage for stage in inspector.stages if isinstance(stage, Boxes | Distances | Guard)]
    marked.sort(key=lambda stage: isinstance(stage, Guard))
    turns = [stage for stage in marked for _ in range(1 if isinstance(stage, Guard) else 3)]
    orders = {stage: iter(np.resize(chance.permutation(_entries(stage)), count)) for stage in marked}
    for row, stage in zip(rows[:-4], turns * count, strict=False):
        _place(row, stage.source, _near(stage, int(next(orders[stage])), row, chance))
    ends = [lows, highs, *(np.where(chance.random(source.size) < 0.5, lows, highs) for _ in range(2))]
    rows[-4:] = ends[:count]
    return np.clip(rows, lows, highs)


def _entries(stage: Boxes | Distances | Guard) -> int:
    return len(stage.vectors) if isinstance(stage, Distances) else len(np.atleast_2d(stage.lows))


def _near(stage: Boxes | Distances | Guard, entry: int, row: Integers, chance: np.random.Generator) -> Integers:
    """An input of the stage that lies on one of its entries, but for one value that may be a step off."""
    if isinstance(stage, Distances):
        point = stage.vectors[entry].copy()
        point[chance.integers(len(point))] += chance.integers(-1, 2)
        return point
    least, greatest = stage.source.bounds
    lows, highs = (np.clip(np.atleast_2d(bounds)[entry], least, greatest) for bounds in (stage.lows, stage.highs))
    point = np.clip(row, lows, highs) if len(row) == len(lows) else chance.integers(lows, highs, endpoint=True)
    sides = [(k, lows[k], -1) for k in np.flatnonzero(lows > least)] + [
        (k, highs[k], 1) for k in np.flatnonzero(highs < greatest)
    ]
    if sides:
        feature, bound, outwards = sides[chance.integers(len(sides))]
        point[feature] = bound + outwards * chance.integers(2)
    return point


def _place(row: Integers, stage: Vector, point: Integers) -> None:
    """Changes ``row`` so that ``stage``, the source or a coding of it, gives about ``point``."""
    if isinstance(stage, Coding) and stage.source.size == len(row):
        steps = np.ceil(np.ldexp(point.astype(float), stage.shifts) / np.maximum(stage.gains, 1))
        row[stage.picks] = np.clip(stage.offsets + steps, -(2**62), 2**62)
    elif stage.size == len(row):
        row[:] = point
