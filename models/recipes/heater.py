"""A coated coil of seven arms, side by side, with two legs in white boots below it, on a dark ground.

Pass 1 finds a threshold and the coil. Pass 2 segments and labels the arms, and looks across the legs. Pass 3 measures
each arm's surface. Sizes in pixels suit a frame of 1024 × 1024, which is also the largest.
"""

from collections.abc import Iterator

from ..recipe import Condition, Recipe
from ..vision import operators as op
from ..vision import segmenting as cut
from ..vision.arithmetic import Between, Blend
from ..vision.blobs import BlobRuns, Blobs
from ..vision.map import Map
from ..vision.measure import Measure
from ..vision.pixels import Camera
from ..vision.place import Coordinate
from ..vision.relay import Painted, Setting
from ..vision.runs import Regions
from ..vision.table import Figure, Table
from ..vision.zone import Zone
from . import heater_geometry as coil

SIDE = 1024
_SURFACE = {
    ("mean", 5): ("maximum",),
    ("mean", 7): ("deviation",),
    ("mean", 9): ("maximum",),
    ("deviation", 5): ("mean", "maximum"),
    ("deviation", 7): ("deviation",),
    ("deviation", 9): ("maximum",),
    ("contrast", 5): ("mean",),
    ("contrast", 7): ("deviation",),
    ("contrast", 9): ("mean", "maximum"),
}
"""The 11 statistics of each arm's local maps."""
_WHOLE_NUMBERS = ("area", "arms", "count", "spread", "bright_area", "brighter_area", "bright_grey")


def recipe(camera: Camera, area: Zone) -> Recipe:
    grey = op.grey(camera)
    grey = Blend((grey,), (1,), shift=camera.bits - 8) if camera.bits > 8 else grey
    half, edges = op.halve(grey), op.sobel(grey)
    where = coil.Place(cut.profile(op.halve(op.halve(half)), "y", SIDE // 8))

    bright = cut.moment_threshold(grey, halvings=3, middle=True)  # the other form cuts into the shaded arms
    seeds = cut.erode(cut.both(bright, cut.invert(cut.threshold(edges, 14))))
    solid = cut.grow(seeds, bright, 5)
    blobs = Blobs(solid, (grey,), least_area=1500, capacity=15, run_capacity=8192)
    found = blobs, BlobRuns(blobs), where
    arms, pairs, outline = coil.Arms(*found), coil.Pairs(*found), coil.Outline(*found)
    boots, legs = (coil.Peaks(_across(half, where, row)) for row in ("boots", "beyond"))

    zones = Painted(camera, coil.InnerArms(*found))
    operators = {"mean": op.local_mean, "deviation": op.local_deviation, "contrast": op.local_contrast}
    local = {f"{name}{size}": operators[name](grey, size) for name, size in _SURFACE}
    wanted = [
        (f"{name}_{s}", k, s) for k, (name, some) in enumerate(zip(local, _SURFACE.values(), strict=True)) for s in some
    ]
    surface = coil.Surface(Regions(zones, tuple(local.values()), coil.ARMS + 1), tuple(wanted))
    hot, hotter = (
        cut.threshold(grey, Setting(zones, coil.Levels(arms), name, by_value=True)) for name in ("bright", "brighter")
    )
    spots = Blend((op.least([zones, Blend((hot,), (coil.ARMS,))]), hotter), (1, coil.ARMS + 1))

    families = [
        *_families("arm", arms, surface),
        *_families("pair", pairs),
        *(
            [figure]
            for name, table in (("arm", arms), ("arm", surface), ("pair", pairs))
            for figure in _extremes(name, table)
        ),
        *(
            [_figure(column, table, column)]
            for table in (outline, coil.Spots(Regions(spots, (grey,), 16)))
            for column in table.columns
        ),
        *(
            [_figure(f"{name}.{column}", table, column)]
            for name, table in (("boots", boots), ("legs", legs))
            for column in table.columns
        ),
        [Measure("outside", solid, "count", area.border(8), threshold=1)],
    ]
    features = {feature.name: feature for family in families for feature in family}
    drawing = [
        ("legs.count", 2, "not two legs"),
        ("boots.count", 2, "not two boots"),
        ("arms", coil.ARMS, "not seven turns"),
    ]
    drawing.append(("outside", 0, "outside the region of interest"))
    vital = [Measure(f"frame.grey.{name}", grey, name, area) for name in ("mean", "deviation", "minimum", "maximum")]
    return Recipe(
        tuple(features.values()),
        guarded=(*vital, Measure("frame.sobel.mean", edges, "mean", area)),
        linked=tuple(tuple(feature.name for feature in family) for family in families if len(family) > 1),
        conditions=tuple(Condition(features[name], count, count, reason) for name, count, reason in drawing),
        named={"bright": bright, "seeds": seeds, "solid": solid, "arms": zones, "spots": spots, **local},
    )


def _across(half: Map, where: Table, row: str) -> Regions:
    """The profile of a band of 8 rows of the frame."""
    offset = Blend((Coordinate(half, "y"), Setting(half, where, row)), (2, -1))
    x = Coordinate(half, "x")
    return Regions(op.least([x, Blend((Between(offset, -4, 3),), (x.span[1],))]), (half,), SIDE // 2)


def _families(name: str, *tables: Table) -> Iterator[list[Figure]]:
    for table in tables:
        for column in table.columns:
            yield [_figure(f"{name}{row + 1}.{column}", table, column, row) for row in range(table.capacity)]


def _extremes(name: str, table: Table) -> Iterator[Figure]:
    extremes = coil.Extremes(table)
    for column in table.columns:
        for row, end in enumerate(("least", "greatest")):
            yield _figure(f"{end}_{name}.{column}", extremes, column, row)


def _figure(name: str, table: Table, column: str, row: int = 0) -> Figure:
    fraction = 0 if column in _WHOLE_NUMBERS else coil.SLOPE_FRACTION if column.endswith("slope") else coil.FRACTION
    return Figure(name, table, column, row, fraction)
