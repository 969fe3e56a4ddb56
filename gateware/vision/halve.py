"""Halving: half the lanes, on every other row. Cost: two adders a lane, and a line of pair sums in block RAM."""

from dataclasses import replace

from amaranth.hdl import Cat, Const, Mux, Signal

from ...models.vision.halve import Halve
from ...models.vision.map import Map
from ..pipeline import Pipeline, Timed
from .scan import Lanes, Scan, at_least, beat_counter, line_memory
from .schedule import MEMORY_CLOCKS, Tier


def build_halves(
    pipe: Pipeline, tier: Tier, scan: Scan, maps: dict[Map, Lanes], widest: int
) -> tuple[Scan, dict[Map, Lanes]]:
    """The scan of ``tier`` and its halved maps, from those of the tier before."""
    m, halves = pipe.m, [each for each in tier.maps if isinstance(each, Halve)]
    time = max(scan.time, *(pixel.time for each in halves for pixel in maps[each.source]))
    valid, last, bottom = scan.flags(pipe, time)
    second = Signal()
    with m.If(valid):
        m.d.sync += second.eq(~second & ~last)

    def join(stage: Halve, a: Timed, b: Timed, offset: int = 0) -> Timed:
        if stage.statistic == "mean":
            return pipe.weighted_sum([(1, a), (1, b)], offset)
        return pipe.pick([a, b], stage.statistic == "maximum")

    def pair_sums(stage: Halve, lanes: Lanes) -> Lanes:
        pixels, (low, high) = [pipe.at(pixel, time) for pixel in lanes], (lanes[0].low, lanes[0].high)
        if scan.lanes == 1:
            before = pipe.holder(time, low, high).value
            with m.If(valid):
                m.d.sync += before.eq(pixels[0])
            partners = [Mux(second, before, pixels[0])]
        else:
            partners = [
                Mux(last & ~at_least(scan.last_lane, k), pixels[k - 1], pixels[k]) for k in range(1, scan.lanes, 2)
            ]
        pairs = zip(lanes[::2], partners, strict=True)
        return [join(stage, pixel, pipe.register(partner, time, low, high)) for pixel, partner in pairs]

    sums = {each: pair_sums(each, maps[each.source]) for each in halves}
    paired = valid if scan.lanes > 1 else valid & (second | last)
    last_x, last_y = (side[1:] if len(side) > 1 else Const(0, 1) for side in (scan.last_x, scan.last_y))
    scan = replace(scan, lanes=tier.lanes, last_x=last_x, last_y=last_y)
    lower_row = Signal()
    with m.If(valid & last):
        m.d.sync += lower_row.eq(~lower_row)

    now, flat = time + MEMORY_CLOCKS, [value for lanes in sums.values() for value in lanes]
    address = Timed.of(beat_counter(pipe, len(scan.last_beat), paired, last), time)
    row = Cat(pipe.at(value, now) for value in flat)
    stored, write = line_memory(pipe, len(row), tier.row_beats(widest), address)
    m.d.comb += [write.addr.eq(pipe.at(address, now)), write.data.eq(row)]
    m.d.comb += write.en.eq(pipe.at(Timed.of(paired & ~lower_row, time), now))
    # A last row with none below it is its own partner.
    upper = Mux(pipe.at(Timed.of(lower_row, time), now), pipe.at(stored, now), row)
    made: dict[Map, Lanes] = {}
    whole = Timed.of(paired & (lower_row | bottom), time)
    for each, lanes in sums.items():
        made[each] = []
        for value in lanes:
            bits, upper = upper[: len(value.value)], upper[len(value.value) :]
            total = join(each, value, pipe.register(bits, now, value.low, value.high), offset=2)
            pixel = total.shifted_right(2 if each.statistic == "mean" else 0).within(*each.span)
            # Held between beats, so that the smaller maps rest, and cost the virtual board nothing.
            held = pipe.holder(pixel.time + 1, *each.span)
            with m.If(pipe.at(whole, pixel.time)):
                m.d.sync += held.value.eq(pixel.value)
            made[each].append(held)
    return scan.followed_by(pipe, time, whole.value, last, bottom), made
