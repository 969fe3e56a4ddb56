"""Builds the maps of a schedule, tier by tier."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...models.vision.arithmetic import Absolute, Between, Blend, Pick, Product
from ...models.vision.cells import CellScore
from ...models.vision.extreme import Extreme
from ...models.vision.filter import Filter
from ...models.vision.lookup import Lookup
from ...models.vision.map import Map
from ...models.vision.median import Median
from ...models.vision.pixels import Pixels
from ...models.vision.place import Coordinate, Reference
from ...models.vision.ratio import Ratio
from ...models.vision.relay import Painted, Setting
from ...models.vision.root import Root
from ..pipeline import Pipeline, Timed
from . import arithmetic
from .cells import cell_score
from .extreme import ExtremeCircuit
from .filter import FilterCircuit, Sums
from .framer import Framer
from .halve import build_halves
from .lookup import lookup
from .median import MedianCircuit
from .merge import build_merge
from .place import reference
from .ratio import ratio
from .relay import setting
from .root import root
from .scan import Lanes, Scan, as_map, bits_of
from .schedule import Schedule, Tier
from .window import Separable, build_windows
from .zone import Zones

_POINTWISE: dict[type, Callable[..., Timed]] = {
    Absolute: arithmetic.absolute,
    Between: arithmetic.between,
    CellScore: cell_score,
    Lookup: lookup,
    Blend: arithmetic.blend,
    Pick: arithmetic.pick,
    Product: arithmetic.product,
    Ratio: ratio,
    Root: root,
}


@dataclass(frozen=True)
class Built:
    """The circuit of one tier."""

    scan: Scan
    maps: dict[Map, Lanes]
    zones: Zones


def build_maps(
    pipe: Pipeline, schedule: Schedule, framer: Framer, widest: int, settings: Mapping[Setting, Sequence[Any]]
) -> dict[Tier, Built]:
    """``settings`` are the registers that hold the values of each of those maps."""
    built: dict[Tier, Built] = {}
    for tier in schedule.tiers:
        if tier.merged:
            branches = [
                (built[t].scan, {each: built[t].maps[each] for each in maps}) for t, maps in tier.merged.items()
            ]
            scan, maps = build_merge(pipe, branches, schedule.queue_depth(tier, widest), schedule.row_gap)
        elif tier.before is None:
            scan, maps = framer.scan, _entering(tier, framer)
        else:
            scan, maps = built[tier.before].scan, built[tier.before].maps
            if tier.windows:
                scan, maps = build_windows(pipe, tier, scan, maps, _circuits(pipe, tier), schedule.row_gap, widest)
            else:
                scan, maps = build_halves(pipe, tier, scan, maps, widest)
        built[tier] = Built(scan, maps, Zones(pipe, scan))
        for each in tier.maps:
            if each not in maps:
                maps[each] = [lane.within(*each.span) for lane in _pointwise(pipe, each, built[tier], settings)]
    return built


def _entering(tier: Tier, framer: Framer) -> dict[Map, Lanes]:
    maps: dict[Map, Lanes] = {}
    zones = framer.zones
    for each in tier.maps:
        if isinstance(each, Pixels):
            maps[each] = [Timed.of(pixel[each.channel]) for pixel in framer.pixels]
        elif isinstance(each, Painted):
            maps[each] = [as_map(each, zones.word_select(lane, bits_of(each)), 0) for lane in range(tier.lanes)]
            zones = zones[tier.lanes * bits_of(each) :]
    return maps


def _pointwise(pipe: Pipeline, each: Map, tier: Built, settings: Mapping[Setting, Sequence[Any]]) -> Lanes:
    match each:
        case Coordinate():
            return tier.zones.coordinates(each.axis)
        case Reference():
            return reference(pipe, each, tier.scan)
        case Setting():
            return [setting(pipe, each, settings[each], lane) for lane in tier.maps[each.like]]
    lanes = zip(*(tier.maps[source] for source in each.maps), strict=True)
    return [_POINTWISE[type(each)](pipe, each, *values) for values in lanes]


def _circuits(pipe: Pipeline, tier: Tier) -> Mapping[Any, Separable]:
    sums, extremes = Sums(pipe), [ExtremeCircuit(pipe, greatest) for greatest in (False, True)]
    filters = {each: FilterCircuit(each, sums) for each in tier.windows if isinstance(each, Filter)}
    medians = {each: MedianCircuit(pipe) for each in tier.windows if isinstance(each, Median)}
    return filters | medians | {each: extremes[each.greatest] for each in tier.windows if isinstance(each, Extreme)}
