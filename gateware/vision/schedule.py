"""Where each map of a recipe is computed, and how long a frame takes. Nothing here builds a circuit."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from ...models.vision.cells import CellScore
from ...models.vision.halve import Halve
from ...models.vision.map import Map, Window
from ...models.vision.measure import FRACTION_BITS, MOMENT_BITS, ROOT_BITS, Measure
from ...models.vision.measures import Measures
from ...models.vision.median import Median
from ...models.vision.pixels import LONGEST_SIDE
from ...models.vision.ratio import Ratio
from ...models.vision.root import Root
from ...models.vision.runs import RunTable
from ...models.vision.zone import Zone
from .cells import sketch_cell_score

MEMORY_CLOCKS = 2
"""From a line buffer's address to its data, which is then written back."""
_WIDE = 16
"""Pixels a clock from which one idle clock a row is a loss worth some logic."""


@dataclass(eq=False)
class Tier:
    """Maps of one size that lag the frame by the same number of rows and columns, and so can be combined.

    A tier begins with the pixels, with halved maps or windows from the tier ``before`` it, or with ``merged`` tiers.
    """

    halvings: int
    lanes: int
    before: "Tier | None"
    maps: list[Map] = field(default_factory=list)
    carried: dict[Map, None] = field(default_factory=dict)
    """Maps of earlier tiers that are delayed to this one."""
    merged: "dict[Tier, dict[Map, None]]" = field(default_factory=dict)
    """The branches that meet in it, and the maps that it takes from each."""

    @property
    def feeding(self) -> "list[Tier]":
        return [self.before] if self.before else list(self.merged)

    def follows(self, other: "Tier") -> bool:
        """Whether it is ``other``, or lies behind it by windows alone."""
        return self is other or bool(
            self.before and self.before.halvings == self.halvings and self.before.follows(other)
        )

    def row_beats(self, width: int) -> int:
        """Beats in a row of its maps, for a frame of that width."""
        return ((width - 1) >> self.halvings) // self.lanes + 1

    def sides(self, frame: tuple[int, int]) -> tuple[int, int]:
        """The width and height of its maps."""
        return ((frame[0] - 1) >> self.halvings) + 1, ((frame[1] - 1) >> self.halvings) + 1

    @property
    def windows(self) -> list[Window]:
        return [each for each in self.maps if isinstance(each, Window)]

    @property
    def rows(self) -> int:
        """Rows by which it lags the tier before."""
        return max((window.radii[0] for window in self.windows), default=0)

    @property
    def beats(self) -> int:
        """Beats by which it lags the tier before."""
        return -(-max((window.radii[1] for window in self.windows), default=0) // self.lanes)

    @property
    def buffered(self) -> dict[Map, int]:
        """Each map in its line buffer, and how many rows above the centre are needed of it."""
        above = dict.fromkeys(self.carried, 0)
        for window in self.windows:
            above[window.source] = max(above.get(window.source, 0), window.radii[0])
        return above


@dataclass(frozen=True)
class Tally:
    """A running figure over a zone: its "pixels", or a map's "total", "squares", "minimum", "maximum" or "count"."""

    kind: str
    zone: Zone
    halvings: int
    source: Map | None = None
    threshold: int = 0

    @property
    def mean_bits(self) -> int:
        """Bits of the tally divided by the zone's pixels, or 0 if it is never divided."""
        top = self.source.span[1] if self.source else 0
        return {"total": max(1, top), "squares": max(1, top**2), "share": 1}.get(self.kind, 0).bit_length()


def tallies_of(measure: Measure) -> list[Tally]:
    """The zone's pixels, then what the measure is made from."""
    source, statistic = measure.source, measure.statistic
    zone = measure.zone.halved(source.halvings)
    kinds = {"mean": ["total"], "deviation": ["total", "squares"]}.get(statistic, [statistic])
    threshold = measure.threshold if statistic in ("count", "share") else 0
    made_from = [Tally(kind, zone, source.halvings, source, threshold) for kind in kinds]
    return [Tally("pixels", zone, source.halvings), *made_from]


def fraction_bits(measure: Measure) -> int:
    """Of the quotients that the measure needs."""
    return MOMENT_BITS if measure.statistic == "deviation" else FRACTION_BITS[measure.statistic]


def division_steps(measure: Measure) -> list[int]:
    """The bits of each quotient that the measure needs."""
    return [tally.mean_bits + fraction_bits(measure) for tally in tallies_of(measure) if tally.mean_bits]


def _chained(measures: Measures, pixels: int) -> dict[Map, Tier]:
    """As few tiers as can be: the maps of one size are all halved together, behind the last of their windows."""
    depths: dict[Map, int] = {}
    for each in measures.maps:
        deepest = max((depths[source] for source in each.maps), default=0)
        depths[each] = 0 if isinstance(each, Halve) else deepest + isinstance(each, Window)
    tiers: dict[tuple[int, int], Tier] = {}
    for halvings, depth in sorted({(each.halvings, depth) for each, depth in depths.items()}):
        halved = (depths[h.source] for h in depths if isinstance(h, Halve) and h.halvings == halvings)
        before = tiers.get((halvings, depth - 1) if depth else (halvings - 1, max(halved, default=0)))
        tiers[halvings, depth] = Tier(halvings, max(1, pixels >> halvings), before)
    return {each: tiers[each.halvings, depth] for each, depth in depths.items()}


def _branched(measures: Measures, pixels: int) -> dict[Map, Tier]:
    """Each map as early as can be: it is halved where it is made, so it never waits for another map's windows."""
    tiers: dict[object, Tier] = {}
    homes: dict[Map, Tier] = {}
    for each in measures.maps:
        sources, lanes = list(dict.fromkeys(homes[source] for source in each.maps)), max(1, pixels >> each.halvings)
        latest = next((tier for tier in sources if all(map(tier.follows, sources))), None)
        if isinstance(each, Window | Halve):
            homes[each] = tiers.setdefault((latest, each.halvings), Tier(each.halvings, lanes, latest))
        else:
            homes[each] = latest or tiers.setdefault(frozenset(sources), Tier(each.halvings, lanes, None))
            for source in () if latest else each.maps:
                homes[each].merged.setdefault(homes[source], {})[source] = None
    return homes


class Schedule:
    """The tiers and tallies of ``measures`` at ``pixels`` pixels a clock. Clock counts are upper bounds."""

    def __init__(self, measures: Measures, pixels: int, prompt: bool = False) -> None:
        self.measures = measures
        self.prompt = prompt and not measures.tables
        """As in the plan. It would gain nothing where the driver stands between the passes."""
        self.tier_of = (_branched if self.prompt else _chained)(measures, pixels)
        self.tiers = sorted(dict.fromkeys(self.tier_of.values()), key=_rank)
        for each, tier in self.tier_of.items():
            tier.maps.append(each)
            self._carry(each.maps, tier.before if isinstance(each, Window | Halve) else tier)

        self.tables: dict[RunTable, Tier] = {}
        for table in measures.tables:
            if isinstance(table, RunTable):
                self.tables[table] = max((self.tier_of[each] for each in (table.source, *table.greys)), key=_rank)
                self._carry((table.source, *table.greys), self.tables[table])

        self.tallies: dict[Tally, Tier] = {}
        for measure in measures.tallied:
            for tally in tallies_of(measure):
                self.tallies.setdefault(tally, self.tier_of[measure.source])
        reach = max(tier.beats for tier in self.tiers)
        self.row_gap = max(MEMORY_CLOCKS, reach)
        """Idle clocks after each row, in which the windows reach past its end."""
        self.long_row_gap = max(1, reach) if pixels >= _WIDE and not measures.tables else self.row_gap
        """Those that are enough after a row of several beats, whose first is back in the line buffer by then."""

    def _carry(self, maps: tuple[Map, ...], reader: Tier | None) -> None:
        for each in maps:
            tier = reader
            while tier and tier is not self.tier_of[each] and not tier.merged:
                tier.carried[each] = None
                tier = tier.before

    @cached_property
    def value_bits(self) -> int:
        """The width of the finishing unit's register: even, since a root takes two bits a step."""
        steps = [bits for measure in self.measures.tallied for bits in division_steps(measure)]
        plain = [measure.plain_greatest.bit_length() for measure in self.measures.tallied]
        return (max([2, *steps, *plain]) + 1) // 2 * 2

    @cached_property
    def finishing_steps(self) -> list[tuple[Measure, Tally]]:
        """What the prompt finisher takes on each clock."""
        return [(measure, tally) for measure in self.measures.tallied for tally in tallies_of(measure)[1:]]

    @cached_property
    def early_steps(self) -> int:
        """Those that it takes while the slowest branch still drains: all before the first that needs that one."""
        if not self.prompt:
            return 0
        drain = self._along(lambda tier: tier.rows * tier.row_beats(LONGEST_SIDE))
        waits = [max(drain[tier] for tier in self._read_by(measure)) for measure, _ in self.finishing_steps]
        return waits.index(max(waits))

    @property
    def early_tiers(self) -> list[Tier]:
        measures = (measure for measure, _ in self.finishing_steps[: self.early_steps])
        return list(dict.fromkeys(tier for measure in measures for tier in self._read_by(measure)))

    def _read_by(self, measure: Measure) -> list[Tier]:
        return [self.tallies[tally] for tally in tallies_of(measure)]

    @cached_property
    def root_bits(self) -> list[int]:
        """The widths of the prompt finisher's roots: the one for deviations and the one for any measure, if needed."""
        spreads = [each.plain_greatest for each in self.measures.tallied if each.statistic == "deviation"]
        roots = [each.greatest for each in self.measures.tallied if each.root]
        return [max(tops).bit_length() for tops in (spreads, roots) if tops]

    @cached_property
    def finishing_clocks(self) -> int:
        """Clocks in which the shared unit turns one frame's tallies into measures."""
        bits, clocks = self.value_bits, 0
        if self.prompt:  # beyond its steps, which count as unloading
            return bits + sum(self.root_bits) + 16
        for measure in self.measures.tallied:
            clocks += 7 + sum(division_steps(measure)) + measure.root * (bits // 2 + ROOT_BITS + 1)
            clocks += (measure.statistic == "deviation") * (bits + bits // 2 + 5)
        return clocks

    def frame_gap(self, width: int, height: int) -> int:
        """Idle clocks after each frame with which the input never waits, if the measures are taken at once."""
        return self.clocks(width, height) - self._streaming(width, height)

    def clocks(self, width: int, height: int) -> int:
        """From the start of one part to the start of the next. Tables add clocks for each run, which are left out."""
        if self.measures.tables:
            return self.measures.pass_number * (self._streaming(width, height) + self.latency(width, height))
        return max(self._streaming(width, height) + self._draining(width), self.finishing_clocks + self._unloading)

    def latency(self, width: int, height: int) -> int:
        """From a frame's last pixel to its last measure, once the frame before is done."""
        return self._draining(width) + self.finishing_clocks

    @property
    def _unloading(self) -> int:
        return len(self.finishing_steps if self.prompt else self.tallies) + 10

    def _streaming(self, width: int, height: int) -> int:
        beats = self.tiers[0].row_beats(width)
        return height * beats + (height - 1) * (self.long_row_gap if beats > 1 else self.row_gap)

    def _draining(self, width: int) -> int:
        ends = self._along(lambda tier: tier.rows * (tier.row_beats(width) + self.row_gap) + self._registers[tier])
        early = max(ends[tier] for tier in (self.tiers[0], *self.early_tiers))
        return (
            max(early, max(ends.values()) - self.early_steps) + self.tiers[0].lanes.bit_length() + 10 + self._unloading
        )

    def queue_depth(self, merge: Tier, width: int) -> int:
        """A power of two above the beats by which one of the tier's branches can be ahead of another.

        None is ahead of the frame, and none is further behind it than its windows' rows and its registers.
        """
        rows = self._along(lambda tier: tier.rows << tier.halvings)[merge] >> merge.halvings
        return 2 ** ((rows + 2) * merge.row_beats(width) + self._along(self._registers.__getitem__)[merge]).bit_length()

    def _along(self, amount: Callable[[Tier], int]) -> dict[Tier, int]:
        """For each tier, the greatest sum of ``amount`` on a way from the pixels through it."""
        sums: dict[Tier, int] = {}
        for tier in self.tiers:
            sums[tier] = amount(tier) + max((sums[each] for each in tier.feeding), default=0)
        return sums

    @cached_property
    def _registers(self) -> dict[Tier, int]:
        """The most clocks that a beat spends in each tier."""
        clocks = {}
        for tier in self.tiers:
            depths: dict[Map, int] = {}
            for each in tier.maps:
                depths[each] = _depth(each) + max((depths.get(source, 0) for source in each.maps), default=0)
            clocks[tier] = tier.beats + max(depths.values()) + (MEMORY_CLOCKS + 2) * bool(tier.merged)
        return clocks


def _rank(tier: Tier) -> tuple[int, int]:
    """Orders tiers by size, and each after those that feed it."""
    return tier.halvings, 1 + max((_rank(each)[1] for each in tier.feeding), default=0)


def _depth(each: Map) -> int:
    """No circuit for this map has more registers in a row."""
    if isinstance(each, CellScore):
        return sketch_cell_score(each)[1]
    if isinstance(each, Median):
        return 8 + 5 * each.size
    if isinstance(each, Window):
        return 14 + 2 * max(each.radii)
    if isinstance(each, Ratio | Root):
        return each.span[1].bit_length() + 2
    return 6 + len(each.maps).bit_length()
