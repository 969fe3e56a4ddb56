"""The raster scan that the maps of one tier share, and where its beats lie in the frame."""

from dataclasses import dataclass, replace
from typing import Any

from amaranth.hdl import Const, Mux, Signal
from amaranth.lib.memory import Memory
from amaranth.utils import exact_log2

from ...models.vision.map import Map
from ..layouts import shape_of
from ..pipeline import Pipeline, Timed

Lanes = list[Timed]
"""A map's pixels in one beat, leftmost first."""


@dataclass(frozen=True)
class Scan:
    """Beats of ``lanes`` pixels. Nothing stalls them, and at least the schedule's row gap lies between rows."""

    valid: Timed
    last: Timed
    """With ``valid``: the last beat of a row, whose lanes past the row's end hold junk."""
    bottom: Timed
    """With ``valid``: a beat of the last row."""
    lanes: int
    last_x: Any
    """The width less 1. Like ``last_y``, it holds still until every tier has finished the frame."""
    last_y: Any
    hold: Any
    """A table is nearly full: whatever makes beats waits."""

    @property
    def time(self) -> int:
        return self.valid.time

    @property
    def last_lane(self) -> Any:
        return self.last_x[: exact_log2(self.lanes)]

    @property
    def last_beat(self) -> Any:
        return self.last_x[exact_log2(self.lanes) :] if len(self.last_x) > exact_log2(self.lanes) else Const(0, 1)

    def flags(self, pipe: Pipeline, time: int) -> list[Any]:
        return [pipe.at(flag, time) for flag in (self.valid, self.last, self.bottom)]

    def followed_by(self, pipe: Pipeline, time: int, valid: Any, last: Any, bottom: Any) -> "Scan":
        """The scan whose flags are these, registered."""
        flags = [pipe.register(flag, time, 0, 1) for flag in (valid, last, bottom)]
        return replace(self, valid=flags[0], last=flags[1], bottom=flags[2])


def beat_counter(pipe: Pipeline, bits: int, valid: Any, last: Any) -> Any:
    """The place in its row of the beat that ``valid`` marks."""
    beat = Signal(bits)
    with pipe.m.If(valid):
        pipe.m.d.sync += beat.eq(Mux(last, 0, beat + 1))
    return beat


def declared_depth(depth: int, bits: int) -> int:
    """Synthesis makes a shallow memory of LUTs. A wide one is too large and slow that way, so it is made deeper."""
    return max(depth, 256) if depth > 16 and bits >= 512 else depth


def line_memory(pipe: Pipeline, bits: int, depth: int, address: Timed) -> tuple[Timed, Any]:
    """A block RAM: the word at ``address``, and the write port. A read of the word being written gives junk."""
    memory = Memory(shape=bits, depth=declared_depth(depth, bits), init=[], attrs={"no_rw_check": 1})
    pipe.m.submodules += memory
    # An unclocked port and a register, which synthesis merges, because a clocked port would get bypass logic.
    read = memory.read_port(domain="comb")
    pipe.m.d.comb += read.addr.eq(address.value)
    word = Timed.of(read.data, address.time)
    return word, memory.write_port()


def read_only(pipe: Pipeline, words: list[int], bits: int, address: Timed) -> Timed:
    """The word of a table at ``address``, two clocks later."""
    memory = Memory(shape=bits, depth=len(words), init=words)
    pipe.m.submodules += memory
    read = memory.read_port()
    pipe.m.d.comb += read.addr.eq(address.value)
    return pipe.register(read.data, address.time + 1, 0, 2**bits - 1)


def as_map(each: Map, bits: Any, time: int) -> Timed:
    return Timed(bits.as_signed() if each.span[0] < 0 else bits, time, *each.span)


def bits_of(each: Map) -> int:
    return shape_of(*each.span).width


def at_least(value: Any, bound: int) -> Any:
    """``value`` ≥ ``bound`` for an unsigned value, as plain logic: Yosys would spend a carry chain on it."""
    if bound <= 0 or bound >> len(value):
        return Const(bound <= 0, 1)
    lowest = (bound & -bound).bit_length() - 1
    holds = value[lowest]
    for place in range(lowest + 1, len(value)):
        holds = value[place] & holds if bound >> place & 1 else value[place] | holds
    return holds
