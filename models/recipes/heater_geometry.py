"""The heater's host stages: from blobs and profiles to the coil's place, its arms and its legs.

Lengths have 4 fractional bits, greys and their statistics 4, and slopes (x over y) 12.
"""

from itertools import pairwise
from math import isqrt
from typing import Any, NamedTuple

import numpy as np

from ..stage import Integers, node
from ..vision.blobs import BlobRuns, Blobs
from ..vision.runs import PLACE, Regions
from ..vision.table import HostTable, Records, Spans, Table

ARMS = 7
FRACTION, SLOPE_FRACTION = 4, 12
SIGNED = (-(2**20), 2**20)
_RIM = 6
"""Pixels inside an arm's edge that no 9 × 9 window of its surface may be centred on."""


@node("heater_place")
class Place(HostTable):
    """From a profile of the rows: the row that parts the coil from the legs, and those of the boots and beyond them."""

    rows: Regions

    capacity = 1

    @property
    def columns(self) -> Spans:
        return dict.fromkeys(("below_coil", "boots", "beyond"), PLACE)

    def compute(self, *inputs: Records) -> dict[str, Any]:
        (rows,), scale = inputs, 2**self.rows.source.halvings
        totals, peaks = (rows[name][rows["area"] > 0] for name in ("total0", "maximum0"))
        below = int(_bright(totals).max(initial=0)) + 4
        boots, legs = (below + _bright(values[below:]) for values in (totals, peaks))
        if not len(boots) or not len(legs):
            return {"below_coil": below * scale, "boots": 0, "beyond": 0}
        middles = {"boots": boots[0] + boots[-1], "beyond": boots[-1] + legs[-1]}
        return {"below_coil": below * scale} | {name: (twice + 1) * scale // 2 for name, twice in middles.items()}


@node("heater_peaks")
class Peaks(HostTable):
    """The maxima of a profile across the legs, as stretches above half its range: their number and spread."""

    profile: Regions

    capacity = 1

    @property
    def columns(self) -> Spans:
        return {"count": (0, 63), "spread": PLACE}

    def compute(self, *inputs: Records) -> dict[str, Any]:
        area, total = inputs[0]["area"][1:], inputs[0]["total0"][1:]  # record 0 has all that lies outside the band
        bright = _bright(total[area > 0]) << self.profile.source.halvings
        gaps = np.diff(bright) > 1 << self.profile.source.halvings
        return {"count": gaps.sum() + 1, "spread": np.ptp(bright)} if len(bright) else {"count": 0, "spread": 0}


@node("heater_arms")
class Arms(HostTable):
    """A record for each arm, from the left. A bump is how far an edge stands out from the line fitted to it."""

    blobs: Blobs
    runs: BlobRuns
    where: Place

    capacity = ARMS

    @property
    def columns(self) -> Spans:
        lines = ("axis_slope", "left_slope", "right_slope", "left_bump", "right_bump")
        return dict.fromkeys(("area", "grey_mean", "grey_deviation", *lines), SIGNED)

    def compute(self, *inputs: Records) -> dict[str, Any]:
        records = []
        for arm in _shapes(*inputs)[0][:ARMS]:
            (left, inward), (right, outward) = arm.line(arm.left), arm.line(arm.right)
            bumps = -inward.min(), outward.max()
            records.append((arm.area, *_mean_and_deviation(*arm.greys), (left + right) // 2, left, right, *bumps))
        return _by_column(self, records)


@node("heater_pairs")
class Pairs(HostTable):
    """A record for each pair of neighbouring arms: the gap between them, and the second's place less the first's."""

    blobs: Blobs
    runs: BlobRuns
    where: Place

    capacity = ARMS - 1

    @property
    def columns(self) -> Spans:
        offsets = ("top_x", "top_y", "bottom_x", "bottom_y")
        return dict.fromkeys(("gap_mean", "gap_deviation", "distance", *offsets, "axis_slope"), SIGNED)

    def compute(self, *inputs: Records) -> dict[str, Any]:
        arms, records = _shapes(*inputs)[0][:ARMS], []
        slopes = [arm.line(arm.left + arm.right)[0] // 2 for arm in arms]
        for (one, other), (slope, next_slope) in zip(pairwise(arms), pairwise(slopes), strict=True):
            _, mine, theirs = np.intersect1d(one.y[one.straight], other.y[other.straight], True, return_indices=True)
            gaps = other.left[other.straight][theirs] - one.right[one.straight][mine] - 1
            gap = _mean_and_deviation(len(gaps), gaps.sum(), gaps @ gaps)
            distance = isqrt((other.x - one.x) ** 2 + (other.middle - one.middle) ** 2)
            records.append((*gap, distance, *(other.ends - one.ends), next_slope - slope))
        return _by_column(self, records)


@node("heater_outline")
class Outline(HostTable):
    """The number of arms, the line through their centroids, and the sides of the outermost legs."""

    blobs: Blobs
    runs: BlobRuns
    where: Place

    capacity = 1

    @property
    def columns(self) -> Spans:
        sides = [f"{leg}_leg_{side}_slope" for leg in ("first", "last") for side in ("left", "right")]
        return {"arms": (0, self.blobs.capacity)} | dict.fromkeys(("centroid_slope", "centroid_stray", *sides), SIGNED)

    def compute(self, *inputs: Records) -> dict[str, Any]:
        arms, legs = _shapes(*inputs)
        slope, off = _fit(np.array([arm.x for arm in arms] or [0]), np.array([arm.middle for arm in arms] or [0]))
        sides = [slope for leg in legs[:1] + legs[-1:] for slope in leg.bare_slopes] or [0] * 4
        return _by_column(self, [(len(arms), slope, abs(off).max() >> FRACTION, *sides)])


@node("heater_zones")
class InnerArms(HostTable):
    """The runs of each arm, numbered from 1, less its rim."""

    blobs: Blobs
    runs: BlobRuns
    where: Place

    capacity = 4096

    @property
    def columns(self) -> Spans:
        return self.runs.columns | {"value": (1, ARMS)}

    def compute(self, *inputs: Records) -> dict[str, Any]:
        runs = [np.zeros((4, 0), np.int64)]
        for number, arm in enumerate(_shapes(*inputs)[0][:ARMS], 1):
            if len(arm.y) > 2 * _RIM:
                left, right = (
                    np.lib.stride_tricks.sliding_window_view(side, 2 * _RIM + 1) for side in (arm.left, arm.right)
                )
                y = arm.y[_RIM:-_RIM]
                runs.append(np.stack([y, left.max(axis=1) + _RIM, right.min(axis=1) - _RIM, np.full_like(y, number)]))
        return dict(zip(self.columns, np.hstack(runs), strict=True))


@node("heater_levels")
class Levels(HostTable):
    """For zone 0 and each arm's, the greys 3 and 5 deviations above the arm's mean. No pixel of zone 0 reaches them."""

    arms: Arms

    capacity = ARMS + 1

    @property
    def columns(self) -> Spans:
        return {"bright": (0, 256), "brighter": (0, 256)}

    def compute(self, *inputs: Records) -> dict[str, Any]:
        mean, deviation = inputs[0]["grey_mean"], inputs[0]["grey_deviation"]
        return {
            name: [256, *(mean + times * deviation >> FRACTION)] for name, times in (("bright", 3), ("brighter", 5))
        }


@node("heater_surface")
class Surface(HostTable):
    """A record for each arm. ``wanted`` lists each column's name, its map's place in ``zones``, and its statistic."""

    zones: Regions
    wanted: tuple[tuple[str, int, str], ...]

    capacity = ARMS

    @property
    def columns(self) -> Spans:
        return {name: (0, 2**16) for name, _, _ in self.wanted}

    def compute(self, *inputs: Records) -> dict[str, Any]:
        arms, columns = {name: values[1:].tolist() for name, values in inputs[0].items()}, {}
        for name, place, statistic in self.wanted:
            if statistic == "maximum":
                columns[name] = [value << FRACTION for value in arms[f"maximum{place}"]]
            else:
                sums = zip(arms["area"], arms[f"total{place}"], arms[f"squares{place}"], strict=True)
                columns[name] = [_mean_and_deviation(*each)[statistic == "deviation"] for each in sums]
        return columns


@node("heater_spots")
class Spots(HostTable):
    """The paper's A, B and C. ``zones`` has each arm's bright pixels, and 8 records on its brighter ones."""

    zones: Regions

    capacity = 1

    @property
    def columns(self) -> Spans:
        return {"bright_area": (0, 2**16), "brighter_area": (0, 2**16), "bright_grey": (0, 2**24)}

    def compute(self, *inputs: Records) -> dict[str, Any]:
        area, grey = (inputs[0][name].reshape(2, -1)[:, 1:] for name in ("area", "total0"))
        return _by_column(self, [(area.sum(axis=0).max(), area[1].max(), grey.sum(axis=0).max())])


@node("extremes")
class Extremes(HostTable):
    """Two records: the least and the greatest of each column. A flaw shows here whichever arm it is on."""

    table: Table

    capacity = 2

    @property
    def columns(self) -> Spans:
        return self.table.columns

    def compute(self, *inputs: Records) -> dict[str, Any]:
        return {name: [values.min(), values.max()] if len(values) else [] for name, values in inputs[0].items()}


class _Shape(NamedTuple):
    """A blob as the leftmost and rightmost pixel of each of its rows."""

    area: int
    greys: tuple[int, int, int]
    x: int
    middle: int
    y: Integers
    left: Integers
    right: Integers

    @property
    def straight(self) -> slice:
        """The rows between its rounded ends."""
        return slice(len(self.y) // 12, len(self.y) - len(self.y) // 12)

    @property
    def ends(self) -> Integers:
        """x and y of the top point, then of the bottom point."""
        return np.array(
            [[self.left[k] + self.right[k] << FRACTION - 1, self.y[k] << FRACTION] for k in (0, -1)]
        ).ravel()

    @property
    def bare_slopes(self) -> list[int]:
        """Of a leg's two sides in its last third, beyond the boot."""
        rows = slice(2 * len(self.y) // 3, self.straight.stop)
        return [_fit(self.y[rows], side[rows])[0] for side in (self.left, self.right)]

    def line(self, side: Integers) -> tuple[int, Integers]:
        return _fit(self.y[self.straight], side[self.straight])


def _shapes(blobs: Records, runs: Records, where: Records) -> tuple[list[_Shape], list[_Shape]]:
    """The arms and the legs, each from the left."""
    shapes = []
    for place in range(blobs.count):
        own, blob = np.flatnonzero(runs["value"] == place + 1), {name: int(blobs[name][place]) for name in blobs}
        y = runs["y"][own]
        firsts = np.flatnonzero(np.diff(y, prepend=-1))
        lasts = np.append(firsts[1:], len(y)) - 1
        area, edges = blob["area"], (runs["left"][own[firsts]], runs["right"][own[lasts]])
        x, middle = ((blob[name] << FRACTION) // area for name in "xy")
        shapes.append(_Shape(area, (area, blob["total0"], blob["squares0"]), x, middle, y[firsts], *edges))
    shapes.sort(key=lambda shape: shape.x)
    limit = int(where["below_coil"][0]) << FRACTION
    return [each for each in shapes if each.middle < limit], [each for each in shapes if each.middle >= limit]


def _fit(along: Integers, across: Integers) -> tuple[int, Integers]:
    """The least-squares slope, and how far each point lies from that line."""
    count, along, across = len(along), along - along[0], across - across[0]
    sum_along, sum_across = int(along.sum()), int(across.sum())
    spread = count * int(along @ along) - sum_along**2
    slope = (count * int(along @ across) - sum_along * sum_across << SLOPE_FRACTION) // spread if spread else 0
    start = ((sum_across << SLOPE_FRACTION) - slope * sum_along) // count
    return slope, (across << SLOPE_FRACTION) - slope * along - start >> SLOPE_FRACTION - FRACTION


def _mean_and_deviation(count: Any, total: Any, squares: Any) -> tuple[int, int]:
    count, total, squares = max(1, int(count)), int(total), int(squares)
    return (total << FRACTION) // count, isqrt(count * squares - total**2 << 2 * FRACTION) // count


def _bright(values: Integers) -> Integers:
    """The places of the values above the middle of their range."""
    return np.flatnonzero(2 * values > values.min() + values.max()) if len(values) else values


def _by_column(table: Table, records: list[tuple[Any, ...]]) -> dict[str, Any]:
    return dict(zip(table.columns, np.array(records, np.int64).reshape(-1, len(table.columns)).T, strict=True))
