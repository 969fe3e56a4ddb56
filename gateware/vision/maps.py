"""Builds the maps of a schedule, tier by tier."""

from collections.abc import Callable
from typing import Any

from ...models.vision.arithmetic import Absolute, Blend, Pick, Product
from ...models.vision.extreme import Extreme
from ...models.vision.filter import Filter
from ...models.vision.map import Map
from ...models.vision.pixels import Pixels
from ...models.vision.ratio import Ratio
from ...models.vision.root import Root
from ..pipeline import Pipeline, Timed
from . import arithmetic
from .extreme import ExtremeCircuit
from .filter import FilterCircuit, Sums
from .framer import Framer
from .halve import build_halves
from .ratio import ratio
from .root import root
from .scan import Lanes, Scan
from .schedule import Schedule, Tier
from .window import Separable, build_windows

_POINTWISE: dict[type, Callable[..., Timed]] = {
    Absolute: arithmetic.absolute,
    Blend: arithmetic.blend,
    Pick: arithmetic.pick,
    Product: arithmetic.product,
    Ratio: ratio,
    Root: root,
}


def build_maps(
    pipe: Pipeline, schedule: Schedule, framer: Framer, widest: int
) -> dict[Tier, tuple[Scan, dict[Map, Lanes]]]:
    """Each tier's scan, and the lanes of the maps in it."""
    built: dict[Tier, tuple[Scan, dict[Map, Lanes]]] = {}
    for tier in schedule.tiers:
        if tier.before is None:
            channels = [each for each in tier.maps if isinstance(each, Pixels)]
            scan = framer.scan
            maps: dict[Map, Lanes] = {
                each: [Timed.of(pixel[each.channel]) for pixel in framer.pixels] for each in channels
            }
        elif tier.windows:
            scan, maps = build_windows(pipe, tier, *built[tier.before], _circuits(pipe, tier), schedule.row_gap, widest)
        else:
            scan, maps = build_halves(pipe, tier, *built[tier.before], widest)
        for each in tier.maps:
            if each not in maps:
                lanes = zip(*(maps[source] for source in each.maps), strict=True)
                maps[each] = [_POINTWISE[type(each)](pipe, each, *values).within(*each.span) for values in lanes]
        built[tier] = scan, maps
    return built


def _circuits(pipe: Pipeline, tier: Tier) -> dict[Any, Separable]:
    sums, extremes = Sums(pipe), [ExtremeCircuit(pipe, greatest) for greatest in (False, True)]
    filters = {each: FilterCircuit(each, sums) for each in tier.windows if isinstance(each, Filter)}
    return filters | {each: extremes[each.greatest] for each in tier.windows if isinstance(each, Extreme)}
