"""Measures: from the maps of a frame to its features."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Sized
from functools import cached_property
from math import isqrt
from typing import Any

import numpy as np

from ..errors import FlawgateError, PartError, require
from ..progress import track
from ..stage import Integers, Node, Stage, Vector, in_order, node
from .map import Map, Plane
from .pixels import LONGEST_SIDE, Camera
from .zone import WHOLE, Zone

FRACTION_BITS = {"mean": 8, "deviation": 8, "minimum": 0, "maximum": 0, "count": 0, "share": 20}
MOMENT_BITS = 16
"""Fractional bits of the two means that a deviation is made from."""
ROOT_BITS = 4
"""Fractional bits that taking the root adds."""


@node("measure")
class Measure(Stage):
    """One number from the pixels of a map in a zone, in fixed point and rounded down. An empty zone gives 0.

    ``statistic`` is the mean, deviation, minimum or maximum, or the count or share of pixels at or above
    ``threshold``. With ``root`` the measure is the square root of that, which evens out long tails.
    """

    name: str
    source: Map
    statistic: str
    zone: Zone = WHOLE
    threshold: int = 0
    root: bool = False

    def check(self) -> None:
        known = ", ".join(FRACTION_BITS)
        require(self.statistic in FRACTION_BITS, f'"{self.statistic}" is no statistic: choose from {known}')
        low, high = self.source.span
        require(low >= 0 and high < 2**16, f'"{self.name}" measures a map of {low} to {high}, beyond 0 to 65535')

    @property
    def unit(self) -> float:
        """What 1 of the integer is worth."""
        unit = 2.0 ** -FRACTION_BITS[self.statistic]
        return unit**0.5 / 2**ROOT_BITS if self.root else unit

    @property
    def greatest(self) -> int:
        top = {"count": LONGEST_SIDE**2, "share": 1}.get(self.statistic, self.source.span[1])
        return self._rooted(top << FRACTION_BITS[self.statistic])

    def of(self, tally: "Tally") -> int:
        return self._rooted(self._plain(tally)) if tally.pixels else 0

    def _plain(self, tally: "Tally") -> int:
        fraction = FRACTION_BITS[self.statistic]
        match self.statistic:
            case "mean":
                return (tally.total << fraction) // tally.pixels
            case "deviation":
                mean, square = ((total << MOMENT_BITS) // tally.pixels for total in (tally.total, tally.squares))
                return isqrt(max(0, square - (mean * mean >> MOMENT_BITS)))
            case "minimum":
                return int(tally.values.min())
            case "maximum":
                return int(tally.values.max())
            case "count":
                return tally.count(self.threshold)
            case _:
                return (tally.count(self.threshold) << fraction) // tally.pixels

    def _rooted(self, value: int) -> int:
        return isqrt(value << 2 * ROOT_BITS) if self.root else value


class Tally:
    """The sums over one zone of one map, which its measures share."""

    def __init__(self, pieces: list[Plane]) -> None:
        flat = [piece.ravel() for piece in pieces] or [np.zeros(0, np.uint8)]
        self.values = flat[0] if len(flat) == 1 else np.concatenate(flat)
        self.pixels = len(self.values)

    @cached_property
    def total(self) -> int:
        return sum(int(run.sum(dtype=np.uint32)) for run in self._runs())

    @cached_property
    def squares(self) -> int:
        wide = np.uint32 if self.values.itemsize == 1 else np.uint64
        return sum(int(np.einsum("i,i", run, run)) for run in (run.astype(wide) for run in self._runs()))

    def count(self, threshold: int) -> int:
        return int(np.count_nonzero(self.values >= threshold))

    def _runs(self) -> Iterator[Plane]:
        """Stretches so short that narrow, fast sums cannot wrap."""
        return (self.values[start : start + 2**16] for start in range(0, self.pixels, 2**16))


@node("measures")
class Measures(Vector):
    """The features of a frame."""

    measures: tuple[Measure, ...]

    def check(self) -> None:
        require(self.measures, "a recipe needs a measure")
        require(len(set(self.names)) == len(self.names), "two measures have the same name")
        require(sum(isinstance(stage, Camera) for stage in self._order) == 1, "a recipe reads one camera")

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(measure.name for measure in self.measures)

    word_names = names

    @cached_property
    def bounds(self) -> tuple[Integers, Integers]:
        return np.zeros(len(self.measures), np.int64), np.array([each.greatest for each in self.measures], np.int64)

    @cached_property
    def camera(self) -> Camera:
        return next(stage for stage in self._order if isinstance(stage, Camera))

    @cached_property
    def maps(self) -> list[Map]:
        """Every map that the measures need, each after its inputs."""
        return [stage for stage in self._order if isinstance(stage, Map)]

    def only(self, places: Iterable[int]) -> "Measures":
        return Measures(tuple(self.measures[place] for place in places))

    def words(self, frames: Iterable[Any]) -> Integers:
        """(parts, size) measures. ``frames`` is read once, a frame at a time."""
        if isinstance(frames, np.ndarray) and frames.ndim < (3 if self.camera.channels == 1 else 4):
            raise FlawgateError(f"an array of shape {frames.shape} is no list of frames: pass one frame as [frame]")
        total = len(frames) if isinstance(frames, Sized) else None
        rows = [self.of(frame, index) for index, frame in enumerate(track(frames, "Measuring pictures", total))]
        return np.array(rows, np.int64).reshape(-1, self.size)

    def of(self, picture: Any, index: int = 0) -> list[int]:
        """The measures of one frame. ``index`` is its place in an error."""
        try:
            frame = self.camera.accept(picture)
        except FlawgateError as error:
            raise PartError(index, str(error)) from None
        values = [0] * self.size
        for stage, plane in self.planes(frame):
            for zone, places in self._wanted.get(stage, {}).items():
                tally = Tally(zone.cut(plane))
                for place in places:
                    values[place] = self.measures[place].of(tally)
        return values

    def planes(self, frame: Plane) -> Iterator[tuple[Map, Plane]]:
        """Each map of an accepted frame. A map is dropped once its last reader has run."""
        held: dict[Node, Plane] = {self.camera: frame}
        for stage in self.maps:
            held[stage] = stage.evaluate(*(held[source] for source in stage.inputs))
            yield stage, held[stage]
            for spent in self._spent.get(stage, ()):
                del held[spent]

    @cached_property
    def _order(self) -> Sequence[Node]:
        return in_order(measure.source for measure in self.measures)

    @cached_property
    def _wanted(self) -> dict[Map, dict[Zone, list[int]]]:
        wanted: dict[Map, dict[Zone, list[int]]] = {}
        for place, measure in enumerate(self.measures):
            zone = measure.zone.halved(measure.source.halvings)
            wanted.setdefault(measure.source, {}).setdefault(zone, []).append(place)
        return wanted

    @cached_property
    def _spent(self) -> dict[Map, list[Map]]:
        last_reader = {source: stage for stage in self.maps for source in (stage, *stage.maps)}
        spent = defaultdict(list)
        for source, reader in last_reader.items():
            spent[reader].append(source)
        return spent
