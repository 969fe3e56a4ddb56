"""What hyperrectangles and rules share: boxes that vote."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ..classify.sums import blocks
from .unknown import labels_or_unknown

Floats = NDArray[np.float64]


class BoxVote(ClassifierMixin, BaseEstimator):
    """Box b holds the rows with ``lows_[b] < row <= highs_[b]``, and gives each class its ``votes_[b]``."""

    classes_: NDArray[Any]
    lows_: Floats
    highs_: Floats
    votes_: NDArray[np.int64]
    bias_: NDArray[np.int64]
    """The votes that each class starts with."""
    nearest_: bool
    """Whether the boxes that miss the fewest bounds vote when none holds the row."""

    @property
    def abstains(self) -> bool:
        """Whether a row can get no vote at all, and so be unknown."""
        return not self.nearest_ and not self.bias_.any()

    def class_votes(self, X: Any) -> NDArray[np.int64]:
        """(rows, classes): the votes for each class."""
        check_is_fitted(self)
        rows = self._numbers(X)
        closed = np.isfinite(self.lows_) | np.isfinite(self.highs_)
        sides = [(np.flatnonzero(boxes), feature) for feature, boxes in enumerate(closed.T)]
        sides = [(boxes, k, self.lows_[boxes, k, None], self.highs_[boxes, k, None]) for boxes, k in sides]
        weights = self.votes_.astype(float)
        votes = np.empty((len(rows), len(self.classes_)), np.int64)
        for block in blocks(len(rows), 1 + len(self.lows_) // 4):
            values = np.ascontiguousarray(rows[block].T)
            missed = np.zeros((len(self.lows_), values.shape[1]), np.uint16)
            for boxes, feature, lows, highs in sides:
                missed[boxes] += (values[feature] <= lows) | (values[feature] > highs)
            votes[block] = (missed == (missed.min(axis=0) if self.nearest_ else 0)).T @ weights
        return votes + self.bias_

    def decision_function(self, X: Any) -> Floats:
        """The votes for each class; with two classes, the second's less the first's."""
        votes = self.class_votes(X).astype(float)
        return votes[:, 1] - votes[:, 0] if len(self.classes_) == 2 else votes

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with most votes. A row with none is "unknown", or -1 where the classes are numbers."""
        votes = self.class_votes(X)
        return labels_or_unknown(self.classes_, votes.argmax(axis=1), votes.max(axis=1) == 0)

    def _numbers(self, X: Any) -> Floats:
        return np.asarray(validate_data(self, X, reset=False, dtype=np.float64))


def halfway(lower: Any, upper: Any) -> Any:
    """A cut with ``lower <= cut < upper``, even between neighbouring floats."""
    middle = lower / 2 + upper / 2
    return np.where(middle < upper, middle, lower)


def distinct_rows(rows: NDArray[Any], classes: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """The place of each row that is the first of its kind, and how many of its kind each class has."""
    _, first, kinds = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    counts = np.zeros((len(first), classes.max() + 1), np.int64)
    np.add.at(counts, (kinds.ravel(), classes), 1)
    return np.sort(first), counts[np.argsort(first)]
