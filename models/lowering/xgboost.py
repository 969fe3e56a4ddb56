"""XGBoost's trees, read from its JSON. A value goes left if it is below the split in float32."""

import json
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from ..errors import require
from .boxes import Forest, Tree
from .feature import Feature, Floats
from .form import Rule
from .native import NativeBooster

OBJECTIVES = ("binary:logistic", "multi:softprob", "multi:softmax")


def classifier(estimator: Any) -> Forest:
    cause = f"{type(estimator).__name__}(missing={estimator.missing!r}) cannot be compiled"
    require(pd.isna(estimator.missing), f"{cause}: mark missing values with NaN")
    return _forest(estimator.get_booster(), estimator.classes_)


def native(booster: Any) -> NativeBooster:
    return NativeBooster(_forest(booster), booster.num_features(), booster.feature_names)


def _forest(booster: Any, classes: Any = None) -> Forest:
    learner = json.loads(booster.save_raw("json"))["learner"]
    objective, kind = learner["objective"]["name"], learner["gradient_booster"]["name"]
    require(
        objective in OBJECTIVES, f"XGBoost's objective {objective} cannot be compiled: use {' or '.join(OBJECTIVES)}"
    )
    require(kind != "gblinear", "XGBoost's gblinear cannot be compiled: use trees, or scikit-learn's linear models")
    settings = learner["learner_model_param"]
    require(int(settings.get("num_target", 1)) == 1, "the XGBoost model has several outputs: fit one for each")
    model = learner["gradient_booster"].get("gbtree", learner["gradient_booster"])["model"]
    count = max(1, int(settings["num_class"]))
    # With early stopping, its classifier predicts with the rounds up to the best one.
    rounds = int(booster.attr("best_iteration") or booster.num_boosted_rounds() - 1) + 1
    kept = model["trees"][: model["iteration_indptr"][rounds]]
    drops = learner["gradient_booster"].get("weight_drop", model.get("weight_drop", [1.0] * len(kept)))
    combine = np.array([[-1.0], [1.0]]) if count == 2 else np.eye(count)
    trees = [
        _tree(tree, combine[output] * drop) for tree, output, drop in zip(kept, model["tree_info"], drops, strict=False)
    ]
    start = np.broadcast_to(_floats(np.atleast_1d(json.loads(settings["base_score"]))), count)
    bias = (logit(start) if count == 1 else start) @ combine
    # It adds in float32, and each addition rounds a sum that is no greater than this.
    sizes = np.abs(bias).max() + np.cumsum([np.abs(tree.values[tree.left < 0]).max(axis=0) for tree in trees], axis=0)
    noise = 2.0**-24 * (4 + float(sizes.sum(axis=0).max()) * bias.size / count)

    def sums(rows: Any) -> Floats:
        margins = booster.inplace_predict(
            rows, iteration_range=(0, rounds), predict_type="margin", validate_features=False
        )
        return margins.astype(np.float64) @ combine[:, 0] if count == 2 else margins.astype(np.float64)

    def encode(features: list[Feature]) -> list[Feature]:
        types, stored = booster.feature_types or ["float"] * len(features), model.get("cats", {}).get("enc")
        return [
            _categories(each, stored[k] if stored else {}) if types[k] == "c" else _without_zeros(each)
            for k, each in enumerate(features)
        ]

    return Forest(
        trees=trees,
        bias=bias,
        rule=Rule.of(range(max(2, count)) if classes is None else classes),
        sums=sums,
        noise=noise,
        probability=lambda sums: expit(sums.astype(np.float32)),
        encode=encode,
    )


def _tree(tree: dict[str, Any], output: Floats) -> Tree:
    require(int(tree["tree_param"]["size_leaf_vector"]) <= 1, "XGBoost's multi_output_tree cannot be compiled")
    left, right, feature = (np.array(tree[name]) for name in ("left_children", "right_children", "split_indices"))
    feature[feature >= int(tree["tree_param"]["num_feature"])] = 0  # a node that pruning left behind
    conditions = _floats(tree["split_conditions"])
    below = np.nextafter(conditions.astype(np.float32), np.float32(-np.inf)).astype(np.float64)
    spans = zip(tree["categories_nodes"], tree["categories_segments"], tree["categories_sizes"], strict=True)
    subsets = {node: (frozenset(tree["categories"][start : start + size]), False) for node, start, size in spans}
    return Tree(
        left, right, feature, below, np.array(tree["default_left"], bool), np.outer(conditions, output), subsets
    )


def _categories(feature: Feature, stored: dict[str, Any]) -> Feature:
    """Since 3.1 a model holds its categories. Before, their places in the column's type were all it knew."""
    if stored.get("offsets"):
        text, ends = np.array(stored["values"]).astype(np.uint8).tobytes(), stored["offsets"]
        known = [text[start:end].decode() for start, end in pairwise(ends)]
    else:
        typed = isinstance(feature.sample.dtype, pd.CategoricalDtype)
        require(typed or stored.get("values"), f'column "{feature.name}" must be of the pandas type category')
        known = stored.get("values") or list(feature.sample.cat.categories)
    return replace(feature.looked_up([*known, np.nan], [*range(len(known)), np.nan]), typed=True)


def _without_zeros(feature: Feature) -> Feature:
    """XGBoost takes what a sparse matrix leaves out as missing."""
    if not feature.sparse:
        return feature
    require(
        feature.table is not None,
        f'column "{feature.name}" reaches XGBoost in a sparse matrix, where 0 means missing. That cannot be compiled: '
        "fit it on dense rows (in a ColumnTransformer, with sparse_threshold=0)",
    )
    return feature.then(lambda values: np.where(values == 0, np.nan, values), sparse=False)


def _floats(values: Any) -> Floats:
    return np.array(values, np.float32).astype(np.float64)
