"""How the values of a table's row lie in an exported core's ``tdata``."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from amaranth.hdl import Shape
from numpy.typing import NDArray

from ..models.classify.row import CategoryColumn, Column, FixedColumn, IntegerColumn, Row, category_text
from ..models.errors import FlawgateError, require
from ..models.stage import Integers
from .layouts import shape_of

WIDEST = 48
"""Bits of an integer or fixed-point input, all of which the golden model's float64 holds."""


@dataclass(frozen=True)
class Format:
    """A number's bits: ``uint8``, ``int12``, ``q4.12`` (4 bits before the point, the sign among them), ``uq8.8``,
    ``float32``; or ``code``, the word that the host makes of it."""

    name: str
    shape: Shape
    fraction: int = 0

    @classmethod
    def parse(cls, name: str) -> "Format":
        if name == "float32":
            return cls(name, Shape(32, signed=True))
        parts = re.fullmatch(r"(u?)(?:int([0-9]{1,3})|q([0-9]{1,3})\.([0-9]{1,3}))", name)
        if not parts:
            raise FlawgateError(f'"{name}" is no input format: write one like uint8, int12, q4.12, uq8.8 or float32')
        fraction = int(parts[4] or 0)
        bits = int(parts[2] or parts[3]) + fraction
        require(1 <= bits <= WIDEST, f'an input has 1 to {WIDEST} bits, and "{name}" has {bits}')
        return cls(name, Shape(bits, signed=not parts[1]), fraction)

    @property
    def is_float(self) -> bool:
        return self.name == "float32"

    @property
    def span(self) -> tuple[int, int]:
        """Of its bits, read as an integer."""
        low = -(1 << self.shape.width - 1) if self.shape.signed else 0
        return low, low + (1 << self.shape.width) - 1

    def nearest(self, values: Any) -> Integers:
        """The bits of the nearest number that it holds."""
        with np.errstate(over="ignore"):
            if self.is_float:
                return np.asarray(values, np.float32).view(np.int32).astype(np.int64)
            return np.clip(np.rint(np.ldexp(np.nan_to_num(values), self.fraction)), *self.span).astype(np.int64)

    def values(self, bits: Integers) -> NDArray[np.float64]:
        if self.is_float:
            with np.errstate(invalid="ignore"):  # a signalling NaN
                return bits.astype(np.int32).view(np.float32).astype(np.float64)
        return np.ldexp(bits.astype(np.float64), -self.fraction)


@dataclass(frozen=True)
class Field:
    """One column in ``tdata``. It starts on a byte, and the bits above its format's are ignored."""

    name: str
    offset: int
    format: Format
    words: tuple[int, ...]
    """The places in the row of the words that come from it."""

    @property
    def end(self) -> int:
        return self.offset + whole_bytes(self.format.shape.width)

    @property
    def coded(self) -> bool:
        return self.format.name == "code"


def whole_bytes(bits: int) -> int:
    return -(-bits // 8) * 8


def row_fields(row: Row, inputs: str | Mapping[str, str] | None = None) -> list[Field]:
    """The fields of the columns that the model reads, in the table's order.

    ``inputs`` gives a format for each column by name, with "*" (or a bare format) for all other columns of numbers.
    An integer column with no format enters as it is, and any other as its code.
    """
    declared = {"*": inputs} if isinstance(inputs, str) else dict(inputs or {})
    formats = {name: Format.parse(text) for name, text in declared.items()}
    for name in formats:
        require(name == "*" or name in row.names, f'an input format is given for "{name}", which is no column')
    places: dict[str, list[int]] = {name: [] for name in row.names}
    for place, column in enumerate(row.columns):
        places[column.name].append(place)
    fields: list[Field] = []

    def add(name: str, form: Format, *words: int) -> None:
        fields.append(Field(name, fields[-1].end if fields else 0, form, words))

    for name, words in places.items():
        columns = [row.columns[place] for place in words]
        text = any(isinstance(c, CategoryColumn) and len(category_numbers(c)) < len(c.categories) for c in columns)
        require(not (text and name in formats), f'column "{name}" holds text, so it enters as its code')
        form = None if text else formats.get(name, formats.get("*"))
        if words and (form := form or _integer_format(columns)):
            add(name, form, *words)
        else:
            for place in words:
                add(name, Format("code", shape_of(*(ends[place] for ends in row.bounds))), place)
    return fields


def category_numbers(column: CategoryColumn) -> list[tuple[int, float]]:
    """The word and the value of each category that is a number."""
    return [
        (word, float(text))
        for word, text in zip(column.known.tolist(), column.categories, strict=True)
        if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?(e[-+][0-9]+)?", text) and category_text(float(text)) == text
    ]


def _integer_format(columns: list[Column]) -> Format | None:
    """Whole bytes that span all of ``columns``, if each one's word is the user's own whole number."""

    def plain(c: Column) -> bool:
        return isinstance(c, FixedColumn) and (c.gain, c.exponent, c.offset, c.missing) == (1, 0, 0, None)

    shape = shape_of(min(column.span[0] for column in columns), max(column.span[1] for column in columns))
    if shape.width > WIDEST or not all(isinstance(column, IntegerColumn) or plain(column) for column in columns):
        return None
    return Format.parse(f"{'' if shape.signed else 'u'}int{whole_bytes(shape.width)}")
