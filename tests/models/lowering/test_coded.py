import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.ensemble import (
    AdaBoostClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.preprocessing import minmax_scale
from sklearn.tree import DecisionTreeClassifier

from flawgate.models import HyperrectangleClassifier, Inspector, NearestTemplateClassifier, Rules3Classifier
from flawgate.models.classify.row import FixedColumn, Row, unnamed
from flawgate.models.lowering.coded import lower

X, Y = load_wine(return_X_y=True)
CODES = np.rint(minmax_scale(X[:, :6]) * 63).astype(int)
ROW = Row(unnamed(6), tuple(FixedColumn(name, 0, 63) for name in unnamed(6)))
PROBES = np.vstack([CODES, np.random.default_rng(0).integers(0, 64, (2000, 6))])


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "estimator",
    [
        HyperrectangleClassifier(),
        HyperrectangleClassifier(form="paper"),
        Rules3Classifier(),
        Rules3Classifier(otherwise="majority"),
        Rules3Classifier(otherwise="unknown"),
        NearestTemplateClassifier(),
        NearestTemplateClassifier(per_class=3, max_distance=900),
        DecisionTreeClassifier(max_depth=3, random_state=0),
        RandomForestClassifier(10, random_state=0),
        AdaBoostClassifier(n_estimators=20, random_state=0),
        GradientBoostingClassifier(n_estimators=10, random_state=0),
        HistGradientBoostingClassifier(max_iter=10),
    ],
    ids=repr,
)
def test_a_model_fitted_on_words_keeps_its_decisions(estimator, classes):
    estimator.fit(CODES, Y % classes)
    lowered = lower(estimator, ROW, bits=20)
    labels = Inspector(lowered.decision, lowered.labels).predict(PROBES)
    assert [-1 if label == "reject" else label for label in labels] == estimator.predict(PROBES).tolist()


def test_leaves_are_unsigned_and_scores_within_the_bound():
    estimator = GradientBoostingClassifier(n_estimators=20, random_state=0).fit(CODES, Y == 1)
    lowered = lower(estimator, ROW, bits=6)
    assert lowered.machine.weights.min() == 0 and 32 <= lowered.machine.weights.max() < 64
    errors = np.abs(lowered.machine.evaluate(PROBES)[:, 0] * lowered.unit - estimator.decision_function(PROBES))
    assert lowered.bound / 4 < errors.max() <= lowered.bound
