"""The port through which a folded classifier takes a retrained model."""

from typing import Any

from amaranth.hdl import Cat, Mux, Signal
from amaranth.lib import data

from .circuit import Circuit
from .tables import Table, write

LOAD_LAYOUT = data.StructLayout({"byte": 8, "first": 1})
"""A byte of an image. ``first`` is set on its first byte."""
FINGERPRINT = 8
"""Bytes at the start of an image that name the circuit that it is for."""


def image_of(fingerprint: bytes, tables: list[Table]) -> bytes:
    """The fingerprint, then each row of each table in whole bytes, the highest first."""
    return fingerprint + b"".join(word.to_bytes(_row_bytes(table)) for table in tables for word in table.words())


def loader(c: Circuit, fingerprint: bytes, payload: Any, taken: Any, loaded: Any) -> None:
    """Writes the image whose bytes are ``taken`` into the circuit's tables. ``loaded`` is clear until it is whole."""
    m = c.m
    # Each byte of the fingerprint is a section of its own, and so is each table.
    sections = [(1, 1)] * FINGERPRINT + [(len(table.values), _row_bytes(table)) for table in c.tables]
    idle, longest = len(sections), max(length for _, length in sections)
    section = Signal(range(idle + 1), init=idle)
    row, place = Signal(range(max(rows for rows, _ in sections))), Signal(range(longest))
    word = Signal(8 * longest, reset_less=True)
    arrived, last_byte, last_row, wrong = Signal(), Signal(), Signal(), Signal()
    whole = Signal(init=1, reset_less=True)

    with m.Switch(section):
        for number, (rows, length) in enumerate(sections):
            with m.Case(number):
                m.d.comb += [last_byte.eq(place == length - 1), last_row.eq(row == rows - 1)]
                if number < FINGERPRINT:
                    m.d.comb += wrong.eq(word[:8] != fingerprint[number])
    for number, table in enumerate(c.tables, FINGERPRINT):
        complete = arrived & (place == _row_bytes(table) - 1) & (section == number)
        if len(table.values) == 1:
            with m.If(complete):
                m.d.sync += table.port.eq(word)
        else:
            write(c, table.port, row, word, complete)

    m.d.sync += arrived.eq(taken)
    with m.If(arrived & (section != idle)):
        m.d.sync += place.eq(Mux(last_byte, 0, place + 1))
        with m.If(last_byte):
            m.d.sync += row.eq(Mux(last_row, 0, row + 1))
            with m.If(last_row):
                m.d.sync += [section.eq(Mux(wrong, idle, section + 1)), whole.eq(section == idle - 1)]
    with m.If(taken):
        m.d.sync += word.eq(Cat(payload.byte, word))
        with m.If(payload.first):
            m.d.sync += [section.eq(0), row.eq(0), place.eq(0), whole.eq(0)]
    m.d.comb += loaded.eq(whole)
    c.spend(luts=50 + 2 * len(row) + 6 * len(c.tables), ffs=len(section) + len(row) + len(place))
    c.spend(ffs=len(word))


def _row_bytes(table: Table) -> int:
    return -(-sum(table.widths) // 8)
