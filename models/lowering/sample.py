"""The user's sample rows, and the seeded probes that are made from them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..classify.row import unnamed
from ..errors import require
from ..stage import Integers
from .feature import Feature, Floats

KINDS = ("sample_rows", "between", "strays", "on_thresholds")
"""Of probes."""


@dataclass(frozen=True)
class Sample:
    table: pd.DataFrame
    """The estimator's columns, in its order."""
    named: bool
    """Whether the estimator takes a DataFrame."""
    sparse: bool

    @classmethod
    def of(cls, rows: Any, estimator: Any) -> "Sample":
        sparse, count = hasattr(rows, "toarray"), estimator.n_features_in_
        names = names_of(estimator)
        if not isinstance(rows, pd.DataFrame):
            array = rows.toarray() if sparse else np.asarray(rows)
            array = np.asarray(rows, object) if array.dtype.kind in "US" else array
            require(array.ndim == 2, f"the sample must be rows of {count} values, not an array of shape {array.shape}")
            rows = pd.DataFrame(array).infer_objects()
        headings = list(rows.columns)
        headed = all(isinstance(heading, str) for heading in headings)
        require(len(set(headings)) == len(headings), "two columns of the sample have the same name")
        if names and headed:
            names = spelled(names, headings)
            for name in names:
                require(name in headings, f'the estimator needs a column "{name}", and the sample has none')
            rows = rows[list(names)]
        require(rows.shape[1] == count, f"the estimator takes {count} columns, and the sample has {rows.shape[1]}")
        require(len(rows), "the sample has no rows")
        columns = zip(names or (headings if headed else unnamed(count)), (c for _, c in rows.items()), strict=True)
        table = pd.DataFrame({name: _plain(column) for name, column in columns}).reset_index(drop=True)
        return cls(table, names is not None, sparse)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.table.columns)

    def features(self) -> list[Feature]:
        kinds = [kind if isinstance(kind, np.dtype) else np.dtype(object) for kind in self.table.dtypes]
        kinds = kinds if self.named else [np.result_type(*set(kinds))] * len(kinds)
        return [
            Feature(column, kind, sparse=self.sparse)
            for (_, column), kind in zip(self.table.items(), kinds, strict=True)
        ]

    def as_input(self, table: pd.DataFrame) -> Any:
        return table if self.named else table.to_numpy()


def names_of(estimator: Any) -> tuple[str, ...] | None:
    """The names of the columns that it was fitted on, if they had any."""
    names = getattr(estimator, "feature_names_in_", None)
    if names is None or list(names) == [f"Column_{place}" for place in range(len(names))]:  # LightGBM makes these up
        return None
    return tuple(map(str, names))


def spelled(names: Sequence[str], headings: Sequence[str]) -> tuple[str, ...]:
    """LightGBM stores a name with underscores for its spaces."""
    spellings = {re.sub(r"\s", "_", heading): heading for heading in headings}
    return tuple(name if name in headings else spellings.get(name, name) for name in names)


def _plain(column: pd.Series) -> pd.Series:
    """Numbers in NumPy's types, not in pandas' own that allow NA."""
    kind = getattr(column.dtype, "numpy_dtype", None)
    return column if kind is None or kind.kind not in "biuf" else column.astype(float if column.hasnans else kind)


class Probes:
    """Rows by number: the sample's own, then ``count`` between two of them, then ``count`` strays.

    A stray has values from other rows or from anywhere in the column's range, and a few that are far beyond it.
    Given a model's ``cuts`` by column, ``count`` more strays have their values on those, or just above. Rows are made
    when they are asked for.
    """

    def __init__(self, sample: Sample, numeric: set[str], count: int, cuts: Mapping[str, Floats]) -> None:
        self.table, self.numeric, self.count, self.cuts = sample.table, numeric, count, cuts
        self.kinds = np.repeat(range(len(KINDS)), [len(self.table), count, count, count * bool(cuts)])
        rng = np.random.default_rng(0)
        own = np.arange(len(self.table))
        self._first, self._second = (np.append(own, rng.choice(own, len(self.kinds) - len(own))) for _ in range(2))
        self._share = rng.random(len(self.kinds)) * np.where(self.kinds == 2, 2, 1)
        """How far a probe is along the way to its second row, or how much of a stray is replaced."""
        self._chance = rng.random(2**18)
        self._starts = rng.integers(0, 2**18, (self.table.shape[1], 3))

    def __len__(self) -> int:
        return len(self.kinds)

    def take(self, numbers: Integers) -> pd.DataFrame:
        first, second, share = self._first[numbers], self._second[numbers], self._share[numbers]
        between, stray, on_cuts = (self.kinds[numbers] == kind for kind in (1, 2, 3))
        columns = {}
        for (name, column), starts in zip(self.table.items(), self._starts, strict=True):
            swap, donor, push = self._chance.take(numbers + starts[:, None], mode="wrap")
            source = np.where(stray, (donor * len(column)).astype(int), second)
            picked = column.array.take(np.where(swap < share, source, first))
            if name in self.numeric and column.dtype.kind in "iuf":
                values, picked = column.to_numpy(np.float64), np.asarray(picked, np.float64)
                mixed = values[first] + share * (values[second] - values[first])
                mixed = np.where(between & ~np.isnan(mixed), mixed, picked)
                low, high = np.nan_to_num(np.array([column.min(), column.max()], np.float64))
                mixed = np.where(stray & (swap < share) & (numbers % 2 == 1), low + donor * (high - low), mixed)
                mixed += np.where(stray & (push < 1 / (1 + len(self._starts))), (high - low) * 8 * (donor - 0.5), 0)
                if len(cuts := self.cuts.get(name, ())):
                    cut = np.take(cuts, (donor * len(cuts)).astype(int))
                    above = np.floor(cut) + 1 if column.dtype.kind != "f" else cut + np.abs(cut) * 1e-6
                    mixed = np.where(on_cuts & (swap < share), np.where(push < 0.5, cut, above), mixed)
                picked = _as_type(mixed, column.dtype)
            columns[name] = picked
        return pd.DataFrame(columns)


def _as_type(values: Any, kind: Any) -> Any:
    if kind.kind == "f":
        return np.clip(values, np.finfo(kind).min, np.finfo(kind).max).astype(kind)
    return np.clip(np.rint(values), max(np.iinfo(kind).min, -(2**62)), min(np.iinfo(kind).max, 2**62)).astype(kind)
