"""RULES-3: the shortest if-then rules that fit the examples."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, validate_data

from ..classify.row import category_text
from ..errors import require
from ..progress import task
from .box_vote import BoxVote, Floats, distinct_rows, halfway
from .conjunction import best_conjunction

OTHERWISE = ("nearest", "majority", "unknown")


class Rules3Classifier(BoxVote):
    """Takes an example that no rule covers, and makes a rule of the fewest of its values that only its class has.

    Of such rules it keeps the one that covers most of the remaining examples. Examples that are equal but differ in
    class all take their majority's. A rule has a vote for each example that it covers.

    A numeric attribute is cut into ``ranges`` ranges that hold about as many examples each. Attributes that hold text
    are nominal, as are those whose places or names are in ``nominal``. A rule has at least ``min_conditions``
    conditions. When none fires, ``otherwise`` decides: the rules that miss the fewest conditions (``"nearest"``),
    the commonest class (``"majority"``), or none (``"unknown"``).
    """

    def __init__(
        self, ranges: int = 5, min_conditions: int = 1, nominal: Sequence[int | str] = (), otherwise: str = "nearest"
    ) -> None:
        self.ranges = ranges
        self.min_conditions = min_conditions
        self.nominal = nominal
        self.otherwise = otherwise

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        require(self.otherwise in OTHERWISE, f"otherwise must be one of {OTHERWISE}, not {self.otherwise!r}")
        require(self.ranges >= 2 and self.min_conditions >= 1, "ranges must be 2 or more, and min_conditions 1 or more")
        table, y = validate_data(self, _keeping_types(X), y, dtype=None)
        check_classification_targets(y)
        self.classes_, classes = np.unique(y, return_inverse=True)
        self.categories_ = {place: _categories(table[:, place]) for place in self._nominal_places(table)}
        """For each nominal attribute's place, its values. Rules hold a value as its place in that list."""
        rows = self._coded(table)
        self.edges_ = [self._edges(place, column) for place, column in enumerate(rows.T)]
        """The ends of each attribute's ranges."""
        values = np.stack([np.searchsorted(*pair) - 1 for pair in zip(self.edges_, rows.T, strict=True)], axis=1)
        rules = self._induce(values, classes)
        self.lows_, self.highs_ = (np.full((len(rules), rows.shape[1]), end) for end in (-np.inf, np.inf))
        self.votes_ = np.zeros((len(rules), len(self.classes_)), np.int64)
        for rule, (example, attributes, own, covered) in enumerate(rules):
            self.votes_[rule, own] = covered
            for place in attributes:
                self.lows_[rule, place], self.highs_[rule, place] = self.edges_[place][example[place] :][:2]
        self.nearest_ = self.otherwise == "nearest"
        self.bias_ = np.zeros(len(self.classes_), np.int64)
        if self.otherwise == "majority":  # half a vote, which any rule outweighs
            self.votes_ *= 2
            self.bias_[np.bincount(classes).argmax()] = 1
        return self

    def _induce(self, values: NDArray[np.intp], classes: NDArray[np.intp]) -> list[tuple[Any, list[int], int, int]]:
        """Each rule as an example, the attributes that it keeps of it, its class and the examples that it covers."""
        first, counts = distinct_rows(values, classes)
        examples = values[first]
        majority, uncovered = counts.argmax(axis=1), np.ones(len(examples), bool)
        columns, rules = np.ascontiguousarray(examples.T), []
        with task("Finding rules", len(examples)) as advance:
            for seed in range(len(examples)):
                if uncovered[seed]:
                    shared, ours = columns == columns[:, seed, None], majority == majority[seed]
                    attributes = best_conjunction(shared[:, ~ours], shared[:, ours & uncovered], self.min_conditions)
                    covered = shared[attributes].all(axis=0)
                    rules.append((examples[seed], attributes, majority[seed], counts[covered, majority[seed]].sum()))
                    uncovered &= ~covered
                advance(1)
        return rules

    def _nominal_places(self, table: NDArray[Any]) -> list[int]:
        names: list[str] = list(getattr(self, "feature_names_in_", ()))
        for each in self.nominal:
            require(each in names or each in range(table.shape[1]), f"nominal names {each!r}, which is no attribute")
        named = {names.index(each) if isinstance(each, str) else int(each) for each in self.nominal}
        numbers = ("integer", "floating", "mixed-integer-float", "boolean", "decimal")
        return [k for k, column in enumerate(table.T) if k in named or pd.api.types.infer_dtype(column) not in numbers]

    def _edges(self, place: int, column: Floats) -> Floats:
        if place in self.categories_:
            return np.arange(-0.5, len(self.categories_[place]), dtype=np.float64)
        distinct, counts = np.unique(column, return_counts=True)
        gaps = np.arange(len(distinct) - 1)
        if len(distinct) > self.ranges:
            below = np.cumsum(counts[:-1]) / len(column)
            gaps = np.unique([np.abs(below - k / self.ranges).argmin() for k in range(1, self.ranges)])
        return np.concatenate([[-np.inf], halfway(distinct[gaps], distinct[gaps + 1]), [np.inf]])

    def _numbers(self, X: Any) -> Floats:
        return self._coded(np.asarray(validate_data(self, _keeping_types(X), reset=False, dtype=None)))

    def _coded(self, table: NDArray[Any]) -> Floats:
        """A nominal value becomes its place, or −1 if it was never seen."""
        columns = list(table.T)
        for place, categories in self.categories_.items():
            columns[place] = pd.Index(categories).get_indexer([category_text(value) for value in columns[place]])
        return check_array(np.stack([np.asarray(column, np.float64) for column in columns], axis=1))


def _categories(column: NDArray[Any]) -> list[str]:
    return sorted({category_text(value) for value in column})


def _keeping_types(X: Any) -> Any:
    """NumPy would turn the numbers of a list that also holds text into text, as would pandas' categories."""
    if isinstance(X, pd.DataFrame):
        return X if all(map(pd.api.types.is_numeric_dtype, X.dtypes)) else X.astype(object)
    return np.array(X, object) if isinstance(X, list) and np.asarray(X).dtype.kind == "U" else X
