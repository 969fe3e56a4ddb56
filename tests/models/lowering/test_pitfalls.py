"""The faults that converters of models are known for."""

import numpy as np
import pytest
from fresh_inputs import assert_faithful, compiled, fresh
from lightgbm import LGBMClassifier
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from flawgate.gateware.plan import Plan
from flawgate.models import FlawgateError
from flawgate.sim import verify

RNG = np.random.default_rng(0)
X = RNG.normal(size=(120, 3))
Y = (X.sum(axis=1) + RNG.normal(size=120) / 2 > 0).astype(int)


def around(value, steps=40):
    """Neighbouring float64 numbers, and the float32 numbers and the points halfway between those."""
    ulps = np.arange(-steps, steps + 1)
    coarse = float(np.float32(value)) + ulps * float(np.spacing(np.float32(value))) / 2
    points = np.concatenate([value + ulps * np.spacing(value), coarse])
    return np.concatenate([points, np.nextafter(points, np.inf), np.nextafter(points, -np.inf)])[:, None]


def test_feature_on_threshold_goes_left():
    inspector = compiled(DecisionTreeClassifier().fit([[1.0], [2.0]], ["left", "right"]), [[1.0], [2.0]])
    steps = [np.nextafter(np.float32(1.5), np.float32(side)) for side in (0, 1.5, 9)]
    assert inspector.predict(np.array(steps)[:, None]).tolist() == ["left", "left", "right"]


def test_input_is_rounded_to_float32_before_it_is_compared():
    inspector = compiled(DecisionTreeClassifier().fit([[1.0], [2.0]], ["left", "right"]), [[1.0], [2.0]])
    assert inspector.predict([[1.5 + 2.0**-24], [np.nextafter(1.5 + 2.0**-24, 9)]]).tolist() == ["left", "right"]


@pytest.mark.parametrize("kind", [np.float64, np.float32])
@pytest.mark.parametrize("scaler", ["passthrough", StandardScaler()])
@pytest.mark.parametrize(
    "model", [DecisionTreeClassifier(), XGBClassifier(n_estimators=1), LGBMClassifier(n_estimators=1, verbose=-1)]
)
def test_every_float_near_a_threshold_takes_the_estimators_side(model, scaler, kind):
    rows = np.repeat([[0.1], [0.73]], 30, axis=0).astype(kind)
    estimator = make_pipeline(scaler, model).fit(rows, np.repeat([0, 1], 30))
    inspector = compiled(estimator, rows)
    probes = around(inspector.source.columns[0].thresholds[0]).astype(kind)
    assert set(estimator.predict(probes)) == {0, 1}
    assert np.array_equal(inspector.predict(probes), estimator.predict(probes))


@pytest.mark.parametrize("model", [DecisionTreeClassifier(), LogisticRegression(), SVC()])
def test_features_of_a_millionth_and_of_a_million_in_one_table(model):
    rows = (X + 5) * [1e-6, 1, 1e6]
    estimator = make_pipeline(StandardScaler(), model).fit(rows, Y)
    assert_faithful(estimator, compiled(estimator, rows), fresh(rows))


def test_all_features_at_their_maximum_and_all_weights_of_one_sign():
    rows = np.clip(X * 40 + 128, 0, 255).astype(np.uint8)
    estimator = RidgeClassifier().fit(rows, Y)
    inspector, ends = compiled(estimator, rows), np.array([[255] * 3, [0] * 3], np.uint8)
    assert (estimator.coef_ > 0).all() and inspector.predict(ends).tolist() == [1, 0]
    assert_faithful(estimator, inspector, ends)
    assert verify(inspector, ends, Plan(baked=True), clocks=200).differences == []


def test_an_input_beyond_the_codes_saturates_only_where_that_changes_nothing():
    far = np.array([[1e30, 0, 0], [0, -1e30, 0], [2.0**32, 2.0**16, 256]])
    for estimator in DecisionTreeClassifier().fit(X, Y), SVC().fit(X, Y):
        assert_faithful(estimator, compiled(estimator, X), far, changes=0)
    results = compiled(LogisticRegression().fit(X, Y), X).inspect(far)
    assert {(each.label, each.reason) for each in results} == {("reject", "out of range")}


@pytest.mark.parametrize("terms", [1, 3, 5, 7, 500])
def test_sums_of_any_number_of_terms(terms):
    estimator = GradientBoostingClassifier(
        n_estimators=terms, max_depth=2, learning_rate=0.01, subsample=0.5, random_state=0
    )
    inspector = compiled(estimator.fit(X, Y), X, probes=500)
    assert_faithful(estimator, inspector, X, changes=0)
    assert verify(inspector, X[:10], Plan(baked=True), clocks=60).differences == []


def test_xgboost_splits_below_and_has_a_base_score_and_a_side_for_missing_values():
    rows = np.repeat([[1.0], [2.0], [np.nan]], 20, axis=0)
    probes = np.array([[2.0], [np.nextafter(np.float32(2), np.float32(0))], [np.nan]])
    for side in 0, 1:
        estimator = XGBClassifier(n_estimators=3, base_score=0.4).fit(rows, np.repeat([0, 1, side], 20))
        inspector = compiled(estimator, rows)
        assert inspector.predict(probes).tolist() == [1, 0, side]
        assert_faithful(estimator, inspector, probes)


def test_a_forest_averages_probabilities_and_does_not_count_votes():
    labels = RNG.integers(0, 3, len(X))
    estimator = RandomForestClassifier(5, max_depth=2, random_state=0).fit(X, labels)
    votes = sum(np.eye(3)[each.predict(X).astype(int)] for each in estimator.estimators_)
    assert (votes.max(axis=1) > votes[np.arange(len(X)), estimator.predict(X)]).any()
    assert_faithful(estimator, compiled(estimator, X), X, changes=0)


def test_a_forests_exact_tie_goes_to_the_first_class():
    estimator, probes = RandomForestClassifier(4, random_state=0).fit(X, Y), fresh(X)
    assert (estimator.predict_proba(probes)[:, 0] == 0.5).any()
    for good in None, 0, 1:
        assert np.array_equal(compiled(estimator, X, good=good).predict(probes), estimator.predict(probes))


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("classes", [2, 3])
def test_the_sign_of_an_svms_coefficients(kernel, classes):
    rows, labels = np.arange(classes)[:, None] * 1.0, np.arange(classes)
    estimator = SVC(kernel=kernel, C=100, decision_function_shape="ovo").fit(rows, labels)
    inspector = compiled(estimator, rows)
    assert np.array_equal(inspector.predict(rows), labels)
    assert_faithful(estimator, inspector, rows)


@pytest.mark.parametrize("labels", [[3, 7], ["scrap", "fine"], [True, False], [2.0, -1.0]])
def test_labels_are_kept_and_are_not_indices(labels):
    for model in DecisionTreeClassifier(), SVC():
        found = compiled(model.fit([[0.0], [1.0]], labels), [[0.0], [1.0]]).predict([[0], [1]]).tolist()
        assert found == labels and type(found[0]) is type(labels[0])


def test_a_leaf_that_barely_favours_a_class_keeps_it():
    estimator = DecisionTreeClassifier().fit(
        [[0.0], [0], [1], [1]], [0, 1, 0, 1], sample_weight=[1, 1.00001, 1.00001, 1]
    )
    for good in None, 1:
        assert compiled(estimator, [[0.0]], good=good).predict([[0], [1]]).tolist() == [1, 0]


def test_a_byte_stays_a_byte_and_no_other_value_is_misread():
    rows = np.array([[10], [14], [255]], np.uint8)
    inspector = compiled(DecisionTreeClassifier().fit(rows, [0, 1, 0]), rows)
    assert [ends.tolist() for ends in inspector.source.bounds] == [[0], [255]]
    assert inspector.features(rows).tolist() == rows.tolist()
    assert inspector.predict([[12], [12.2], [134.5], [134.6], [-1e9], [256 + 14]]).tolist() == [0, 1, 1, 0, 0, 0]
    inspector = compiled(SVC().fit(rows, [0, 1, 0]), rows)
    assert inspector.features(rows).tolist() == rows.tolist()
    for value in 12.2, 256, -1:
        with pytest.raises(FlawgateError, match=f'part 2: column "x0": found {value}.*whole numbers from 0 to 255'):
            inspector.predict([[12], [value]])


def test_a_fraction_that_no_whole_number_stands_for_is_refused():
    estimator = DecisionTreeClassifier().fit([[12], [12.4], [12.8]], [0, 1, 0])
    with pytest.raises(FlawgateError, match=r"found 12\.4"):
        compiled(estimator, np.array([[12], [13]], np.uint8)).predict([[12.4]])


def test_a_forest_on_wide_integers_decides_every_fraction():
    rows = (X * 6).astype(np.int64)
    estimator, probes = RandomForestClassifier(10, random_state=0).fit(rows, Y), fresh(X * 6)
    inspector = compiled(estimator, rows)
    assert np.array_equal(inspector.features(rows), rows[:, [int(name[1]) for name in inspector.source.word_names]])
    for each in probes, np.rint(probes * 2) / 2:
        assert np.array_equal(inspector.predict(each), estimator.predict(each))
