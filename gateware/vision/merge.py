"""Where branches meet: each waits in a queue until all have the same beat. Cost: a block RAM or two a branch."""

from amaranth.hdl import Cat, Const, Mux, Signal

from ...models.vision.map import Map
from ..pipeline import Pipeline, Timed
from .scan import Lanes, Scan, as_map, beat_counter, bits_of, line_memory
from .schedule import MEMORY_CLOCKS

Branch = tuple[Scan, dict[Map, Lanes]]


def build_merge(pipe: Pipeline, branches: list[Branch], depth: int, row_gap: int) -> tuple[Scan, dict[Map, Lanes]]:
    """One scan with the maps of all ``branches``, of which none is ever ``depth`` beats ahead. It is a power of two."""
    m, scan = pipe.m, branches[0][0]
    times = [max(own.time, *(lane.time for lanes in maps.values() for lane in lanes)) for own, maps in branches]
    now, head = max(times) + 1, Signal(range(depth))
    made: dict[Map, Lanes] = {}
    waiting = []
    for (own, maps), time in zip(branches, times, strict=True):
        fields = [(each, pipe.at(lane, time)) for each, lanes in maps.items() for lane in lanes]
        beat = Cat((value | Const(0, bits_of(each)))[: bits_of(each)] for each, value in fields)
        stored, write = line_memory(pipe, len(beat), depth, Timed.of(head, now))
        valid, tail = pipe.at(own.valid, time), Signal.like(head)
        m.d.comb += [write.addr.eq(tail), write.data.eq(beat), write.en.eq(valid)]
        m.d.sync += tail.eq(tail + valid)
        waiting.append(tail)
        word = pipe.at(stored, now + MEMORY_CLOCKS)
        for each, _ in fields:
            made.setdefault(each, []).append(as_map(each, word[: bits_of(each)], now + MEMORY_CLOCKS))
            word = word[bits_of(each) :]

    # Whether a queue holds a beat is worked out a clock ahead, for both values that the head may then have.
    moving, resting, following = Signal(), Signal(row_gap), Signal.like(head, init=1)
    filled = Signal(len(waiting))
    m.d.sync += filled.eq(Cat(Mux(moving, tail != following, tail != head) for tail in waiting))
    m.d.comb += moving.eq(filled.all() & ~resting[0])
    last, row = Signal(), Signal(len(scan.last_y))
    m.d.comb += last.eq(beat_counter(pipe, len(scan.last_beat), moving, last) == scan.last_beat)
    m.d.sync += resting.eq(resting >> 1)
    with m.If(moving):
        m.d.sync += [head.eq(following), following.eq(following + 1)]
        with m.If(last):
            m.d.sync += [resting.eq(-1), row.eq(row + 1)]
    return scan.followed_by(pipe, now, moving, last, row == scan.last_y), made
