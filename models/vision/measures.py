"""The features of a frame, and the golden model's way through the maps and tables that they need."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sized
from functools import cached_property
from typing import Any

import numpy as np

from ..errors import FlawgateError, PartError, require
from ..progress import track
from ..stage import Integers, Node, Vector, in_order, node
from .map import Map, Plane
from .measure import Measure, Tally
from .pixels import Camera
from .table import Overflow, Table, TableFeature, overflows
from .zone import Zone

Feature = Measure | TableFeature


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
        held: dict[Node, Any] = {self.camera: frame}
        for stage in self._steps:
            held[stage] = stage.evaluate(*(held[source] for source in stage.inputs))
            yield stage, held[stage]
            for zone, measures in self._wanted.get(stage, {}).items():
                tally = Tally(zone.cut(held[stage]))
                for measure in measures:
                    held[measure] = measure.of(tally)
                    yield measure, held[measure]
            for spent in self._spent.get(stage, ()):
                del held[spent]

    @cached_property
    def _steps(self) -> list[Map | Table]:
        return [stage for stage in self.order if isinstance(stage, Map | Table)]

    @cached_property
    def _wanted(self) -> dict[Node, dict[Zone, list[Measure]]]:
        wanted: dict[Node, dict[Zone, list[Measure]]] = {}
        for measure in self.tallied:
            zone = measure.zone.halved(measure.source.halvings)
            wanted.setdefault(measure.source, {}).setdefault(zone, []).append(measure)
        return wanted

    @cached_property
    def _spent(self) -> dict[Node, list[Map]]:
        last_reader = {each: stage for stage in self._steps for each in (stage, *stage.inputs) if isinstance(each, Map)}
        spent = defaultdict(list)
        for source, reader in last_reader.items():
            spent[reader].append(source)
        return spent
