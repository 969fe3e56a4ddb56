"""Runs, the stretches of a row with one value, and the regions that runs of one value make."""

from functools import cached_property
from typing import Any

import numpy as np

from ..errors import require
from ..stage import Integers, node
from .map import Map, Plane
from .pixels import LONGEST_SIDE
from .table import Records, Spans, Table

AREA = (0, LONGEST_SIDE**2)
PLACE = (0, LONGEST_SIDE - 1)
MOST_RECORDS = 2**16
STATISTICS: dict[str, np.ufunc] = {"total": np.add, "squares": np.add, "minimum": np.minimum, "maximum": np.maximum}


class RunTable(Table):
    """A table made from the runs of ``source``, with the statistics of each of ``greys`` over them.

    Those of the first are the columns total0, squares0, minimum0 and maximum0, and so on.
    """

    source: Map
    greys: tuple[Map, ...] = ()

    def check(self) -> None:
        maps = (self.source, *self.greys)
        require(len({each.halvings for each in maps}) == 1, "maps of different sizes cannot be combined")
        require(all(0 <= each.span[0] <= each.span[1] < 2**16 for each in maps), "runs take maps of 0 to 65535")
        require(1 <= self.capacity <= MOST_RECORDS, f"a table holds 1 to {MOST_RECORDS} records")

    @property
    def grey_columns(self) -> Spans:
        columns = {}
        for place, grey in enumerate(self.greys):
            top = grey.span[1]
            ends = {"total": top * AREA[1], "squares": top**2 * AREA[1], "minimum": top, "maximum": top}
            columns |= {f"{name}{place}": (0, end) for name, end in ends.items()}
        return columns

    def cut(self, planes: tuple[Plane, ...]) -> dict[str, Integers]:
        """Every run, with the value 0 too: y, left, right, value, area, and the grey statistics."""
        by_map = dict(zip(self.inputs, planes, strict=True))
        values = by_map[self.source]
        begins = np.ones(values.shape, bool)
        np.not_equal(values[:, 1:], values[:, :-1], out=begins[:, 1:])
        starts = np.flatnonzero(begins)
        (y, left), area = np.divmod(starts, values.shape[1]), np.diff(starts, append=values.size)
        runs = {"y": y, "left": left, "right": left + area - 1, "value": values[y, left].astype(np.int64), "area": area}
        for place, grey in enumerate(self.greys):
            flat = by_map[grey].ravel()
            wide = flat.astype(np.uint32 if flat.itemsize == 1 else np.int64)  # a row's squares fit either
            for name, join in STATISTICS.items():
                terms = {"total": wide, "squares": wide * wide if name == "squares" else wide}.get(name, flat)
                runs[f"{name}{place}"] = join.reduceat(terms, starts, dtype=terms.dtype).astype(np.int64)
        return runs


def gather(values: Integers, owners: Integers, count: int, join: np.ufunc = np.add) -> Integers:
    """The join of each owner's values, none of them negative, or 0 for an owner that has none."""
    unset = np.iinfo(np.int64).max if join is np.minimum else 0
    joined = np.full(count, unset, np.int64)
    join.at(joined, owners, values)
    return np.where(joined == unset, 0, joined)


def join_of(column: str) -> np.ufunc:
    """How a column of runs adds up to that of a region or a blob."""
    ends = {"left": np.minimum, "top": np.minimum, "right": np.maximum, "bottom": np.maximum}
    return (STATISTICS | ends).get(column.rstrip("0123456789"), np.add)


@node("runs")
class Runs(RunTable):
    """The runs whose value is not 0, in reading order. ``right`` is a run's last pixel."""

    source: Map
    capacity: int = 4096

    overflow = "too many runs"

    @property
    def columns(self) -> Spans:
        return {"y": PLACE, "left": PLACE, "right": PLACE, "value": (0, self.source.span[1])}

    def evaluate(self, *inputs: Any) -> Records:
        runs = self.cut(inputs)
        kept = np.flatnonzero(runs["value"])
        return self.records({name: runs[name][kept] for name in self.columns} if len(kept) <= self.capacity else None)


@node("regions")
class Regions(RunTable):
    """Record k has the area and the grey statistics of the pixels where ``source`` is k. An empty one is all 0.

    With zones for ``source`` it measures each zone; with a coordinate it is a profile; with grey, a histogram.
    """

    source: Map
    greys: tuple[Map, ...] = ()
    capacity: int = 256

    @cached_property
    def overflow(self) -> str | None:  # pyright: ignore[reportIncompatibleVariableOverride]
        return "too many regions" if self.source.span[1] >= self.capacity else None

    @cached_property
    def columns(self) -> Spans:  # pyright: ignore[reportIncompatibleMethodOverride]
        return {"area": AREA, **self.grey_columns}

    def evaluate(self, *inputs: Any) -> Records:
        runs = self.cut(inputs)
        if runs["value"].max() >= self.capacity:
            return self.records(None)
        return self.records(
            {name: gather(runs[name], runs["value"], self.capacity, join_of(name)) for name in self.columns}
        )
