"""LightGBM's trees, read from its text format, which alone holds every digit."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from ..errors import require
from .boxes import Forest, Tree
from .feature import Feature, Floats
from .form import Rule
from .native import NativeBooster
from .trees import bits_set

OBJECTIVES = ("binary", "cross_entropy", "multiclass", "multiclassova")
CATEGORICAL, DEFAULT_LEFT, MISSING, ZERO_IS_MISSING, NAN_IS_MISSING = 1, 2, 12, 4, 8
"""The bits of a node's ``decision_type``."""
TINY = float(np.float32(1e-35))
"""LightGBM reads any value up to this size as 0."""


def classifier(estimator: Any) -> Forest:
    return _forest(estimator.booster_, estimator.classes_)


def native(booster: Any) -> NativeBooster:
    return NativeBooster(_forest(booster), booster.num_feature(), booster.feature_name())


def _forest(booster: Any, classes: Any = None) -> Forest:
    text = booster.model_to_string().partition("\nend of trees")[0]
    head, *blocks = (dict(line.partition("=")[::2] for line in block.splitlines()) for block in text.split("\nTree="))
    objective, *options = head.get("objective", "custom").split()
    require(objective in OBJECTIVES, f"LightGBM's objective {objective} cannot be compiled: use binary or multiclass")
    count = int(head["num_tree_per_iteration"])
    share = count / len(blocks) if "average_output" in head else 1.0
    combine = share * (np.array([[-1.0], [1.0]]) if count == 2 else np.eye(count))
    trees = [_tree(block, combine[place % count]) for place, block in enumerate(blocks)]
    slope = float(dict(option.split(":") for option in options).get("sigmoid", 1))

    def sums(rows: Any) -> Floats:
        raw = booster.predict(rows, raw_score=True)
        return raw @ combine[:, 0] if count == 2 else raw * share

    def encode(features: list[Feature]) -> list[Feature]:
        features, stored = list(features), booster.pandas_categorical or []
        # A numeric feature's entry is its range in brackets, and a categorical one's its codes.
        codes = {k: info.split(":") for k, info in enumerate(head["feature_infos"].split()) if info[0] not in "[n"}
        typed = [k for k, each in enumerate(features) if isinstance(each.sample.dtype, pd.CategoricalDtype)]
        typed = (typed or list(codes)) if stored else []
        require(
            len(typed) == len(stored), f"LightGBM was fitted with {len(stored)} columns of the pandas type category"
        )
        for k, categories in zip(typed, stored, strict=True):
            features[k] = replace(features[k].looked_up(categories, other=np.nan), typed=True)
        for k in codes:
            if features[k].table is None:
                known = [*map(int, codes[k]), np.nan]
                features[k] = features[k].looked_up(known, known)
        return [each.then(lambda values: np.where(np.abs(values) <= TINY, 0, values)) for each in features]

    return Forest(
        trees=trees,
        bias=np.zeros(combine.shape[1]),
        rule=Rule.of(range(max(2, count)) if classes is None else classes),
        sums=sums,
        probability=None if objective == "multiclassova" else lambda sums: expit(slope * sums),
        precision=np.float64,
        encode=encode,
    )


def _tree(block: dict[str, str], output: Floats) -> Tree:
    """Its splits come first and its leaves after them; a child below 0 is a leaf."""

    def numbers(name: str, kind: type = np.int64) -> Any:
        return np.array(block.get(name, "").split(), kind)

    require(block.get("is_linear", "0") == "0", "LightGBM's linear_tree cannot be compiled")
    kinds, threshold, leaves = numbers("decision_type"), numbers("threshold", float), numbers("leaf_value", float)
    require(not (kinds & MISSING == ZERO_IS_MISSING).any(), "LightGBM's zero_as_missing cannot be compiled: use NaN")
    missing_left = np.where(kinds & MISSING == NAN_IS_MISSING, kinds & DEFAULT_LEFT > 0, threshold >= 0)
    ends, words, subsets = numbers("cat_boundaries"), numbers("cat_threshold"), {}
    for node in np.flatnonzero(kinds & CATEGORICAL).tolist():
        place = int(threshold[node])
        subsets[node], missing_left[node] = (bits_set(words[ends[place] : ends[place + 1]]), True), False
    left, right = (
        np.where(child < 0, len(kinds) + ~child, child) for child in map(numbers, ("left_child", "right_child"))
    )
    left, right, feature, threshold, missing_left = (
        np.append(each, np.full(len(leaves), -1).astype(each.dtype))
        for each in (left, right, numbers("split_feature"), threshold, missing_left)
    )
    return Tree(left, right, feature, threshold, missing_left, np.outer(np.append(kinds * 0, leaves), output), subsets)
