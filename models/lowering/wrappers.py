"""Taking an estimator out of its searches, thresholds and pipelines."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.model_selection._search import BaseSearchCV
from sklearn.utils.validation import check_is_fitted

from ..errors import FlawgateError, require
from .feature import Feature, last_at_most
from .form import Form
from .readers import read
from .steps import through

THRESHOLDS = ("FixedThresholdClassifier", "TunedThresholdClassifierCV")


@dataclass(frozen=True)
class Unwrapped:
    steps: list[Any]
    """The transformers that rows go through first."""
    core: Any
    form: Form

    @property
    def first(self) -> Any:
        """What is given the user's rows, and so knows their columns."""
        return self.steps[0] if self.steps else self.core

    def features(self, columns: list[Feature]) -> list[Feature]:
        """What the form reads, given the user's columns."""
        for step in self.steps:
            columns = through(step, columns)
        return self.form.encode(columns)

    def sums(self, rows: Any) -> np.ndarray:
        for step in self.steps:
            rows = step.transform(rows)
        return np.asarray(self.form.sums(rows), np.float64).reshape(rows.shape[0], -1)


def unwrap(estimator: Any) -> Unwrapped:
    steps, threshold = [], None
    while True:
        name = type(estimator).__name__
        if name == "Pipeline":
            *ahead, estimator = (step for _, step in estimator.steps)
            steps += [step for step in ahead if step is not None and not isinstance(step, str)]
            continue
        if hasattr(estimator, "fit") and name != "FixedThresholdClassifier":  # which may wrap a fitted one
            try:
                check_is_fitted(estimator)
            except NotFittedError:
                raise FlawgateError(f"the {name} is not fitted") from None
        if isinstance(estimator, BaseSearchCV):
            require(estimator.refit, f"the {name} has refit=False, so it holds no model")  # type: ignore
            estimator = estimator.best_estimator_
        elif name in ("RFE", "RFECV"):
            steps, estimator = [*steps, estimator], estimator.estimator_
        elif name in THRESHOLDS or name == "FrozenEstimator":
            threshold = threshold or (estimator if name in THRESHOLDS else None)
            estimator = vars(estimator).get("estimator_", estimator.estimator)
        else:
            form = read(estimator)
            return Unwrapped(steps, estimator, _under(threshold, form, estimator) if threshold else form)


def _under(wrapper: Any, form: Form, core: Any) -> Form:
    """The wrapper answers its positive class when that class's response is at or above the threshold."""
    require(
        form.rule.name == "threshold", f"{type(wrapper).__name__} around this {type(core).__name__} cannot be compiled"
    )
    tuned = hasattr(wrapper, "best_threshold_")
    positive = wrapper._curve_scorer._get_pos_label() if tuned else wrapper.pos_label
    second = positive is None or positive == form.rule.labels[1]
    by_probability = wrapper.response_method != "decision_function" and hasattr(core, "predict_proba")
    level = wrapper.best_threshold_ if tuned else wrapper.threshold
    level = 0.5 * by_probability if isinstance(level, str) else float(level)
    probability = form.probability
    if not by_probability:
        cut = level if second else -level
    elif probability is None:
        raise FlawgateError(f"a threshold on this {type(core).__name__}'s probability cannot be compiled")
    else:

        def is_second(sums: Any) -> Any:
            chance = np.asarray(probability(np.clip(sums, -1e30, 1e30)))
            return chance >= level if second else 1 - chance < level

        last_first = last_at_most(is_second, np.zeros(1))[0]
        cut = float(np.clip(np.nextafter(last_first, np.inf) if second else last_first, -1e30, 1e30))
    return replace(form, rule=replace(form.rule, threshold=cut, inclusive=second))
