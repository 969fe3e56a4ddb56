"""The features of a frame, and the golden model's way through the maps and tables that they need."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sized
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..errors import FlawgateError, PartError, require
from ..progress import track
from ..stage import Integers, Node, Vector, in_order, node
from .map import STRIP, Map, Plane
from .measure import Measure, Tally
from .pixels import Camera
from .table import Overflow, Table, TableFeature, overflows
from .zone import Zone

Feature = Measure | TableFeature


class _Step(NamedTuple):
    """A map or a table. Numbers are places in ``Measures.order``, which are quicker to look up than stages."""

    stage: Any
    place: int
    inputs: list[int]
    zones: list[tuple[Zone, list[tuple[Measure, int]]]]
    """Its measures, by the zone that they share."""
    spent: list[int]
    """The maps that it is the last to read."""


@node("measures")
class Measures(Vector):
    """The features of a frame."""

    measures: tuple[Feature, ...]

    def check(self) -> None:
        require(self.measures, "a recipe needs a measure")
        require(len(set(self.names)) == len(self.names), "two measures have the same name")
        require(sum(isinstance(stage, Camera) for stage in self.order) == 1, "a recipe reads one camera")

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(measure.name for measure in self.measures)

    word_names = names

    @cached_property
    def bounds(self) -> tuple[Integers, Integers]:
        lows, highs = np.array([(each.least, each.greatest) for each in self.measures], np.int64).T
        return lows, highs

    @cached_property
    def order(self) -> list[Node]:
        """All that the features need, each after its inputs."""
        return in_order(self.measures)

    @cached_property
    def camera(self) -> Camera:
        return next(stage for stage in self.order if isinstance(stage, Camera))

    @cached_property
    def maps(self) -> list[Map]:
        return [stage for stage in self.order if isinstance(stage, Map)]

    @cached_property
    def tallied(self) -> list[Measure]:
        """The measures of maps: those among the features, in their order, and those that tables read."""
        return list(dict.fromkeys(stage for stage in (*self.measures, *self.order) if isinstance(stage, Measure)))

    @cached_property
    def tables(self) -> list[Table]:
        """With any table, the features need the driver: it reads the tables back and starts each pass."""
        return [stage for stage in self.order if isinstance(stage, Table)]

    @cached_property
    def overflows(self) -> list[Overflow]:
        return overflows(self.measures) if self.tables else []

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
        """The features of one frame. ``index`` is its place in an error."""
        return self.features_in(self.survey(picture, index))

    def survey(self, picture: Any, index: int = 0, keep: Container[Map] = ()) -> dict[Node, Any]:
        """The value of each measure and the records of each table, and the plane of each map to ``keep``."""
        try:
            frame = self.camera.accept(picture)
        except FlawgateError as error:
            raise PartError(index, str(error)) from None
        return {stage: value for stage, value in self._walk(frame) if not isinstance(stage, Map) or stage in keep}

    def features_in(self, survey: Mapping[Node, Any]) -> list[int]:
        return [survey[each] if isinstance(each, Measure) else each.of(survey[each.table]) for each in self.measures]

    def planes(self, frame: Plane) -> Iterator[tuple[Map, Plane]]:
        """Each map of an accepted frame."""
        return ((stage, plane) for stage, plane in self._walk(frame) if isinstance(stage, Map))

    def _walk(self, frame: Plane) -> Iterator[tuple[Node, Any]]:
        """A map is measured as soon as it is made, and dropped once its last reader has run."""
        held: list[Any] = [frame] * len(self.order)  # the camera's place is the only one that is read unwritten
        large = frame.size > STRIP
        for stage, place, inputs, zones, spent in self._steps:
            evaluate = stage.evaluate_large if large and isinstance(stage, Map) else stage.evaluate
            held[place] = evaluate(*[held[source] for source in inputs])
            yield stage, held[place]
            for zone, measures in zones:
                tally = Tally(zone.cut(held[place]))
                for measure, own in measures:
                    held[own] = measure.of(tally)
                    yield measure, held[own]
            for source in spent:
                held[source] = None

    @cached_property
    def _steps(self) -> list[_Step]:
        places = {stage: place for place, stage in enumerate(self.order)}
        stages = [stage for stage in self.order if isinstance(stage, Map | Table)]
        zones: dict[Node, dict[Zone, list[tuple[Measure, int]]]] = {stage: {} for stage in stages}
        for measure in self.tallied:
            zone = measure.zone.halved(measure.source.halvings)
            zones[measure.source].setdefault(zone, []).append((measure, places[measure]))
        steps = {
            stage: _Step(stage, places[stage], [places[each] for each in stage.inputs], [*zones[stage].items()], [])
            for stage in stages
        }
        last_readers = {each: stage for stage in stages for each in (stage, *stage.inputs) if isinstance(each, Map)}
        for source, reader in last_readers.items():
            steps[reader].spent.append(places[source])
        return list(steps.values())
