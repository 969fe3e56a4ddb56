"""XGBoost's and LightGBM's own boosters, which have no classes and no scikit-learn interface."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .form import Form


@dataclass(frozen=True)
class NativeBooster:
    """A booster as a classifier of 0, 1, 2 …"""

    form: Form
    n_features_in_: int
    feature_names_in_: list[str] | None

    def predict(self, rows: Any) -> NDArray[np.intp]:
        sums = self.form.sums(rows)
        return (sums > 0).astype(np.intp) if sums.ndim == 1 else sums.argmax(axis=1)


def as_classifier(estimator: Any) -> Any:
    library = type(estimator).__module__.partition(".")[0]
    if type(estimator).__name__ != "Booster" or library not in ("xgboost", "lightgbm"):
        return estimator
    return import_module(f".{library}", __package__).native(estimator)
