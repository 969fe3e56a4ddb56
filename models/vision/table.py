"""Tables: stages that give some records for each frame, and the features that are read from them."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import numpy as np

from ..errors import require
from ..stage import Integers, Node, Stage, in_order, node

Spans = dict[str, tuple[int, int]]


class Records(dict[str, Integers]):
    """A table's content, column by column. One that overflowed is empty."""

    overflowed = False

    @property
    def count(self) -> int:
        return len(next(iter(self.values())))


class Table(Stage):
    capacity: int
    """The most records that it can give."""
    overflow: Any = None
    """Why a frame that it cannot hold is rejected, or None if it holds any."""

    @property
    def columns(self) -> Spans:
        """The least and greatest value of each column."""
        raise NotImplementedError

    def evaluate(self, *inputs: Any) -> Records:
        """From a plane or the records of each of ``self.inputs``."""
        raise NotImplementedError

    def records(self, columns: Mapping[str, Any] | None) -> Records:
        """``columns`` in the table's own order and range. None is an overflow."""
        found = Records()
        for name, (low, high) in self.columns.items():
            values = np.atleast_1d(columns[name]) if columns else ()
            found[name] = np.clip(np.asarray(values, np.int64), low, high)[: self.capacity]
        found.overflowed = columns is None
        return found


class HostTable(Table):
    """Integer work on a few records, such as geometry, which the host does between passes."""

    place: ClassVar[str] = "host"

    def check(self) -> None:
        require(all(isinstance(source, Table) for source in self.inputs), "a host stage reads tables, not pixels")

    def evaluate(self, *inputs: Any) -> Records:
        return self.records(self.compute(*inputs))

    def compute(self, *inputs: Records) -> Mapping[str, Any]:
        """A value or an array for each column, from each table among the fields. These may be empty."""
        raise NotImplementedError


class TableFeature(Stage):
    """A feature that is read from a table."""

    name: str
    table: Table
    least: Any
    greatest: Any
    unit: Any = 1.0
    statistic: ClassVar[str] = "figure"

    def of(self, records: Records) -> int:
        raise NotImplementedError


@node("figure")
class Figure(TableFeature):
    """One value of a table, or 0 if it has no such ``row``. With no column, the number of its records."""

    name: str
    table: Table
    column: str | None = None
    row: int = 0
    fraction_bits: int = 0

    def check(self) -> None:
        known = self.column is None or self.column in self.table.columns
        require(known, f'"{self.name}" names none of the columns {", ".join(self.table.columns)}')
        require(0 <= self.row < self.table.capacity, f'"{self.name}" reads beyond the end of its table')

    @property
    def unit(self) -> float:
        return 2.0**-self.fraction_bits

    @property
    def least(self) -> int:
        return 0 if self.column is None else max(-(2**31), min(0, self.table.columns[self.column][0]))

    @property
    def greatest(self) -> int:
        return (
            self.table.capacity if self.column is None else min(2**31 - 1, max(1, self.table.columns[self.column][1]))
        )

    def of(self, records: Records) -> int:
        if self.column is None:
            return records.count
        value = int(records[self.column][self.row]) if self.row < records.count else 0
        return min(max(value, self.least), self.greatest)


@node("overflow")
class Overflow(TableFeature):
    """1 if the frame was too much for the table. An inspector must guard it."""

    name: str
    table: Table

    least, greatest = 0, 1

    def of(self, records: Records) -> int:
        return int(records.overflowed)


def overflows(features: Iterable[Node]) -> list[Overflow]:
    """One for each table behind these features that can overflow."""
    tables = [stage for stage in in_order(features) if isinstance(stage, Table) and stage.overflow]
    return [Overflow(f"{table.kind}.{table.digest.hex()[:4]}.overflow", table) for table in tables]
