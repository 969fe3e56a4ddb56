"""What the circuit from pixels to measures costs, worked out from its schedule."""

from collections import Counter
from functools import cache
from math import ceil

from ..gateware.pipeline import Timed, signed_digits
from ..gateware.plan import Plan
from ..gateware.squaring import NARROWEST, WIDEST, square_parts
from ..gateware.vision.arithmetic import LIMB
from ..gateware.vision.blobs import blob_tops
from ..gateware.vision.cells import sketch_cell_score
from ..gateware.vision.cutter import buffer_depth, grey_tops, run_fields
from ..gateware.vision.scan import bits_of, declared_depth
from ..gateware.vision.schedule import Schedule, Tally, Tier
from ..gateware.vision.window import Joins
from ..models.budget import Resources
from ..models.vision.arithmetic import Absolute, Between, Blend, Pick, Product
from ..models.vision.blobs import Blobs
from ..models.vision.cells import CellScore
from ..models.vision.extreme import Extreme
from ..models.vision.filter import Filter
from ..models.vision.halve import Halve
from ..models.vision.lookup import Lookup
from ..models.vision.map import Map, Window
from ..models.vision.measures import Measures
from ..models.vision.median import Median
from ..models.vision.place import Reference
from ..models.vision.ratio import Ratio
from ..models.vision.relay import Painted, Setting
from ..models.vision.root import Root
from ..models.vision.runs import STATISTICS, Regions, RunTable
from ..models.vision.zone import WHOLE
from .cost_memory import memory_cost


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

    def memory(self, depth: int, bits: int, family: str, written: bool = True) -> None:
        cost = memory_cost(declared_depth(depth, bits) if written else depth, bits, written, 1, family)
        self.update({"memory": cost.luts, "brams": cost.brams})
        self.delays(1, bits + (cost.ffs if family == "ecp5" else 0))


def vision_cost(measures: Measures, plan: Plan, family: str) -> Resources:
    """On the iCE40, ``luts`` are logic cells, each a LUT and a flip-flop."""
    schedule, count = Schedule(measures, plan.pixels, plan.prompt), _Count()
    width, height = plan.max_frame
    place_bits = (width - 1).bit_length() + (height - 1).bit_length()
    count.adders(5, place_bits / 1.5)
    count.delays(2, plan.pixels * measures.camera.bits * measures.camera.channels + place_bits)
    for tier in schedule.tiers:
        _tier_start(count, tier, tier.row_beats(width), family)
        for maps in tier.merged.values():
            depth, bits = schedule.queue_depth(tier, width), tier.lanes * sum(map(bits_of, maps))
            count.memory(depth, bits, family)
            count.adders(1, 2.5 * depth.bit_length())
            count.delays(3, bits)
        for each in tier.maps:
            _pointwise(count, each, tier.lanes)
            _stored(count, each, tier.lanes, place_bits, family)
        zones = {tally.zone for tally, home in schedule.tallies.items() if home is tier}
        count.adders(4 * bool(zones), place_bits / 2 - tier.halvings)
        edges = {
            edge for zone in zones if zone.relative for edge in ((zone.left, zone.right), (-zone.top, -zone.bottom))
        }
        count.adders(3 * len(edges), place_bits / 2 + tier.lanes / 3)
        count.selectors(len(zones), 8 + 4 * tier.lanes)
        count.delays(len(zones) * tier.lanes + 3, 14)
    widest = 0
    for tally, tier in schedule.tallies.items():
        widest = max(widest, _tally(count, tally, tier.lanes, place_bits - 2 * tier.halvings, plan.soft > 0))
    if schedule.prompt:
        _prompt_finisher(count, schedule, place_bits, family)
    elif schedule.tallies:
        count.memory(len(schedule.tallies), widest, family)
        count.adders(10, 2 * place_bits / 5 + 1.3 * schedule.value_bits)
        count.selectors(len(measures.tallied), 2)
    for table, tier in schedule.tables.items():
        _table(count, table, tier.lanes, tier.sides(plan.max_frame), family, plan.soft > 0)
    count.selectors(bool(schedule.tables), 300)

    logic = count["logic"] + count["compare"]
    if family == "ice40":
        luts = round(1.05 * logic + 0.7 * count["compare"] + 1.5 * count["chains"] + count["delay"])
    else:
        luts = round(1.05 * logic + 3.5 * count["chains"])
    return Resources(luts + count["memory"], count["logic"] + count["delay"], count["dsps"], count["brams"])


def _tier_start(count: _Count, tier: Tier, depth: int, family: str) -> None:
    lanes, halved = tier.lanes, sum(bits_of(each) + 1 for each in tier.maps if isinstance(each, Halve))
    if halved:
        count.memory(depth, halved * lanes, family)
        count.adders(5 * lanes, halved)
        count.delays(3 * lanes, halved)
    if not tier.windows:
        return
    count.adders(3, 16)
    if tier.rows:
        count.memory(depth, sum(lanes * bits_of(each) * (tier.rows + up) for each, up in tier.buffered.items()), family)
    for each, above in tier.buffered.items():
        count.selectors(lanes * (above + bool(above) + 1.7 * (lanes > 1 and above > 0)), bits_of(each))
        count.delays(lanes * 3 + (each in tier.carried) * (tier.beats + 3) * lanes, bits_of(each))
    done: set[object] = set()
    for window in sorted(tier.windows, key=lambda window: -window.radii[1]):
        _window(count, window, tier, done)


def _window(count: _Count, window: Window, tier: Tier, done: set[object]) -> None:
    """``done`` holds the columns that a wider window has built."""
    (rows, reach), lanes, bits = window.radii, tier.lanes, bits_of(window.source)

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
    elif isinstance(window, Median):
        comparisons, choices = {3: (10, 16), 5: (72, 120)}[window.size]
        count.comparators(lanes * comparisons, bits)
        count.selectors(lanes * choices, bits)
        count.delays(lanes * comparisons, bits)
        for _ in range(window.size):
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
            count.adders(terms - lanes / len(window.factors), (wide + bits_of(window)) / 2)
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
    bits, widest = bits_of(each), max((bits_of(source) for source in each.maps), default=0)
    count.delays(lanes * max(0, len(each.maps) - 1) * 1.5, min((bits_of(source) for source in each.maps), default=0))
    match each:
        case Blend():
            count.adders(lanes * (_digits(each.weights) + bool(each.offset) - 1), widest + 1)
            count.comparators(lanes * (each.span[1] < each.free_span[1]), widest)
            count.delays(lanes * (each.span != each.free_span), bits)
        case Absolute():
            count.adders(lanes, 2 * bits)
        case Between():
            count.selectors(lanes, widest / 2.5)
        case Pick():
            count.comparators(lanes * (len(each.sources) - 1), widest)
            count.selectors(lanes * (len(each.sources) - 1), widest)
        case CellScore():
            pieces, _ = sketch_cell_score(each)
            count.selectors(lanes, pieces.luts)
            count.delays(lanes, pieces.delays)
            count["chains"] += lanes * pieces.adders
        case Product():
            left, right = ceil(bits_of(each.left) / LIMB), ceil(bits_of(each.right) / LIMB)
            products = left * (left + 1) // 2 if each.left == each.right else left * right
            count["dsps"] += lanes * products
            count.adders(lanes * (products - 1), bits / 2)
            count.delays(lanes, bits)
        case Ratio():
            _dividers(count, lanes, bits, bits_of(each.denominator))
        case Root():
            _roots(count, lanes, bits)


def _dividers(count: _Count, lanes: int, bits: int, divisor_bits: int) -> None:
    count.comparators(lanes * (bits + 1), divisor_bits + 1)
    count.selectors(lanes * bits, divisor_bits)
    count.delays(lanes * bits, divisor_bits + bits / 2)


def _roots(count: _Count, lanes: int, bits: int) -> None:
    count.comparators(lanes * bits, bits / 2 + 2)
    count.selectors(lanes * bits, bits / 2)
    count.delays(lanes * bits, 1.4 * bits)


def _prompt_finisher(count: _Count, schedule: Schedule, pixel_bits: int, family: str) -> None:
    bits, measures = schedule.value_bits, schedule.measures.tallied
    _dividers(count, 1, bits, pixel_bits + 1)
    for root_bits in schedule.root_bits:
        _roots(count, 1, root_bits)
        count.selectors(2, bits)
        count.delays(root_bits, bits)
    if any(measure.statistic == "deviation" for measure in measures):
        count["dsps"] += 3
        count.adders(3, bits)
    count.memory(len(measures) + 1, bits, family)
    count.adders(6, 8 + bits / 3)
    count.delays(5, schedule.finishing_clocks + bits)


def _stored(count: _Count, each: Map, lanes: int, place_bits: int, family: str) -> None:
    bits = bits_of(each)
    match each:
        case Lookup():
            for _ in range(lanes):
                count.memory(len(each.values), bits, family, written=False)
        case Reference():
            count.memory(
                each.picture.shape[0] * ceil(each.picture.shape[1] / lanes), lanes * bits, family, written=False
            )
        case Setting():
            count.delays(each.count, bits)
            count.selectors(lanes * each.by_value * each.count * 0.7, bits)
        case Painted():
            count.memory(each.table.capacity, 3 * place_bits // 2 + bits, family)
            count.adders(6, place_bits / 2)
            count.selectors(lanes * 2, bits + 2)
            count.delays(1, 64 + lanes * (8 + 3 * bits))


def _table(count: _Count, table: RunTable, lanes: int, sides: tuple[int, int], family: str, soft: bool) -> None:
    beat = lanes * (2 + sum(map(bits_of, (table.source, *table.greys))))
    run = sum(shape.width for shape in run_fields(table, *sides).values())
    count.memory(buffer_depth(60), beat, family)
    count.selectors(1, beat + lanes * (8 + 2 * bits_of(table.source)))
    count.delays(3, beat + run)
    count.adders(8 + 8 * len(table.greys), run / (4 + 4 * len(table.greys)))
    for grey in table.greys:
        for kind in STATISTICS:
            _tally(count, Tally(kind, WHOLE, 0, grey), lanes, 0, soft)
    record, pixels = run, sides[0] * sides[1]
    if isinstance(table, Blobs | Regions):
        tops = blob_tops(table, *sides) if isinstance(table, Blobs) else {"area": pixels, **grey_tops(table, pixels)}
        record = sum(top.bit_length() for top in tops.values())
        count.adders(len(tops), 1.5 * record / len(tops))
    count.memory(table.capacity, record, family)
    count.selectors(0.7, record)
    if isinstance(table, Blobs):
        count.memory(table.run_capacity, run - sides[0].bit_length(), family)
        count.memory(table.run_capacity, table.run_capacity.bit_length() + pixels.bit_length(), family)
        count.adders(36, 25)
        count["dsps"] += 10


def _tally(count: _Count, tally: Tally, lanes: int, pixel_bits: int, soft: bool = False) -> int:
    """Also gives the accumulator's width."""
    bits = bits_of(tally.source) if tally.source else 0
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
        if tally.kind == "squares" and soft and NARROWEST <= bits <= WIDEST:
            count.selectors(lanes, sum(part.luts for part in square_parts(bits)))
            count.adders(2 * lanes, 1.5 * bits)
        else:
            count["dsps"] += lanes * (tally.kind == "squares")
    count["compare"] += ceil(0.7 * total)
    count.delays(1, total / 12)
    return total
