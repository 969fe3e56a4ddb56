"""One input of an estimator, as a function of one of the user's columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..classify.row import CategoryColumn, category_text
from ..errors import require

Floats = NDArray[np.float64]
Step = Callable[[Floats], Floats]
LARGEST = float(np.finfo(np.float64).max)


@dataclass(frozen=True)
class Feature:
    """A number that goes through rising ``steps``, or a category that is looked up in ``table``.

    NaN stands for a value that is still missing when it reaches the estimator.
    """

    sample: pd.Series
    """The column of the sample rows, under its name."""
    dtype: np.dtype[Any]
    """The type that the value has by now, which sets how the next step rounds."""
    steps: tuple[Step, ...] = ()
    slope: float = 1.0
    intercept: float = 0.0
    limits: tuple[float, float] = (-np.inf, np.inf)
    """Rounding aside, the steps give slope × value + intercept, held to these limits."""
    blank: Any = np.nan
    """What an empty cell has become."""
    categories: tuple[Any, ...] | None = None
    table: Floats | None = None
    """What each category has become, and last any other value."""
    refuses: frozenset[str] = frozenset()
    """Which of "missing" and "other" values a step has refused."""
    sparse: bool = False
    """Whether it is in a sparse matrix, which leaves out zeros."""
    typed: bool = False
    """Whether the estimator needs the column to be of pandas' type "category"."""

    @property
    def name(self) -> str:
        return str(self.sample.name)

    @property
    def whole(self) -> bool:
        """Whether the column is of an integer type."""
        return self.sample.dtype.kind in "biu" and np.abs(self.present).max() < 2**53

    @property
    def type_range(self) -> tuple[int, int] | None:
        """The range of an integer type so narrow that the user must have chosen it."""
        kind: Any = self.sample.dtype
        if not self.whole or kind.itemsize > 2:
            return None
        return (0, 1) if kind.kind == "b" else (int(np.iinfo(kind).min), int(np.iinfo(kind).max))

    @property
    def present(self) -> Floats:
        """The sample's numbers, or 0 if it has none."""
        numbers = np.asarray(pd.to_numeric(self.sample, errors="coerce"), np.float64)
        numbers = numbers[np.isfinite(numbers)]
        return numbers if len(numbers) else np.zeros(1)

    @property
    def lacking(self) -> bool:
        """Whether some value that no step refuses is still missing."""
        known = self.table is not None and np.isnan(self.table[:-1]).any()
        return bool(known or self.complete().refuses - self.refuses)

    def of(self, values: Floats) -> Floats:
        for step in self.steps:
            values = step(values)
        return values

    def then(self, step: Step, **changes: Any) -> Self:
        """After one more step, which must not fall and must keep NaN."""
        blank = float(step(np.array([self.blank], np.float64))[0])
        table = None if self.table is None else step(self.table)
        return replace(self, steps=(*self.steps, step), blank=blank, table=table, **changes)

    def filled(self, value: Any) -> Self:
        """With ``value`` wherever it was still missing."""
        table = None if self.table is None else np.where(np.isnan(self.table), value, self.table)
        return replace(self, blank=value if pd.isna(self.blank) else self.blank, table=table)

    def complete(self) -> Self:
        """For an estimator that takes no NaN."""
        refused = {"missing": pd.isna(self.blank), "other": self.table is not None and np.isnan(self.table[-1])}
        return replace(self, refuses=self.refuses | {what for what, is_nan in refused.items() if is_nan})

    def looked_up(self, categories: Sequence[Any], values: Any = None, other: float | None = None) -> Self:
        """As a category, which becomes its entry in ``values`` or else its place. One of them may be NaN."""
        require(
            not self.steps and self.table is None,
            f'column "{self.name}" is changed before it is read as categories, which cannot be compiled',
        )
        values = np.arange(len(categories)) if values is None else values
        known = {None if pd.isna(each) else category_text(each): float(values[k]) for k, each in enumerate(categories)}
        blank = known.get(None if pd.isna(self.blank) else category_text(self.blank), other)
        known.pop(None, None)
        present = tuple(each for each in categories if not pd.isna(each))
        require(len(known) == len(present), f'column "{self.name}" has two categories that are written alike')
        refused = {what for what, value in {"missing": blank, "other": other}.items() if value is None}
        return replace(
            self,
            dtype=np.dtype(np.float64),
            blank=np.nan if blank is None else blank,
            categories=present,
            table=np.array([*known.values(), np.nan if other is None else other]),
            refuses=self.refuses | refused,
        )

    def category_column(self, code: Callable[[Floats], Any]) -> CategoryColumn:
        """The word for a feature that has a table, given how its values are coded."""
        assert self.table is not None and self.categories is not None
        *known, other, missing = code(np.append(self.table, self.blank)).tolist()
        other, missing = (None if k in self.refuses else int(v) for k, v in (("other", other), ("missing", missing)))
        texts = tuple(map(category_text, self.categories))
        return CategoryColumn(self.name, texts, other, missing, np.array(known).astype(np.int64))


def rounded_to(kind: Any) -> Step:
    """The step of storing a value in a float type. What would overflow stays finite."""
    top = np.finfo(kind).max
    return lambda values: np.clip(values, -top, top).astype(kind).astype(np.float64)


def last_at_most(rising: Step, targets: Floats) -> Floats:
    """For each target, the greatest finite float that ``rising`` takes to no more than it, or −inf if there is none."""

    def float_at(place: NDArray[np.int64]) -> Floats:
        return np.copysign(np.abs(place).view(np.float64), place)

    # Floats are in the order of their bit patterns, so bisection finds the very one.
    infinity = np.array(np.inf).view(np.int64)
    below, above = np.full(len(targets), -infinity), np.full(len(targets), infinity)
    for _ in range(64):
        middle = (below >> 1) + (above >> 1) + (below & above & 1)
        with np.errstate(all="ignore"):
            fits = rising(np.clip(float_at(middle), -LARGEST, LARGEST)) <= targets
        below, above = np.where(fits, middle, below), np.where(fits, above, middle)
    return float_at(below)
