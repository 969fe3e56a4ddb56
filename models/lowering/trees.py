"""scikit-learn's trees and ensembles of them."""

from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.dummy import DummyClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import get_tags

from ..errors import require
from .boxes import Forest, Tree
from .feature import Floats
from .form import Rule
from .steps import through


def decision_tree(estimator: Any) -> Forest:
    return _averaged(estimator, [estimator])


def forest(estimator: Any) -> Forest:
    return _averaged(estimator, estimator.estimators_)


def _averaged(estimator: Any, members: list[Any]) -> Forest:
    """The score is the mean of the trees' probabilities: of the second class, if there are two."""
    require(estimator.n_outputs_ == 1, f"{type(estimator).__name__} has several outputs: fit one for each")
    scored = slice(1 if len(estimator.classes_) == 2 else 0, None)

    def shares(member: Any) -> Floats:
        values = member.tree_.value[:, 0]
        if scored.start and len(members) == 1:  # the greater share wins, even where rounding left it at a half
            second = values[:, 1:]
            return np.where(second > values[:, :1], np.maximum(second, 0.5 + 5e-13), np.minimum(second, 0.5))
        return values[:, scored] / len(members)

    return Forest(
        trees=[_tree(member, shares(member)) for member in members],
        bias=np.zeros(len(estimator.classes_))[scored],
        rule=Rule.of(estimator.classes_, 0.5),
        sums=lambda rows: estimator.predict_proba(rows)[:, scored],
        probability=np.asarray,
        takes_missing=get_tags(estimator).input_tags.allow_nan,
        grain=1 / len(members),
    )


def adaboost(estimator: Any) -> Forest:
    classes, members = estimator.classes_, estimator.estimators_
    kind = type(members[0]).__name__
    require(isinstance(members[0], DecisionTreeClassifier), f"AdaBoost on {kind} cannot be compiled: use trees")
    votes = np.array([[-2.0], [2.0]]) if len(classes) == 2 else (np.eye(len(classes)) * len(classes) - 1)
    votes /= max(1, len(classes) - 1) * estimator.estimator_weights_.sum()
    return Forest(
        trees=[
            _tree(member, weight * votes[member.tree_.value[:, 0].argmax(axis=1)])
            for member, weight in zip(members, estimator.estimator_weights_, strict=False)
        ],
        bias=np.zeros(votes.shape[1]),
        rule=Rule.of(classes),
        sums=estimator.decision_function,
        probability=expit,
        takes_missing=False,
    )


def gradient_boosting(estimator: Any) -> Forest:
    start = estimator.init_
    constant = isinstance(start, str) or (isinstance(start, DummyClassifier) and start.strategy != "stratified")
    require(constant, f"GradientBoostingClassifier with init={type(start).__name__} cannot be compiled: leave it out")
    outputs = np.eye(estimator.estimators_.shape[1]) * estimator.learning_rate
    return Forest(
        trees=[
            _tree(member, member.tree_.value[:, 0] * output)
            for stage in estimator.estimators_
            for member, output in zip(stage, outputs, strict=True)
        ],
        bias=estimator._raw_predict_init(np.zeros((1, estimator.n_features_in_), np.float32))[0],
        rule=Rule.of(estimator.classes_, inclusive=True),
        sums=estimator.decision_function,
        probability=lambda sums: expit(sums * (2 if estimator.loss == "exponential" else 1)),
        takes_missing=False,
    )


def histogram_boosting(estimator: Any) -> Forest:
    def tree(predictor: Any, output: Floats) -> Tree:
        nodes = predictor.nodes
        subsets = {}
        for node in np.flatnonzero(nodes["is_categorical"] & ~nodes["is_leaf"].astype(bool)):
            subsets[int(node)] = bits_set(predictor.raw_left_cat_bitsets[nodes["bitset_idx"][node]]), True
        left, right, feature = (nodes[name].astype(np.int64) for name in ("left", "right", "feature_idx"))
        left[nodes["is_leaf"] == 1] = -1
        missing_left = nodes["missing_go_to_left"] == 1
        return Tree(
            left, right, feature, nodes["num_threshold"], missing_left, nodes["value"][:, None] * output, subsets
        )

    outputs = np.eye(estimator.n_trees_per_iteration_)
    return Forest(
        trees=[tree(*pair) for stage in estimator._predictors for pair in zip(stage, outputs, strict=True)],
        bias=estimator._baseline_prediction.ravel(),
        rule=Rule.of(estimator.classes_),
        sums=estimator.decision_function,
        probability=expit,
        precision=np.float64,
        encode=lambda features: through(estimator._preprocessor, features),
    )


def bits_set(bit_set: Any) -> frozenset[int]:
    """The places of the bits that are set in an array of 32-bit words."""
    return frozenset(np.flatnonzero(np.unpackbits(bit_set.astype("<u4").view(np.uint8), bitorder="little")).tolist())


def _tree(member: Any, values: Floats) -> Tree:
    tree = member.tree_
    missing_left = tree.missing_go_to_left == 1
    return Tree(tree.children_left, tree.children_right, tree.feature, tree.threshold, missing_left, values)
