"""Linear models: the MAC array's dot product, behind a guard on the range of its words."""

from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..classify.kernels import Linear
from ..classify.row import Row
from ..errors import require
from ..stage import require_narrow
from .affine import HEADROOM, axis, range_guards, sample_window
from .feature import Feature, Floats
from .form import Lowered, Rule, Sum, Widths

TIGHT = 1.25 / (1 + 2 * HEADROOM)
"""The share of a window that leaves an eighth of the sample's range on each side."""


@dataclass(frozen=True, kw_only=True)
class LinearSum(Sum):
    """Its terms are the features."""

    def widths(self, features: list[Feature], names: tuple[str, ...]) -> Widths:
        used = np.flatnonzero(self.weights.any(axis=1)).tolist() or [0]
        features, exact = [features[place] for place in used], self.weights[used]
        pulls = np.abs(exact).max(axis=1) if exact.any() else np.ones(1)
        roomy = np.array([sample_window(each) if each.table is None else (0.0, 9.0) for each in features])
        terms, middles = pulls * np.diff(roomy).ravel(), roomy.mean(axis=1, keepdims=True)
        # Huge terms that cancel need nearly all of a sum's 62 bits, and then give up most of their headroom.
        tight = middles + (roomy - middles) * np.minimum(1, terms.max() / terms * TIGHT)[:, None]

        def build(word_bits: int, weight_bits: int) -> Lowered:
            windows = roomy if word_bits + weight_bits < 56 else tight
            widest = (pulls * np.diff(windows).ravel()).max()
            # Rounding any word costs about 2^−word_bits of the widest term's range, and any weight 2^−weight_bits.
            steps = np.minimum(widest / pulls / 2**word_bits, np.diff(windows).ravel() / 2**6)
            axes = [axis(*each) for each in zip(features, windows, steps, strict=True)]
            row = Row(names, tuple(each.column for each in axes))
            origin, step, error = np.array([(each.origin, each.step, each.error) for each in axes]).T
            first, last = np.array([each.trusted for each in axes], float).T
            middle, reach = (first + last) / 2, (last - first) / 2
            per_word = exact * step[:, None]
            scale = 2**weight_bits * reach.max() / widest
            weights = np.rint(per_word * scale)
            slips = weights / scale - per_word
            bias = np.rint((self.bias + origin @ exact - middle @ slips) * scale)
            require_narrow(np.abs(np.vstack([weights, bias])), "a weight")
            bound = float((error @ np.abs(exact) + reach @ np.abs(slips)).max() + 0.5 / scale + self.noise)
            machine = Linear(row, weights.astype(np.int64), bias.astype(np.int64))
            return Lowered(machine, self.rule, scale, lambda: bound, range_guards(row, axes))

        return Widths(build, {"word_bits": range(11, 46), "weight_bits": range(6, 46)})


def linear_model(estimator: Any) -> LinearSum:
    outliers = type(estimator).__name__ == "SGDOneClassSVM"
    several = getattr(getattr(estimator, "_label_binarizer", None), "y_type_", "").startswith("multilabel")
    require(not several, f"{type(estimator).__name__} has several outputs: fit one for each")
    weights = dense(estimator.coef_).T
    bias = np.zeros(weights.shape[1]) + (-estimator.offset_ if outliers else estimator.intercept_)

    def probability(sums: Floats) -> Floats:
        bare = copy(estimator)
        vars(bare).pop("feature_names_in_", None)
        bare.coef_, bare.intercept_, bare.n_features_in_ = np.ones((1, 1)), np.zeros(1), 1
        return bare.predict_proba(sums[:, None])[:, 1]

    return LinearSum(
        weights=weights,
        bias=bias,
        rule=Rule.of((-1, 1), inclusive=True) if outliers else Rule.of(estimator.classes_),
        sums=estimator.decision_function,
        probability=probability,
    )


def dense(matrix: Any) -> Floats:
    return np.atleast_2d(np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix, np.float64))
