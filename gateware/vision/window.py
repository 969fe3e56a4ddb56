"""Windows over a scan: one line buffer for the columns, then shift registers along the rows."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, Protocol

from amaranth.hdl import Cat, Const, Mux, Signal

from ...models.vision.map import Map
from ..pipeline import Pipeline, Timed, tree
from .scan import Lanes, Scan, as_map, at_least, beat_counter, bits_of, line_memory
from .schedule import MEMORY_CLOCKS, Tier

Join = Callable[[Timed, Timed], Timed]


class Separable(Protocol):
    """A window as column results that are then joined along the row."""

    def columns(self, taps: list[Timed]) -> list[Timed]:
        """From one lane's pixels, top to bottom, to the results that the row step needs."""
        ...

    def row(self, strips: list[list[Timed]], start: int, width: int) -> Timed:
        """From each column result's values along the row to the window at ``start``."""
        ...


class Joins:
    """Joins runs of values so that windows of different sizes, and neighbouring lanes, share their work."""

    def __init__(self, join: Join) -> None:
        self._join = cache(join)

    def centred(self, values: list[Timed]) -> Timed:
        """Ring by ring from the middle, so that a column holds the shorter ones."""
        if len(values) == 1:
            return values[0]
        return self._join(self.centred(values[1:-1]), self._join(values[0], values[-1]))

    def run(self, strip: list[Timed], start: int, length: int) -> Timed:
        """From aligned blocks of 1, 2, 4 … values, which overlapping runs have in common."""
        blocks, end = [], start + length
        while start < end:
            size = min(start & -start or end, 1 << (end - start).bit_length() - 1)
            blocks.append(self._block(strip[start : start + size]))
            start += size
        return tree(blocks, self._join)

    def _block(self, values: list[Timed]) -> Timed:
        half = len(values) // 2
        return self._join(self._block(values[:half]), self._block(values[half:])) if half else values[0]


def build_windows(
    pipe: Pipeline,
    tier: Tier,
    scan: Scan,
    maps: dict[Map, Lanes],
    circuits: Mapping[Any, Separable],
    row_gap: int,
    widest: int,
) -> tuple[Scan, dict[Map, Lanes]]:
    """The scan of ``tier``, its windows and its carried maps, from those of the tier before.

    After a frame's last row it makes ``tier.rows`` more of its own, and after each row ``tier.beats`` more beats.
    """
    reaching = {window.source for window in tier.windows if window.radii[1]}
    sources = {each: _repeat_last(pipe, scan, maps[each]) if each in reaching else maps[each] for each in tier.buffered}
    scan, taps = _columns(pipe, tier, scan, sources, row_gap, widest)

    def centred(each: Map, radius: int) -> list[list[Timed]]:
        above = tier.buffered[each]
        return [lane[above - radius : above + radius + 1] for lane in taps[each]]

    columns = {each: [tuple(lane[0] for lane in centred(each, 0))] for each in tier.carried}
    reach = {column: 0 for each in tier.carried for column in columns[each]}
    for window in tier.windows:
        lanes = [circuits[window].columns(lane) for lane in centred(window.source, window.radii[0])]
        columns[window] = list(zip(*lanes, strict=True))
        reach.update({column: max(reach.get(column, 0), window.radii[1]) for column in columns[window]})

    rows = _Rows(pipe, scan, tier.beats)
    strips = {column: rows.strip(column, radius) for column, radius in reach.items()}
    made = {each: strips[columns[each][0]][reach[columns[each][0]] :][: scan.lanes] for each in tier.carried}
    for window in tier.windows:
        radius, margin = window.radii[1], min(reach[column] for column in columns[window])
        own = [strips[column][reach[column] - margin :] for column in columns[window]]
        starts = range(margin - radius, margin - radius + scan.lanes)
        made[window] = [circuits[window].row(own, start, 2 * radius + 1).within(*window.span) for start in starts]
    return rows.scan, made


def _repeat_last(pipe: Pipeline, scan: Scan, lanes: Lanes) -> Lanes:
    """Fills the lanes past a row's end with its last pixel."""
    if scan.lanes == 1:
        return lanes
    low, high = lanes[0].low, lanes[0].high
    edge = pipe.select(Timed.of(scan.last_lane, max(pixel.time for pixel in lanes)), lanes)
    last, filled = pipe.at(scan.last, edge.time - 1), [lanes[0]]
    for place in range(1, scan.lanes):
        beyond = pipe.register(last & ~at_least(scan.last_lane, place), edge.time - 1, 0, 1)
        filled.append(pipe.step(Mux, [beyond, edge, lanes[place]], low, high))
    return filled


def _columns(
    pipe: Pipeline, tier: Tier, scan: Scan, sources: dict[Map, Lanes], row_gap: int, widest: int
) -> tuple[Scan, dict[Map, list[list[Timed]]]]:
    """For each lane of each source, its pixels from the highest row needed down to the newest."""
    if not tier.rows:
        return scan, {each: [[pixel] for pixel in lanes] for each, lanes in sources.items()}
    m = pipe.m
    start = max(scan.time, max(pixel.time for lanes in sources.values() for pixel in lanes) - MEMORY_CLOCKS)
    valid, last, bottom = scan.flags(pipe, start)
    repeating, top_row, made_last = Signal(), Signal(init=1), Signal()
    seen, repeated, resting = Signal(tier.rows), Signal(tier.rows), Signal(row_gap)
    moving, ends_row = valid | repeating & ~scan.hold, Mux(repeating, made_last, last)
    beat = beat_counter(pipe, len(scan.last_beat), moving, ends_row)
    m.d.sync += [resting.eq(resting << 1), made_last.eq(Mux(repeating, (beat + ~scan.hold)[:-1], 0) == scan.last_beat)]
    with m.If(resting[-1]):
        m.d.sync += [repeating.eq(1), repeated.eq(Cat(1, repeated))]
    with m.If(moving & ends_row):
        m.d.sync += [top_row.eq(0), seen.eq(Cat(1, seen)), repeating.eq(0)]
        m.d.sync += resting.eq(Mux(repeating, ~repeated[-1], bottom))

    bits = sum(len(lanes) * bits_of(each) * (tier.rows + tier.buffered[each]) for each, lanes in sources.items())
    address, now = Timed.of(beat, start), start + MEMORY_CLOCKS
    stored, write = line_memory(pipe, bits, tier.row_beats(widest), address)
    word, at_top, past_bottom = (
        pipe.at(each, now) for each in (stored, Timed.of(top_row, start), Timed.of(repeating, start))
    )
    taps, rewritten, used = {}, [], 0
    for each, lanes in sources.items():
        above, taps[each] = tier.buffered[each], []
        for pixel in lanes:
            older = []
            for _ in range(tier.rows + above):
                older.append(as_map(each, word[used : used + bits_of(each)], now))
                used += bits_of(each)
            new = pipe.at(pixel, now)
            newest = Mux(past_bottom, older[0].value, new) if above else new
            # The top row also stands in for the rows above it.
            kept = [Mux(at_top, new, tap.value) if age < above else tap.value for age, tap in enumerate(older[:-1])]
            rewritten += [(value | Const(0, bits_of(each)))[: bits_of(each)] for value in (newest, *kept)]
            taps[each].append([*reversed(older), pipe.register(newest, now, *each.span)])
    m.d.comb += [write.addr.eq(pipe.at(address, now)), write.data.eq(Cat(rewritten))]
    m.d.comb += write.en.eq(pipe.at(Timed.of(moving, start), now))
    return scan.followed_by(pipe, start, moving & seen[-1], ends_row, repeated[-1]), taps


class _Rows:
    """Shift registers that hold ``beats`` beats ahead of the centre, and repeat a row's first and last pixel."""

    def __init__(self, pipe: Pipeline, scan: Scan, beats: int) -> None:
        self._pipe, self._beats, self.scan = pipe, beats, scan
        if not beats:
            return
        m, (valid, last, bottom) = pipe.m, scan.flags(pipe, scan.time)
        starting, at_bottom, tail, filled = Signal(init=1), Signal(), Signal(beats), Signal(beats)
        first, shifting = valid & starting, valid | tail.any()
        m.d.sync += tail.eq(Cat(valid & last, tail))
        with m.If(valid):
            m.d.sync += [starting.eq(last), at_bottom.eq(bottom)]
        with m.If(shifting):
            m.d.sync += filled.eq(Cat(1, Mux(first, 0, filled)))
        self._controls = [pipe.register(flag, scan.time, 0, 1) for flag in (shifting, first, tail.any())]
        self.scan = scan.followed_by(pipe, scan.time, shifting & ~first & filled[-1], tail[-1], at_bottom)

    def strip(self, column: tuple[Timed, ...], radius: int) -> list[Timed]:
        """The values of the centre beat, with ``radius`` more on each side."""
        if not self._beats:
            return list(column)
        pipe, lanes = self._pipe, len(column)
        time = max(each.time for each in (*column, *self._controls))
        shifting, first, past_end = (pipe.at(control, time) for control in self._controls)
        new = [pipe.at(value, time) for value in column]
        older = self._beats * lanes + radius
        held = [pipe.holder(time + 1, column[0].low, column[0].high) for _ in range(older + lanes)]
        moved = [value.value for value in held[lanes:]]
        moved[older - radius :] = [Mux(first, new[0], value) for value in moved[older - radius :]]
        moved += [Mux(past_end, held[-1].value, value) if lane < radius else value for lane, value in enumerate(new)]
        with pipe.m.If(shifting):
            pipe.m.d.sync += [register.value.eq(value) for register, value in zip(held, moved, strict=True)]
        return held[: lanes + 2 * radius]
