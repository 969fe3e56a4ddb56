"""Where each map of a recipe is computed, and how long a frame takes. Nothing here builds a circuit."""

from dataclasses import dataclass, field
from functools import cached_property

from ...models.vision.cells import CellScore
from ...models.vision.halve import Halve
from ...models.vision.map import Map, Window
from ...models.vision.measure import FRACTION_BITS, MOMENT_BITS, ROOT_BITS, Measure
from ...models.vision.measures import Measures
from ...models.vision.median import Median
from ...models.vision.ratio import Ratio
from ...models.vision.root import Root
from ...models.vision.runs import RunTable
from ...models.vision.zone import Zone
from .cells import sketch_cell_score

MEMORY_CLOCKS = 2
"""From a line buffer's address to its data, which is then written back."""


@dataclass(eq=False)
class Tier:
    """Maps of one size that lag the frame by the same number of rows and columns, and so can be combined.

    A tier begins with the pixels, with halved maps, or with windows over the tier ``before`` it.
    """

    halvings: int
    lanes: int
    before: "Tier | None"
    maps: list[Map] = field(default_factory=list)
    carried: dict[Map, None] = field(default_factory=dict)
    """Maps of earlier tiers that are delayed to this one."""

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


def division_steps(measure: Measure) -> list[int]:
    """The bits of each quotient that the measure needs."""
    fraction = MOMENT_BITS if measure.statistic == "deviation" else FRACTION_BITS[measure.statistic]
    return [tally.mean_bits + fraction for tally in tallies_of(measure) if tally.mean_bits]


class Schedule:
    """The tiers and tallies of ``measures`` at ``pixels`` pixels a clock. Clock counts are upper bounds."""

    def __init__(self, measures: Measures, pixels: int) -> None:
        self.measures = measures
        depths: dict[Map, int] = {}
        for each in measures.maps:
            deepest = max((depths[source] for source in each.maps), default=0)
            depths[each] = 0 if isinstance(each, Halve) else deepest + isinstance(each, Window)

        tiers: dict[tuple[int, int], Tier] = {}
        for halvings, depth in sorted({(each.halvings, depth) for each, depth in depths.items()}):
            halved = (depths[h.source] for h in depths if isinstance(h, Halve) and h.halvings == halvings)
            before = tiers.get((halvings, depth - 1) if depth else (halvings - 1, max(halved, default=0)))
            tiers[halvings, depth] = Tier(halvings, max(1, pixels >> halvings), before)
        self.tiers = list(tiers.values())
        self.tier_of = {each: tiers[each.halvings, depth] for each, depth in depths.items()}
        for each, tier in self.tier_of.items():
            tier.maps.append(each)
            self._carry(each.maps, tier.before if isinstance(each, Window | Halve) else tier)

        self.tables: dict[RunTable, Tier] = {}
        for table in measures.tables:
            if isinstance(table, RunTable):
                self.tables[table] = self.tier_of[max((table.source, *table.greys), key=depths.__getitem__)]
                self._carry((table.source, *table.greys), self.tables[table])

        self.tallies: dict[Tally, Tier] = {}
        for measure in measures.tallied:
            for tally in tallies_of(measure):
                self.tallies.setdefault(tally, self.tier_of[measure.source])
        self.row_gap = max(MEMORY_CLOCKS, *(tier.beats for tier in self.tiers))
        """Idle clocks after each row, in which the windows reach past its end."""

    def _carry(self, maps: tuple[Map, ...], reader: Tier | None) -> None:
        for each in maps:
            tier = reader
            while tier and tier is not self.tier_of[each]:
                tier.carried[each] = None
                tier = tier.before

    @cached_property
    def value_bits(self) -> int:
        """The width of the finishing unit's register: even, since a root takes two bits a step."""
        steps = [bits for measure in self.measures.tallied for bits in division_steps(measure)]
        plain = [measure.plain_greatest.bit_length() for measure in self.measures.tallied]
        return (max([2, *steps, *plain]) + 1) // 2 * 2

    @cached_property
    def finishing_clocks(self) -> int:
        """Clocks in which the shared unit turns one frame's tallies into measures."""
        bits, clocks = self.value_bits, 0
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
        return len(self.tallies) + 10

    def _streaming(self, width: int, height: int) -> int:
        return height * (-(-width // self.tiers[0].lanes) + self.row_gap) - self.row_gap

    def _draining(self, width: int) -> int:
        ends: dict[Tier | None, int] = {None: 0}
        for tier in self.tiers:
            row = ((width - 1) >> tier.halvings) // tier.lanes + 1 + self.row_gap
            depths: dict[Map, int] = {}
            for each in tier.maps:
                depths[each] = _depth(each) + max((depths.get(source, 0) for source in each.maps), default=0)
            ends[tier] = ends[tier.before] + tier.rows * row + tier.beats + max(depths.values())
        return max(ends.values()) + self.tiers[0].lanes.bit_length() + 10 + self._unloading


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
