"""Following each column through a Pipeline's preprocessing."""

import warnings
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_array

from ..errors import FlawgateError, require
from .feature import Feature, Floats, rounded_to

Features = list[Feature]


def through(step: Any, features: Features) -> Features:
    """The outputs of a fitted transformer that is given ``features``."""
    if step is None or isinstance(step, str):
        return [] if step == "drop" else features
    if isinstance(step, SelectorMixin):
        return [features[place] for place in step.get_support(indices=True)]
    name = type(step).__name__
    if name not in STEPS:
        known = ", ".join(STEPS)
        raise FlawgateError(f"the step {name} cannot be compiled. These can: {known}, and feature selectors")
    return STEPS[name](step, features)


def _pipeline(pipeline: Any, features: Features) -> Features:
    for _, step in pipeline.steps:
        features = through(step, features)
    return features


def _side_by_side(weights: dict[str, float] | None, parts: list[tuple[str, Any, Features]]) -> Features:
    require(not weights, "transformer_weights cannot be compiled: leave them out")
    return [each for _, step, inputs in parts if inputs for each in through(step, inputs)]


def _column_transformer(step: Any, features: Features) -> Features:
    places = step._transformer_to_input_indices
    parts = [(name, part, [features[place] for place in places[name]]) for name, part, _ in step.transformers_]
    return [replace(each, sparse=step.sparse_output_) for each in _side_by_side(step.transformer_weights, parts)]


def _feature_union(step: Any, features: Features) -> Features:
    outputs = _side_by_side(step.transformer_weights, [(name, part, features) for name, part in step.transformer_list])
    sparse = any(each.sparse for each in outputs)
    return [replace(each, sparse=sparse) for each in outputs]


def _function(step: Any, features: Features) -> Features:
    checks_only = isinstance(step.func, partial) and step.func.func is check_array
    require(step.func is None or checks_only, "a FunctionTransformer holds code, and cannot be compiled")
    return features


def working_type(features: Features) -> np.dtype[Any]:
    """The float type that scikit-learn computes these in."""
    common = np.result_type(*{each.dtype for each in features})
    return common if common.kind == "f" else np.dtype(np.float64)


def _scaler(scaler: Any, features: Features) -> Features:
    kind = working_type(features)
    return [_scaled(_one_column(scaler, place), each, kind) for place, each in enumerate(features)]


def _one_column(scaler: Any, place: int) -> Any:
    single = copy(scaler)
    vars(single).update(
        {
            name: value[[place]]
            for name, value in vars(scaler).items()
            if np.ndim(value) == 1 and isinstance(value, np.ndarray)
        }
    )
    vars(single).pop("feature_names_in_", None)
    single.n_features_in_, single._sklearn_output_config = 1, {"transform": "default"}
    return single


def _scaled(scaler: Any, feature: Feature, kind: np.dtype[Any]) -> Feature:
    """The scaler itself does the arithmetic, so that a value on a threshold is rounded just as it would be."""

    def transform(scaler: Any, kind: Any, values: Floats) -> Floats:
        with config_context(assume_finite=True), np.errstate(all="ignore"):
            return rounded_to(kind)(scaler.transform(rounded_to(kind)(values).astype(kind)[:, None])[:, 0])

    unclipped = copy(scaler)
    unclipped.clip = False
    shift, far = transform(unclipped, np.float64, np.array([0, 2.0**400]))
    slope = (far - shift) / 2.0**400
    limits = np.array(feature.limits) * slope + shift
    if getattr(scaler, "clip", False):
        low, high = getattr(scaler, "feature_range", (-1, 1))
        limits = np.clip(limits, low, high)
    line = {"slope": feature.slope * slope, "intercept": feature.intercept * slope + shift, "limits": tuple(limits)}
    return feature.then(partial(transform, scaler, kind), dtype=kind, **line)


def _imputer(imputer: Any, features: Features) -> Features:
    require(
        pd.isna(imputer.missing_values),
        f"SimpleImputer(missing_values={imputer.missing_values!r}) cannot be compiled: mark missing values with NaN",
    )
    kind = np.result_type(*{each.dtype for each in features})
    kind = kind if imputer.strategy in ("most_frequent", "constant") else working_type(features)

    def filled(feature: Feature, value: Any) -> Feature:
        if kind.kind == "f":
            value = float(np.array(value).astype(getattr(imputer, "_fill_dtype", kind)).astype(kind))
        return replace(feature.filled(value), dtype=kind)

    def indicator(feature: Feature) -> Feature:
        marks = replace(feature, dtype=kind, blank=float(pd.isna(feature.blank)))
        if feature.table is not None:
            return replace(marks, table=np.isnan(feature.table).astype(float))
        return replace(marks, categories=(), table=np.zeros(1))

    kept = [pair for pair in zip(features, imputer.statistics_, strict=True) if not pd.isna(pair[1])]
    marked = imputer.indicator_.features_ if imputer.add_indicator else ()
    return [filled(*pair) for pair in kept] + [indicator(features[place]) for place in marked]


def _encoder(encoder: Any, features: Features) -> Features:
    """Asks the encoder what each category becomes, which takes in dropped and infrequent ones."""
    known = encoder.categories_
    asks_other = encoder.handle_unknown != "error"
    count = max(map(len, known))
    columns = [[*(each[k % len(each)] for k in range(count)), *[_stranger(each)] * asks_other] for each in known]
    asked = copy(encoder)
    vars(asked).pop("feature_names_in_", None)
    asked._sklearn_output_config = {"transform": "default"}
    with warnings.catch_warnings(action="ignore"):
        questions = {
            k: pd.Series(column, dtype=float if known[k].dtype.kind in "biuf" else object)
            for k, column in enumerate(columns)
        }
        answers = asked.transform(pd.DataFrame(questions))
    sparse = hasattr(answers, "toarray")
    answers = answers.toarray() if sparse else answers
    sources = np.repeat(np.arange(len(known)), getattr(encoder, "_n_features_outs", 1))
    return [
        replace(
            features[k].looked_up(known[k], values, values[-1] if asks_other else None),
            dtype=answers.dtype,
            sparse=sparse,
        )
        for k, values in zip(sources, answers.T, strict=True)
    ]


def _stranger(categories: Any) -> Any:
    """A value of their kind that is none of them."""
    present = categories[~pd.isna(categories)]
    if len(present) and isinstance(present[0], str):
        return max(present, key=len) + "?"
    return 2 * float(np.abs(present.astype(float)).max(initial=0)) + 1


STEPS: dict[str, Callable[[Any, Features], Features]] = {
    **dict.fromkeys(["StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler"], _scaler),
    "SimpleImputer": _imputer,
    "OneHotEncoder": _encoder,
    "OrdinalEncoder": _encoder,
    "ColumnTransformer": _column_transformer,
    "FeatureUnion": _feature_union,
    "Pipeline": _pipeline,
    "FunctionTransformer": _function,
    "FrozenEstimator": lambda frozen, features: through(frozen.estimator, features),
}
