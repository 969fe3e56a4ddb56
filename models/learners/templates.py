"""Nearest template: a part is of the class of the stored example that it differs from least."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ..classify.sums import blocks
from ..errors import require
from .box_vote import Floats
from .unknown import labels_or_unknown


class NearestTemplateClassifier(ClassifierMixin, BaseEstimator):
    """The distance is the sum of squared differences, so put a scaler ahead of it where the units differ.

    ``per_class`` limits the examples stored for each class to those nearest the centres of that many clusters.
    A row further than ``max_distance`` from every template is unknown, which lets it learn from good parts alone.
    """

    def __init__(self, per_class: int | None = None, max_distance: float | None = None) -> None:
        self.per_class = per_class
        self.max_distance = max_distance

    def fit(self, X: Any, y: Any) -> Self:
        require(self.per_class is None or self.per_class >= 1, f"per_class must be 1 or more, not {self.per_class}")
        require((self.max_distance or 0) >= 0, f"max_distance must be 0 or more, not {self.max_distance}")
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, classes = np.unique(y, return_inverse=True)
        stored = [self._typical(X[classes == own]) for own in range(len(self.classes_))]
        self.templates_ = np.concatenate(stored)
        self.template_classes_ = np.repeat(np.arange(len(stored)), [len(each) for each in stored])
        return self

    def class_distances(self, X: Any) -> Floats:
        """(rows, classes): the distance to each class's nearest template."""
        check_is_fitted(self)
        rows = np.asarray(validate_data(self, X, reset=False, dtype=np.float64))
        starts = np.searchsorted(self.template_classes_, np.arange(len(self.classes_)))
        distances = (
            cdist(rows[part], self.templates_, "sqeuclidean") for part in blocks(len(rows), len(self.templates_))
        )
        return np.concatenate([np.minimum.reduceat(block, starts, axis=1) for block in distances])

    def decision_function(self, X: Any) -> Floats:
        """Minus the distance to each class; with two classes, the second's less the first's."""
        closeness = -self.class_distances(X)
        return closeness[:, 1] - closeness[:, 0] if len(self.classes_) == 2 else closeness

    def predict(self, X: Any) -> NDArray[Any]:
        """The nearest class. Beyond ``max_distance`` it is "unknown", or -1 where the classes are numbers."""
        distances = self.class_distances(X)
        far = distances.min(axis=1) > (np.inf if self.max_distance is None else self.max_distance)
        return labels_or_unknown(self.classes_, distances.argmin(axis=1), far)

    def _typical(self, rows: Floats) -> Floats:
        distinct, counts = np.unique(rows, axis=0, return_counts=True)
        if self.per_class is None or len(distinct) <= self.per_class:
            return distinct
        from sklearn.cluster import KMeans

        clusters = KMeans(self.per_class, random_state=0).fit(distinct, sample_weight=counts)
        return distinct[np.unique(clusters.transform(distinct).argmin(axis=0))]
