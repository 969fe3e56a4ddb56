"""What the circuit from pixels to measures costs, worked out from its schedule."""

from collections import Counter
from functools import cache
from math import ceil

from ..gateware.layouts import shape_of
from ..gateware.pipeline import Timed, signed_digits
from ..gateware.plan import Plan
from ..gateware.vision.arithmetic import LIMB
from ..gateware.vision.schedule import Schedule, Tally, Tier
from ..gateware.vision.window import Joins
from ..models.budget import Resources
from ..models.vision.arithmetic import Absolute, Blend, Pick, Product
from ..models.vision.extreme import Extreme
from ..models.vision.filter import Filter
from ..models.vision.halve import Halve
from ..models.vision.map import Map, Window
from ..models.vision.measures import Measures
from ..models.vision.ratio import Ratio
from ..models.vision.root import Root

_RAM_SHAPES = {
    "ecp5": [(512, 36), (1024, 18), (2048, 9), (4096, 4)],
    "ice40": [(256, 16), (512, 8), (1024, 4), (2048, 2)],
}


class _Count(Counter[str]):
    """Bits of logic that feed a register, bits of bare register, and carry chains."""

    def adders(self, count: float, bits: float) -> None:
        self.update({"logic": ceil(count * bits), "chains": ceil(count)})

    def selectors(self, count: float, bits: float) -> None:
        self["logic"] += ceil(count * bits)

    def comparators(self, count: float, bits: float) -> None:
        self.update({"compare": ceil(count * bits), "chains": ceil(count)})

    def delays(self, count: float, bits: float) -> None:
        self["delay"] += ceil(count * bits)

    def memory(self, depth: int, bits: int, family: str) -> None:
        if family == "ecp5" and depth <= 64:  # Yosys makes so shallow a memory of LUTs
            self["compare"] += ceil(bits * ceil(depth / 16) * 1.9)
            self.delays(1, bits)
        else:
            self["brams"] += min(ceil(depth / words) * ceil(bits / width) for words, width in _RAM_SHAPES[family])
        self.delays(1, bits)


def vision_cost(measures: Measures, plan: Plan, family: str) -> Resources:
    """On the iCE40, ``luts`` are logic cells, each a LUT and a flip-flop."""
    schedule, count = Schedule(measures, plan.pixels), _Count()
    width, height = plan.max_frame
    place_bits = (width - 1).bit_length() + (height - 1).bit_length()
    count.adders(5, place_bits / 1.5)
    count.delays(2, plan.pixels * measures.camera.bits * measures.camera.channels + place_bits)
    for tier in schedule.tiers:
        depth = ((width - 1) >> tier.halvings) // tier.lanes + 1
        _tier_start(count, tier, depth, family)
        for each in tier.maps:
            _pointwise(count, each, tier.lanes)
        zones = {tally.zone for tally, home in schedule.tallies.items() if home is tier}
        count.adders(4 * bool(zones), place_bits / 2 - tier.halvings)
        count.selectors(len(zones), 8 + 4 * tier.lanes)
        count.delays(len(zones) * tier.lanes + 3, 14)
    widest = 0
    for tally, tier in schedule.tallies.items():
        widest = max(widest, _tally(count, tally, tier.lanes, place_bits - 2 * tier.halvings))
    count.memory(len(schedule.tallies), widest, family)
    count.adders(10, 2 * place_bits / 5 + 1.3 * schedule.value_bits)
    count.selectors(measures.size, 2)

    logic = count["logic"] + count["compare"]
    if family == "ice40":
        luts = round(1.05 * logic + 0.7 * count["compare"] + 1.5 * count["chains"] + count["delay"])
    else:
        luts = round(1.05 * logic + 3.5 * count["chains"])
    return Resources(luts, count["logic"] + count["delay"], count["dsps"], count["brams"])


def _bits(each: Map) -> int:
    return shape_of(*each.span).width


def _tier_start(count: _Count, tier: Tier, depth: int, family: str) -> None:
    lanes, halved = tier.lanes, sum(_bits(each) + 1 for each in tier.maps if isinstance(each, Halve))
    if halved:
        count.memory(depth, halved * lanes, family)
        count.adders(5 * lanes, halved)
        count.delays(3 * lanes, halved)
    if not tier.windows:
        return
    count.adders(3, 16)
    if tier.rows:
        count.memory(depth, sum(lanes * _bits(each) * (tier.rows + up) for each, up in tier.buffered.items()), family)
    for each, above in tier.buffered.items():
        count.selectors(lanes * (above + bool(above) + 1.7 * (lanes > 1 and above > 0)), _bits(each))
        count.delays(lanes * 3 + (each in tier.carried) * (tier.beats + 3) * lanes, _bits(each))
    done: set[object] = set()
    for window in sorted(tier.windows, key=lambda window: -window.radii[1]):
        _window(count, window, tier, done)


def _window(count: _Count, window: Window, tier: Tier, done: set[object]) -> None:
    """``done`` holds the columns that a wider window has built."""
    (rows, reach), lanes, bits = window.radii, tier.lanes, _bits(window.source)

    def fresh(*column: object) -> bool:
        key = (window.source, *column)
        return key not in done and not done.add(key)

    def strip(width: int) -> None:
        count.selectors(reach + min(reach, lanes), width)
        count.delays((tier.beats + 1) * lanes - min(reach, lanes), width)

    def joins(kind: object) -> float:
        rings = [ring for ring in range(rows) if fresh(kind, ring)]
        count.delays(lanes * sum(rings), bits)
        return 2 * len(rings) * lanes

    if isinstance(window, Extreme):
        picks = joins(window.greatest) + _row_joins(lanes, 2 * reach + 1)
        count.comparators(picks, bits)
        count.selectors(picks, bits)
        count.delays(reach * lanes / 2, bits)
        strip(bits)
    elif isinstance(window, Filter):
        for column, row in window.factors.items():
            wide = bits + (sum(map(abs, column)) - 1).bit_length()
            if set(column) == {1}:
                count.adders(joins("sum"), bits + 1.5)
            elif fresh(column):
                count.adders(lanes * (_digits(column) - 1), bits + 1)
            if fresh("strip", column):
                strip(wide)
            terms = _row_joins(lanes, len(row)) + lanes if len(set(row)) == 1 else lanes * _digits(row)
            count.adders(terms - lanes / len(window.factors), (wide + _bits(window)) / 2)
            count.delays(lanes, wide)


@cache
def _row_joins(lanes: int, width: int) -> int:
    """Counted by running the joins that the circuit runs."""
    made: list[Timed] = []
    joins = Joins(lambda a, b: made.append(Timed(None, max(a.time, b.time) + 1, 0, 0)) or made[-1])
    strip = [Timed(None, 0, 0, 0) for _ in range(lanes + width)]
    for lane in range(lanes):
        joins.run(strip, lane, width)
    return len(made)


def _digits(weights: tuple[int, ...] | list[int]) -> int:
    return sum(len(signed_digits(abs(weight))) for weight in weights)


def _pointwise(count: _Count, each: Map, lanes: int) -> None:
    bits, widest = _bits(each), max((_bits(source) for source in each.maps), default=0)
    count.delays(lanes * max(0, len(each.maps) - 1) * 1.5, min((_bits(source) for source in each.maps), default=0))
    match each:
        case Blend():
            count.adders(lanes * (_digits(each.weights) + bool(each.offset) - 1), widest + 1)
            count.comparators(lanes * (each.span[1] < each.free_span[1]), widest)
            count.delays(lanes * (each.span != each.free_span), bits)
        case Absolute():
            count.adders(lanes, 2 * bits)
        case Pick():
            count.comparators(lanes * (len(each.sources) - 1), widest)
            count.selectors(lanes * (len(each.sources) - 1), widest)
        case Product():
            left, right = ceil(_bits(each.left) / LIMB), ceil(_bits(each.right) / LIMB)
            products = left * (left + 1) // 2 if each.left == each.right else left * right
            count["dsps"] += lanes * products
            count.adders(lanes * (products - 1), bits / 2)
            count.delays(lanes, bits)
        case Ratio():
            count.comparators(lanes * (bits + 1), _bits(each.denominator) + 1)
            count.selectors(lanes * bits, _bits(each.denominator))
            count.delays(lanes * bits, _bits(each.denominator) + bits / 2)
        case Root():
            count.comparators(lanes * bits, bits / 2 + 2)
            count.selectors(lanes * bits, bits / 2)
            count.delays(lanes * bits, 1.4 * bits)


def _tally(count: _Count, tally: Tally, lanes: int, pixel_bits: int) -> int:
    """Also gives the accumulator's width."""
    bits = _bits(tally.source) if tally.source else 0
    if tally.kind in ("minimum", "maximum"):
        count.comparators(lanes, bits)
        count.selectors(lanes - 1, bits)
        count.delays(lanes + 1, bits)
        total = bits
    else:
        term = {"total": bits, "squares": 2 * bits}.get(tally.kind, 1)
        total = term + pixel_bits
        count.adders(lanes - 1, term + 1)
        count.adders(1, total)
        count.delays(lanes * (term > 1), term)
        count.selectors(lanes * (tally.kind in ("count", "share")), 2)
        count["dsps"] += lanes * (tally.kind == "squares")
    count["compare"] += ceil(0.7 * total)
    count.delays(1, total / 12)
    return total
