"""A table's row, and how the host turns each of its values into the integer word that enters the core."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import FlawgateError, PartError, require
from ..stage import Integers, Node, Vector, node, require_narrow
from .bitsets import narrowest
from .plain_rows import PlainRows

BLOCK = 8192
"""Rows that are coded and decided at a time, so that their words stay in the cache."""
_NUMBERS_AT_ONCE = 2**19


class Column(Node):
    """One word of a row. ``missing`` is the word for an empty cell; without one, an empty cell is an error."""

    name: str
    missing: int | None

    @property
    def span(self) -> tuple[int, int]:
        """The least and greatest word for a value that is present."""
        raise NotImplementedError

    def describe(self) -> str:
        """How a value becomes its word, in one line."""
        raise NotImplementedError

    def words(self, values: NDArray[Any]) -> Integers:
        numbers = self.numbers(values)
        if np.isfinite(numbers).all():
            return self._code(numbers)
        absent = np.isnan(numbers)
        if self.missing is None:
            self._refuse(absent, values, "the value is missing")
        self._refuse(np.isinf(numbers), values, "{} is not a finite number")
        words = self._code(np.where(absent, self.span[0], numbers))
        words[absent] = self.missing or 0
        return words

    def _code(self, numbers: NDArray[np.float64]) -> Integers:
        raise NotImplementedError

    def numbers(self, values: NDArray[Any]) -> NDArray[np.float64]:
        if values.dtype.kind in "biuf":
            return np.ascontiguousarray(values, np.float64)
        import pandas as pd

        numbers = np.asarray(pd.to_numeric(pd.Series(values, dtype=object), errors="coerce"), np.float64)
        self._refuse(np.isnan(numbers) & ~pd.isna(values), values, '"{}" is not a number')
        return numbers

    def _refuse(self, wrong: NDArray[np.bool_], values: NDArray[Any], cause: str) -> None:
        if wrong.any():
            index = int(wrong.argmax())
            raise PartError(index, f'column "{self.name}": {cause.format(values[index])}')


@node("fixed_column")
class FixedColumn(Column):
    """Fixed point: round(value × gain × 2^exponent) − offset, saturated to ``low``..``high``."""

    name: str
    low: int
    high: int
    exponent: int = 0
    offset: int = 0
    missing: int | None = None
    gain: int = 1

    def check(self) -> None:
        require(self.low <= self.high and abs(self.exponent) < 1100, f'column "{self.name}" has no range')
        require(0 < self.gain < 2**53, f'column "{self.name}" has no scale')
        require_narrow(max(abs(self.low), abs(self.high)) + abs(self.offset), f'column "{self.name}"')

    @property
    def span(self) -> tuple[int, int]:
        return self.low, self.high

    def value_of(self, word: float) -> float:
        return float(np.ldexp((word + self.offset) / self.gain, -self.exponent))

    def describe(self) -> str:
        gain, power = f" × {self.gain}" * (self.gain != 1), f" × 2^{self.exponent}" * (self.exponent != 0)
        offset = f" {'−' if self.offset > 0 else '+'} {abs(self.offset)}" * (self.offset != 0)
        return f"round(value{gain}{power}){offset}, held to {self.low}..{self.high}"

    def _code(self, numbers: NDArray[np.float64]) -> Integers:
        with np.errstate(over="ignore"):
            steps = np.rint(np.ldexp(numbers, self.exponent) * self.gain)
        words = steps.clip(-(2.0**62), 2.0**62, out=steps).astype(np.int64)
        words -= self.offset
        return words.clip(self.low, self.high, out=words)


@node("integer_column")
class IntegerColumn(Column):
    """A whole number that enters the core as it is. A value that no word can stand for is an error.

    Beyond ``low``..``high`` it saturates, unless ``strict``. If the model only compares it with ``cuts`` (as in
    ``RankColumn``), a fraction becomes the neighbouring whole number that lies between the same cuts.
    """

    name: str
    low: int
    high: int
    strict: bool = False
    cuts: Integers | None = None
    missing: int | None = None

    def check(self) -> None:
        require(-(2**54) <= self.low <= self.high <= 2**54, f'column "{self.name}" has no range')

    @property
    def span(self) -> tuple[int, int]:
        return self.low, self.high

    def value_of(self, word: float) -> float:
        return word

    def describe(self) -> str:
        return f"the whole number as it is, {'within' if self.strict else 'held to'} {self.low}..{self.high}"

    def _code(self, numbers: NDArray[np.float64]) -> Integers:
        held = np.clip(numbers, self.low, self.high)
        words = np.floor(held)
        wrong = (words != held) | (self.strict & (held != numbers))
        if self.cuts is not None and wrong.any():
            cuts = self.cuts.view(np.float64)
            rank = np.searchsorted(cuts, held)
            words += np.searchsorted(cuts, words) != rank
            wrong = np.searchsorted(cuts, words) != rank
        kind = f"whole numbers from {self.low} to {self.high}" if self.strict else "whole numbers"
        advice = "compile it with float sample rows (--floats)"
        self._refuse(wrong, numbers, f"found {{}}, but the model was compiled for {kind}: {advice}")
        return words.astype(np.int64)


@node("rank_column")
class RankColumn(Column):
    """The number of cuts that lie below the value, so that value ≤ cut k exactly when word ≤ k.

    ``cuts`` holds the bit patterns of rising float64 numbers.
    """

    name: str
    cuts: Integers
    missing: int | None = None

    @classmethod
    def at(cls, name: str, thresholds: Any, missing: int | None = None) -> "RankColumn":
        return cls(name, np.ascontiguousarray(thresholds, np.float64).view(np.int64), missing)

    def check(self) -> None:
        rising = self.cuts.ndim == 1 and np.all(self.thresholds[1:] > self.thresholds[:-1])
        require(rising, f'the cuts of column "{self.name}" do not rise')

    @property
    def thresholds(self) -> NDArray[np.float64]:
        return self.cuts.view(np.float64)

    @property
    def span(self) -> tuple[int, int]:
        return 0, len(self.cuts)

    def describe(self) -> str:
        return f"how many of its {len(self.cuts)} cuts lie below the value"

    def _code(self, numbers: NDArray[np.float64]) -> Integers:
        return np.searchsorted(self.thresholds, numbers).astype(np.int64)


@node("category_column")
class CategoryColumn(Column):
    """The value's place among ``categories``, or that place's entry in ``codes``.

    Any other value is the word ``other``; without one, it is an error.
    """

    name: str
    categories: tuple[str, ...]
    other: int | None = None
    missing: int | None = None
    codes: Integers | None = None

    def check(self) -> None:
        require(self.known.shape == (len(self.categories),), f'column "{self.name}" needs a word for each category')

    @property
    def known(self) -> Integers:
        """The word of each category."""
        return np.arange(len(self.categories)) if self.codes is None else self.codes

    @property
    def span(self) -> tuple[int, int]:
        words = [0, self.other or 0, *self.known.tolist()]
        return min(words), max(words)

    def describe(self) -> str:
        words = [f"{category} = {word}" for category, word in zip(self.categories, self.known, strict=True)]
        return ", ".join(words + [f"any other = {self.other}"] * (self.other is not None))

    def words(self, values: NDArray[Any]) -> Integers:
        import pandas as pd

        seen, distinct = pd.factorize(values)
        places = {category: place for place, category in enumerate(self.categories)}
        found = np.array([*(places.get(category_text(value), -1) for value in distinct), -2], np.int64)[seen]
        if self.missing is None:
            self._refuse(seen < 0, values, "the value is missing")
        if self.other is None:
            self._refuse(found == -1, values, '"{}" is not a value that the model was trained on')
        return np.append(self.known, [self.missing or 0, self.other or 0]).astype(np.int64)[found]


def category_text(value: Any) -> str:
    """A category's stored form, the same for 3 and 3.0."""
    whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return str(int(value) if whole else value)


@node("row")
class Row(Vector):
    """The words of one part's measurements.

    ``names`` are the table's columns in order. Each may give no word, one word or several.
    """

    names: tuple[str, ...]
    columns: tuple[Column, ...]

    def check(self) -> None:
        require(len(set(self.names)) == len(self.names), "two columns have the same name")
        require(self.columns and {column.name for column in self.columns} <= set(self.names), "a word has no column")

    @cached_property
    def bounds(self) -> tuple[Integers, Integers]:
        ends = [[*c.span, *([] if c.missing is None else [c.missing])] for c in self.columns]
        return np.array([min(end) for end in ends], np.int64), np.array([max(end) for end in ends], np.int64)

    @property
    def word_names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def words(self, rows: Any) -> Integers:
        """From an array, or a DataFrame whose columns are matched by name, to (parts, size) words."""
        count, blocks = self._blocks(rows)
        words = np.empty((self.size, count), np.int64)
        for start, block in zip(range(0, count, BLOCK), blocks, strict=False):
            words[:, start : start + BLOCK] = block.T
        return words.T

    def word_blocks(self, rows: Any) -> Iterator[NDArray[Any]]:
        """The same words, at least one block of parts after another, in the narrowest type that holds them."""
        return self._blocks(rows)[1]

    def by_name(self, rows: Any) -> dict[str, NDArray[Any]]:
        table = self._table(rows)
        return table if isinstance(table, dict) else dict(zip(self.names, table.T, strict=True))

    def _blocks(self, rows: Any) -> tuple[int, Iterator[NDArray[Any]]]:
        table = self._table(rows)
        count = len(table[self.columns[0].name] if isinstance(table, dict) else table)
        return count, (self._block(table, at, min(at + BLOCK, count)) for at in range(0, max(count, 1), BLOCK))

    def _block(self, table: Any, start: int, stop: int) -> NDArray[Any]:
        words, left = np.empty((self.size, stop - start), self._word_type), self._plain.others
        step = max(256, _NUMBERS_AT_ONCE // self.size)
        for at in range(start, stop, step):
            numbers = self._plain_numbers(table, slice(at, min(at + step, stop)))
            if numbers is None or not self._plain.code(numbers, words[:, at - start : at - start + step]):
                left = range(self.size)
                break
        try:
            for place in left:
                column = self.columns[place]
                values = table[column.name] if isinstance(table, dict) else table[:, self._name_places[place]]
                words[place] = column.words(values[start:stop])
        except PartError as error:
            raise PartError(start + error.index, error.cause) from None
        return words.T

    def _plain_numbers(self, table: Any, parts: slice) -> NDArray[np.float64] | None:
        if isinstance(table, dict):
            values = [table[self.columns[place].name][parts] for place in self._plain.places]
            return np.array(values, np.float64) if all(each.dtype.kind in "biuf" for each in values) else None
        if table.dtype.kind not in "biuf":
            return None
        return np.ascontiguousarray(table[parts].T[self._plain_name_places], np.float64)

    @cached_property
    def _plain(self) -> PlainRows:
        return PlainRows(self.columns)

    @cached_property
    def _word_type(self) -> np.dtype[Any]:
        kind = narrowest(self.bounds[0].min(), self.bounds[1].max())
        return kind if kind.itemsize < 8 else np.dtype(np.int64)

    @cached_property
    def _name_places(self) -> Integers:
        places = {name: place for place, name in enumerate(self.names)}
        return np.array([places[name] for name in self.word_names])

    @cached_property
    def _plain_name_places(self) -> Integers:
        return self._name_places[self._plain.places]

    def _table(self, rows: Any) -> NDArray[Any] | dict[str, NDArray[Any]]:
        """A (parts, names) array, or the columns of a DataFrame that it needs."""
        headings = list(getattr(rows, "columns", ()))
        by_position = headings and self.names == unnamed(len(self.names)) and not set(self.names) <= set(headings)
        if any(isinstance(heading, str) for heading in headings) and not by_position:
            texts = [str(heading) for heading in headings]
            for name in dict.fromkeys(self.word_names):
                require(name in texts, f'the model needs a column "{name}", and the table has none')
                require(texts.count(name) == 1, f'the table has two columns "{name}"')
            return {name: rows.iloc[:, texts.index(name)].to_numpy() for name in self.word_names}
        try:
            table = np.asarray(rows.toarray() if hasattr(rows, "toarray") else rows)
            if table.dtype.kind in "US":  # NumPy would turn the numbers of a mixed list into text
                table = np.asarray(rows, object)
        except ValueError as error:
            raise FlawgateError("the rows differ in length") from error
        if table.shape == (0,):
            table = table.reshape(0, len(self.names))
        require(
            table.ndim == 2 and table.shape[1] == len(self.names),
            f"the model takes rows of {len(self.names)} values, not an array of shape {table.shape}",
        )
        return table


def unnamed(count: int) -> tuple[str, ...]:
    """The names of columns that came with none. They are matched by position."""
    return tuple(f"x{index}" for index in range(count))
