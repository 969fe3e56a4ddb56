"""Blobs: the connected components of a binary map."""

from functools import cached_property
from typing import Any

import numpy as np

from ..errors import require
from ..stage import node
from .map import Map
from .runs import AREA, MOST_RECORDS, PLACE, RunTable, gather, join_of
from .table import Records, Spans, Table

_FIRST, _SECOND = ((0, AREA[1] * PLACE[1] ** power) for power in (1, 2))


class BlobRecords(Records):
    runs: dict[str, Any]
    """The runs of these blobs, which ``BlobRuns`` gives."""


@node("blobs")
class Blobs(RunTable):
    """The components of at least ``least_area`` pixels, in the reading order of their first pixels.

    Each has its area, its inclusive box, the sums of x, y, x², xy and y² over its pixels, and its grey statistics.
    A frame with more than ``capacity`` of them, or more than ``run_capacity`` runs before the filter, overflows.
    """

    source: Map
    greys: tuple[Map, ...] = ()
    least_area: int = 1
    capacity: int = 64
    run_capacity: int = 4096
    diagonal: bool = True
    """Whether pixels that touch at a corner are joined."""

    overflow = "too many blobs"

    def check(self) -> None:
        super().check()
        require(self.source.span == (0, 1), "blobs are found in a binary map: apply a threshold first")
        require(1 <= self.run_capacity <= MOST_RECORDS, f"a table holds 1 to {MOST_RECORDS} runs")
        require(1 <= self.least_area <= AREA[1], "a blob's least area is at least 1")

    @cached_property
    def columns(self) -> Spans:  # pyright: ignore[reportIncompatibleMethodOverride]
        box = dict.fromkeys(("left", "top", "right", "bottom"), PLACE)
        moments = {"x": _FIRST, "y": _FIRST, "xx": _SECOND, "xy": _SECOND, "yy": _SECOND}
        return {"area": AREA, **box, **moments, **self.grey_columns}

    def evaluate(self, *inputs: Any) -> BlobRecords:
        import cv2

        runs = self.cut(inputs)
        runs = {name: values[runs["value"] == 1] for name, values in runs.items()}
        labels = cv2.connectedComponents(np.ascontiguousarray(inputs[0]), connectivity=8 if self.diagonal else 4)[1]
        _, first_runs, component = np.unique(labels[runs["y"], runs["left"]], return_index=True, return_inverse=True)
        large = gather(runs["area"], component, len(first_runs)) >= self.least_area
        count = int(large.sum())
        fits = count <= self.capacity and len(component) <= self.run_capacity
        kept = large[component] & fits
        runs = {name: values[kept] for name, values in runs.items()}
        owners = np.searchsorted(np.sort(first_runs[large]), first_runs[component[kept]])

        y, area, ends = runs["y"], runs["area"], runs["left"] + runs["right"]
        x = area * ends // 2
        moments = {
            "x": x,
            "y": area * y,
            "xx": area * (3 * ends**2 + area**2 - 1) // 12,
            "xy": x * y,
            "yy": area * y**2,
        }
        terms = runs | moments | {"top": y, "bottom": y}
        plain = self.records(
            {name: gather(terms[name], owners, count, join_of(name)) for name in self.columns} if fits else None
        )
        found = BlobRecords(plain)
        found.overflowed, found.runs = plain.overflowed, {**runs, "value": owners + 1}
        return found


@node("blob_runs")
class BlobRuns(Table):
    """The runs of the blobs, in reading order. ``value`` is the blob's place in its table, plus 1."""

    blobs: Blobs

    @property
    def capacity(self) -> int:  # pyright: ignore[reportIncompatibleVariableOverride]
        return self.blobs.run_capacity

    @property
    def columns(self) -> Spans:
        return {"y": PLACE, "left": PLACE, "right": PLACE, "value": (0, self.blobs.capacity)}

    def evaluate(self, *inputs: Any) -> Records:
        return self.records(inputs[0].runs)
