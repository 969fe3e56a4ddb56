"""Which function reads each type of estimator."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from ..errors import FlawgateError
from .form import Form
from .native import NativeBooster

READERS = {
    "HyperrectangleClassifier": "box_vote.box_vote",
    "Rules3Classifier": "box_vote.box_vote",
    "NearestTemplateClassifier": "templates.nearest_template",
    "DecisionTreeClassifier": "trees.decision_tree",
    "ExtraTreeClassifier": "trees.decision_tree",
    "RandomForestClassifier": "trees.forest",
    "ExtraTreesClassifier": "trees.forest",
    "AdaBoostClassifier": "trees.adaboost",
    "GradientBoostingClassifier": "trees.gradient_boosting",
    "HistGradientBoostingClassifier": "trees.histogram_boosting",
    "XGBClassifier": "xgboost.classifier",
    "XGBRFClassifier": "xgboost.classifier",
    "LGBMClassifier": "lightgbm.classifier",
    **dict.fromkeys(["SVC", "NuSVC", "OneClassSVM"], "svm.support_vectors"),
    **dict.fromkeys(
        [
            *("LinearSVC", "LogisticRegression", "LogisticRegressionCV", "RidgeClassifier", "RidgeClassifierCV"),
            *("SGDClassifier", "Perceptron", "PassiveAggressiveClassifier", "LinearDiscriminantAnalysis"),
            "SGDOneClassSVM",
        ],
        "linear.linear_model",
    ),
}
"""By name, so that a library is imported only by those who use it. A subclass may decide otherwise, and is not read."""


def read(estimator: Any) -> Form:
    if isinstance(estimator, NativeBooster):
        return estimator.form
    name = type(estimator).__name__
    if name not in READERS:
        raise FlawgateError(f"{name} cannot be compiled. These can: {', '.join(READERS)}")
    module, function = READERS[name].split(".")
    reader: Callable[[Any], Form] = getattr(import_module(f".{module}", __package__), function)
    return reader(estimator)
