from pathlib import Path

import numpy as np
import pytest
from fresh_inputs import assert_faithful, compiled, fresh
from hypothesis import given, settings
from hypothesis import strategies as st
from lightgbm import LGBMClassifier
from sklearn import ensemble, linear_model, svm, tree
from sklearn.base import clone
from sklearn.datasets import load_digits, load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler, scale
from xgboost import XGBClassifier, XGBRFClassifier

from flawgate.boards import choose_plan, find_board
from flawgate.models import (
    HyperrectangleClassifier,
    Inspector,
    NearestTemplateClassifier,
    Rules3Classifier,
    compile_estimator,
)
from flawgate.sim import verify

pytestmark = pytest.mark.filterwarnings("ignore")
X, Y = load_wine(return_X_y=True)
X = scale(X[:, :5]) + 1
ESTIMATORS = [
    svm.SVC(decision_function_shape="ovo"),
    svm.SVC(kernel="linear", decision_function_shape="ovo"),
    svm.NuSVC(nu=0.3, gamma=1, decision_function_shape="ovo"),
    svm.OneClassSVM(nu=0.2),
    svm.OneClassSVM(nu=0.2, kernel="linear"),
    svm.LinearSVC(),
    linear_model.LogisticRegression(),
    linear_model.LogisticRegressionCV(Cs=2, cv=2),
    linear_model.RidgeClassifier(),
    linear_model.RidgeClassifierCV(),
    linear_model.SGDClassifier(random_state=0),
    linear_model.SGDOneClassSVM(random_state=0),
    linear_model.Perceptron(penalty="l1", alpha=0.01),
    LinearDiscriminantAnalysis(),
    tree.DecisionTreeClassifier(max_depth=4, random_state=0),
    tree.ExtraTreeClassifier(random_state=0),
    ensemble.RandomForestClassifier(6, max_depth=3, random_state=0),
    ensemble.ExtraTreesClassifier(6, random_state=0),
    ensemble.AdaBoostClassifier(n_estimators=9, random_state=0),
    ensemble.GradientBoostingClassifier(n_estimators=6, random_state=0),
    ensemble.HistGradientBoostingClassifier(max_iter=6),
    XGBClassifier(n_estimators=6, n_jobs=1),
    XGBClassifier(n_estimators=6, n_jobs=1, booster="dart", rate_drop=0.5),
    XGBRFClassifier(n_estimators=6, n_jobs=1),
    LGBMClassifier(n_estimators=6, n_jobs=1, verbose=-1),
    HyperrectangleClassifier(),
    Rules3Classifier(),
]


def named(estimator):
    return type(estimator).__name__


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=named)
def test_decisions_and_scores_are_the_estimators(estimator, classes, tmp_path):
    estimator = clone(estimator).fit(X, Y % classes)
    compiled(estimator, X).save(tmp_path / "model.flawgate")
    inspector = Inspector.load(tmp_path / "model.flawgate")
    assert_faithful(estimator, inspector, X, changes=0)
    assert_faithful(estimator, inspector, fresh(X))


@pytest.mark.parametrize("estimator", [svm.SVC(), linear_model.LogisticRegression(), ESTIMATORS[19]], ids=named)
def test_by_default_about_one_fresh_decision_in_ten_thousand_changes_at_most(estimator):
    estimator = clone(estimator).fit(X, Y == 1)
    assert_faithful(estimator, compile_estimator(estimator, X), fresh(X, 100_000), changes=1.2e-4)


@pytest.mark.parametrize("estimator", [svm.SVC(), linear_model.LogisticRegression(), ESTIMATORS[19]], ids=named)
def test_a_tighter_bound_can_be_asked_for(estimator):
    estimator = clone(estimator).fit(X, Y == 1)
    inspector = compiled(estimator, X, max_error=1e-4)
    assert 1e-5 < inspector.record["import"]["score_bound"] <= 1e-4
    assert_faithful(estimator, inspector, fresh(X))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "estimator", [svm.SVC(), NearestTemplateClassifier(), HyperrectangleClassifier("paper")], ids=named
)
def test_decision_function_has_the_estimators_shape_and_sign(estimator, classes):
    estimator = clone(estimator).fit(X[::2], Y[::2] % classes)
    ours = compiled(estimator, X, good=1).decision_function(X)
    assert ours == pytest.approx(estimator.decision_function(X), abs=0.02)


@settings(max_examples=60)
@given(
    st.sampled_from([*ESTIMATORS[:4], *ESTIMATORS[6:7], *ESTIMATORS[14:]]),
    st.sampled_from([StandardScaler(), MinMaxScaler(), MinMaxScaler(clip=True), MaxAbsScaler(), RobustScaler()]),
    st.sampled_from(["float64", "float32", "int64", "uint8"]),
    st.integers(2, 4),
    st.integers(1, 5),
    st.integers(0, 2**16),
)
def test_random_models_on_random_tables(estimator, scaler, kind, classes, features, seed):
    rng = np.random.default_rng(seed)
    labels = np.arange(60) % classes
    rows = np.clip(rng.normal(size=(60, features)) + rng.normal(size=(classes, features))[labels], -4, 4) + 4
    rows = (rows * (30 if kind == "uint8" else 10.0 ** rng.integers(1 if kind == "int64" else -6, 7, features))).astype(
        kind
    )
    pipeline = make_pipeline(clone(scaler), clone(estimator)).fit(rows, labels)
    inspector = compiled(pipeline, rows, probes=2000)
    scores = not isinstance(estimator, XGBClassifier | LGBMClassifier)
    assert_faithful(pipeline, inspector, rows, inspector.record["import"]["changed"]["sample_rows"] / 60, scores)
    assert_faithful(pipeline, inspector, fresh(rows, 500), 0.02, scores)


@pytest.mark.parametrize(
    ("estimator", "kind"),
    [
        (svm.SVC(C=100), float),
        (svm.SVC(C=100), np.uint8),
        (linear_model.RidgeClassifier(), float),
        (NearestTemplateClassifier(per_class=3), float),
        (XGBClassifier(n_estimators=3, max_depth=2, n_jobs=1), np.uint8),
        (Rules3Classifier(), float),
    ],
    ids=lambda each: getattr(each, "__name__", named(each)),
)
def test_the_gateware_decides_as_the_golden_model(estimator, kind):
    rows = (X[::6, :3] * 20 + 80).astype(kind)
    inspector = compiled(clone(estimator).fit(rows, Y[::6]), rows, good=1)
    check = verify(inspector, fresh(rows, 20), choose_plan(inspector, find_board(None), "simulate"), clocks=1500)
    assert check.vectors >= 20 and check.differences == []


def test_the_manuals_example(tmp_path, monkeypatch):
    page = (Path(__file__).parents[3] / "docs/importing.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec(page.partition("```python")[2].partition("```")[0], {})
    assert Inspector.load("part.flawgate").feature_names[0] == "mean radius"


def test_sample_rows_that_lie_on_the_boundary_of_a_huge_sum():
    rows = load_digits().data
    estimator = svm.OneClassSVM(nu=0.1, kernel="linear").fit(rows)
    assert_faithful(estimator, compiled(estimator, rows), rows, changes=0)


def test_huge_terms_that_cancel():
    rng = np.random.default_rng(0)
    start, length = rng.uniform(0, 2.5e6, 300), rng.uniform(0, 400, 300)
    rows = np.c_[start, start + length]
    estimator = linear_model.RidgeClassifier().fit(rows, (length + rng.normal(0, 40, 300)) // 150)
    inspector = compile_estimator(estimator, rows)
    assert sum(inspector.record["import"]["widths"].values()) >= 56
    assert_faithful(estimator, inspector, rows, changes=0)
