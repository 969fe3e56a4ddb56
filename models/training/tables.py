"""The features of a table: a word for each column, wide enough that a guard sees values beyond its bounds."""

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..classify.row import CategoryColumn, Column, FixedColumn, Row, category_text, unnamed
from ..errors import PartError, require
from ..stage import Integers
from .digests import digests
from .envelope import MARGINS
from .features import Features

MOST_CATEGORIES = 64
STEP_BITS = 8
"""A column of fractions is cut into at least 2^STEP_BITS steps for each standard deviation."""
RANGE_BITS = 36


def table_features(rows: Any) -> Features:
    """For a DataFrame or an array. A column of text is nominal, and gives a further word for each of its values."""
    table = pd.DataFrame(rows).infer_objects()
    require(table.shape[1], "the table has no column to learn from")
    named = any(isinstance(heading, str) for heading in table.columns)
    names = tuple(map(str, table.columns)) if named else unnamed(table.shape[1])
    columns: list[Column] = []
    for name, (_, values) in zip(names, table.items(), strict=True):
        if pd.api.types.is_numeric_dtype(values):
            columns.append(_numeric(name, values.to_numpy(float, na_value=np.nan)))
        else:
            columns += _nominal(name, values)
    features = Features(Row(names, tuple(columns)), ())
    candidates = tuple(place for place in range(len(columns)) if place not in features.categories)
    return Features(features.source, candidates, guarded=candidates)


def row_words(source: Row, rows: Any) -> Integers:
    """The words to learn from. One that saturates, as it can in an earlier model's row, would blind the guard."""
    words = source.words(rows)
    for column, values in zip(source.columns, words.T, strict=True):
        if isinstance(column, FixedColumn) and (beyond := np.isin(values, column.span)).any():
            cause = "the value lies beyond what the earlier model's circuit holds; train without --like"
            raise PartError(int(beyond.argmax()), f'column "{column.name}": {cause}')
    return words


def copies_among(words: Integers) -> Integers | None:
    """A number that equal rows share, or None if the columns take so few values that rows are equal by chance."""
    possible = sum(math.log(len(np.unique(column))) for column in words.T)
    return digests(words) if possible > math.log(len(words) ** 2) else None


def _numeric(name: str, values: NDArray[np.float64]) -> FixedColumn:
    values = values[np.isfinite(values)]  # the others are refused, by row, when the words are made
    if not len(values):
        return FixedColumn(name, 0, 0)
    low, high = float(values.min()), float(values.max())
    require(max(-low, high) < 1e150, f'column "{name}" holds {max(low, high, key=abs):g}, too large to learn from')
    exponent = offset = 0
    if np.any(values % 1) or max(-low, high) >= 2**RANGE_BITS:
        quartiles = float(np.ptp(np.percentile(values, [25, 75])))
        spread = float(values.std()) if high > low else abs(high)
        spread = max(min(spread, quartiles or spread), (high - low) / 2 ** (RANGE_BITS - STEP_BITS), 1e-290)
        exponent = min(STEP_BITS - math.floor(math.log2(spread)), 56 - math.ceil(math.log2(max(-low, high))))
        offset = round(math.ldexp(float(np.median(values)), exponent))
    low, high = (round(math.ldexp(end, exponent)) - offset for end in (low, high))
    beyond = math.ceil(MARGINS[-1] * (high - low)) + 2
    top = 2 ** max(beyond - low - 1, high + beyond).bit_length()
    return FixedColumn(name, -top, top - 1, exponent, offset)


def _nominal(name: str, values: pd.Series) -> list[Column]:
    categories = tuple(sorted({category_text(value) for value in values.dropna().unique()}))
    require(
        len(categories) <= MOST_CATEGORIES,
        f'column "{name}" holds {len(categories)} different texts, and a nominal column at most {MOST_CATEGORIES}: '
        "remove it, or name it with --group if it tells parts or lots apart",
    )
    # The values' numbers have no order, so distances and thresholds get a word for each: 0 for it, 1 for any other.
    apart = categories[: 1 if len(categories) == 2 else None]
    return [CategoryColumn(name, categories), *(CategoryColumn(name, (each,), other=1) for each in apart)]
