"""What one pass hands to the next: maps made from a table. The driver sends the frame again for them."""

from functools import cached_property
from typing import Any

import numpy as np

from ..errors import require
from ..stage import Integers, node
from .map import Map, Plane
from .measure import Measure
from .pixels import Camera
from .runs import MOST_RECORDS, PLACE
from .table import Records, Spans, Table

MOST_SETTINGS = 256


@node("gauges")
class Gauges(Table):
    """One record of measures, for a later pass or a host stage. Its columns have the measures' names."""

    measures: tuple[Measure, ...]

    capacity = 1

    def check(self) -> None:
        require(len(self.columns) == len(self.measures) > 0, "gauges need measures with different names")

    @property
    def columns(self) -> Spans:
        return {measure.name: (0, measure.greatest) for measure in self.measures}

    def evaluate(self, *inputs: Any) -> Records:
        return self.records(dict(zip(self.columns, inputs, strict=True)))


class Relayed(Map):
    table: Table

    @cached_property
    def pass_number(self) -> int:
        return max([self.table.pass_number + 1, *(source.pass_number for source in self.maps)])


@node("setting")
class Setting(Relayed):
    """A value of the table at every pixel of ``like``: its first record's, or ``by_value`` that of record like[y, x].

    A record that the table lacks gives the column's least value.
    """

    like: Map
    table: Table
    column: str
    by_value: bool = False

    def check(self) -> None:
        require(self.column in self.table.columns, f'the table has no column "{self.column}"')
        require(self.span[0] >= -(2**31) and self.span[1] < 2**31, f'column "{self.column}" is wider than 32 bits')
        narrow = self.like.span[0] >= 0 and self.like.span[1] < MOST_SETTINGS
        require(narrow or not self.by_value, f"settings are chosen by a map of 0 to {MOST_SETTINGS - 1}")

    @property
    def span(self) -> tuple[int, int]:
        return self.table.columns[self.column]

    @property
    def count(self) -> int:
        return self.like.span[1] + 1 if self.by_value else 1

    def values(self, records: Records) -> Integers:
        known = records[self.column][: self.count]
        return np.concatenate([known, np.full(self.count - len(known), self.span[0])])

    def evaluate(self, *planes: Any) -> Plane:
        values = self.values(planes[1]).astype(self.dtype)
        return values.take(planes[0]) if self.by_value else np.full(planes[0].shape, values[0])


@node("painted")
class Painted(Relayed):
    """Zones from a table of runs (y, left, right, value): each pixel has the value of its run, or 0.

    Runs are in pixels of the frame. Where two overlap, the one that starts first counts.
    """

    camera: Camera
    table: Table

    def check(self) -> None:
        require({"y", "left", "right", "value"} <= set(self.table.columns), "zones need y, left, right and value")
        low, high = self.table.columns["value"]
        require(low >= 0 and 0 < high < 2**16, "zones are numbered from 1 to at most 65535")
        require(self.table.capacity <= MOST_RECORDS, f"zones are made of at most {MOST_RECORDS} runs")

    @property
    def span(self) -> tuple[int, int]:
        return 0, self.table.columns["value"][1]

    def runs(self, records: Records, width: int, height: int) -> Integers:
        """(runs, 4): y, left, right and value, inside the frame, in reading order and apart."""
        y, left, right, value = (records[name] for name in ("y", "left", "right", "value"))
        runs = np.stack([y, np.maximum(left, 0), np.minimum(right, width - 1), value], axis=1)
        runs = runs[(y >= 0) & (y < height) & (runs[:, 1] <= runs[:, 2])]
        runs = runs[np.lexsort((runs[:, 1], runs[:, 0]))]
        row_starts = runs[:, 0] * (PLACE[1] + 2)
        covered = np.maximum.accumulate(row_starts + runs[:, 2])
        runs[1:, 1] = np.maximum(runs[1:, 1], covered[:-1] + 1 - row_starts[1:])
        return runs[runs[:, 1] <= runs[:, 2]]

    def evaluate(self, *planes: Any) -> Plane:
        height, width = planes[0].shape[:2]
        y, left, right, value = self.runs(planes[1], width, height).T
        edges = np.stack([y * width + left, y * width + right + 1], axis=1).ravel()
        values = np.zeros(len(edges) + 1, self.dtype)
        values[1::2] = value
        return np.repeat(values, np.diff(edges, prepend=0, append=width * height)).reshape(height, width)
