"""Memories: tables of constants, which a load may replace, and stores for values on their way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from amaranth.hdl import Signal
from amaranth.lib.memory import Memory

from ...models.stage import Integers
from ..pipeline import Timed
from .circuit import Circuit, Span, constant, moved, width_of

READ = 2
"""Clocks from an address to its word."""
SHALLOW = 56
"""Up to this depth, synthesis makes a read-only table of logic, and beyond it of block RAM."""
_SLICE = 144
"""Bits in the widest memory: whole blocks on every chip, and a short register in the loader."""


@dataclass(frozen=True)
class Table:
    """(rows, columns) ``values``. A load writes them through ``port``, which for one row is the register itself."""

    values: Integers
    widths: list[int]
    port: Any = None

    def words(self) -> list[int]:
        words = np.zeros(len(self.values), object)
        for column, width in zip(self.values.T[::-1], self.widths[::-1], strict=True):
            words = words << width | column.astype(object) & (2**width - 1)
        return words.tolist()


def row_at(c: Circuit, address: Timed, values: Integers, room: Span | Sequence[Span] | None = None) -> list[Timed]:
    """The columns of a row of ``values``. Learned ones state the ``room`` that a reloaded value may need."""
    reloaded = bool(c.room and room)
    if reloaded:
        spans: Any = np.broadcast_to(np.array(room, object), (values.shape[1], 2)).tolist()
    else:
        spans = list(zip(values.min(axis=0).tolist(), values.max(axis=0).tolist(), strict=True))
    columns = [constant(low) for low, _ in spans]
    slices: list[list[int]] = []
    used = _SLICE
    for place in (place for place, (low, high) in enumerate(spans) if low < high):
        if (used := used + width_of(*spans[place])) > _SLICE:
            slices, used = [*slices, []], width_of(*spans[place])
        slices[-1].append(place)
    for places in slices:
        widths = [width_of(*spans[place]) for place in places]
        word = _word_at(c, address, Table(values[:, places], widths), reloaded)
        for place, width, end in zip(places, widths, np.cumsum(widths).tolist(), strict=True):
            part = word[end - width : end]
            timed = Timed(part.as_signed() if spans[place][0] < 0 else part, address.time + READ, *spans[place])
            columns[place] = c.steady(moved(timed, 0)) if len(values) == 1 else timed
    return columns


def looked_up(c: Circuit, addresses: Sequence[Timed], values: Integers) -> list[Timed]:
    """The unsigned value at each address, from a memory for each two of them."""
    top, time, found = int(values.max()), max(address.time for address in addresses), []
    for start in range(0, len(addresses), 2):
        both = [c.at(address, time) for address in addresses[start : start + 2]]
        found += _memory(c, len(values), width_of(0, top), both, values.tolist(), written=False)[1:]
    return [c.register(word, time + 1, 0, top) for word in found]


def stored(c: Circuit, value: Any, when: Any, to: Any, source: Any, depth: int) -> Any:
    """Writes ``value`` at ``to``, and gives what is at ``source`` ``READ`` clocks later. The two must differ."""
    port, word = _memory(c, depth, len(value), [source], [], written=True)
    write(c, port, to, value, when)
    return _registered(c, word)


def write(c: Circuit, port: Any, address: Any, value: Any, when: Any) -> None:
    if not c.sketch:
        c.m.d.comb += [port.addr.eq(address), port.data.eq(value), port.en.eq(when)]


def _word_at(c: Circuit, address: Timed, table: Table, reloaded: bool) -> Any:
    depth, width, words = len(table.values), sum(table.widths), [0] if c.sketch else table.words()
    if depth == 1:
        port = word = Signal(width, init=words[0], reset_less=True, name="learned")
        c.spend(ffs=width)
    elif depth <= SHALLOW and not reloaded:  # logic takes one clock, and the address is the narrower to delay
        port, word = _memory(c, depth, width, [c.at(address, address.time + 1)], words, written=False)
    else:
        port, word = _memory(c, depth, width, [address.value], words, reloaded)
        word = _registered(c, word)
    if reloaded:
        c.tables.append(Table(table.values, table.widths, port))
    return word


def _memory(c: Circuit, depth: int, width: int, addresses: list[Any], words: list[int], written: bool) -> list[Any]:
    """The write port, then the word at each address a clock later."""
    c.tally.memories[depth, width, written, len(addresses)] += 1
    found = [Signal(width, reset_less=True, name="word") for _ in addresses]
    if c.sketch:
        return [None, *found]
    # A combinational port and a register of our own, or synthesis adds a bypass around the block.
    c.m.submodules += (memory := Memory(shape=width, depth=depth, init=words, attrs={"no_rw_check": 1}))
    for address, word in zip(addresses, found, strict=True):
        read = memory.read_port(domain="comb")
        c.m.d.comb += read.addr.eq(address)
        c.m.d.sync += word.eq(read.data)
    return [memory.write_port() if written else None, *found]


def _registered(c: Circuit, word: Any) -> Any:
    return c.register(word, 0, 0, 2 ** len(word) - 1).value
