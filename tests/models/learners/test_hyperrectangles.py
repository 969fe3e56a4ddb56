import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import StratifiedKFold, cross_val_score

from flawgate.models import HyperrectangleClassifier


def holds(model, rows):
    return ((rows[:, None] > model.lows_) & (rows[:, None] <= model.highs_)).all(axis=2)


def random_examples(seed):
    rng = np.random.default_rng(seed)
    rows = np.unique(rng.integers(0, 9, (40, 3)), axis=0) * [1e-6, 1, 1e6]
    return rows, rng.integers(0, 3, len(rows))


def test_a_box_is_cut_halfway_on_the_axis_of_greatest_standardised_distance():
    rows = np.array([[0, 0], [1, 1000], [1, 9000], [0, -9000]])
    model = HyperrectangleClassifier(form="paper", merge=False).fit(rows, [0, 1, 0, 0])
    assert model.lows_[0].tolist() == [-np.inf, -np.inf]
    assert model.highs_[0].tolist() == [0.5, np.inf]


def test_the_open_form_does_not_cut_for_an_opponent_that_is_already_outside():
    rows, labels = np.array([[0, 0], [2, 0], [3, 9], [-9, 0], [9, 0]]), [0, 1, 1, 0, 1]
    assert HyperrectangleClassifier(merge=False).fit(rows, labels).highs_[0].tolist() == [1, np.inf]
    assert HyperrectangleClassifier("paper", merge=False).fit(rows, labels).highs_[0].tolist() == [1, 4.5]


@given(st.integers(0, 999), st.sampled_from(["open", "paper"]), st.booleans(), st.sampled_from(["standard", "rank"]))
def test_each_row_lies_in_a_box_of_its_own_class_and_in_no_other(seed, form, merge, scaling):
    rows, labels = random_examples(seed)
    model = HyperrectangleClassifier(form, merge, scaling).fit(rows, labels)
    assert np.array_equal(holds(model, rows) @ model.votes_ > 0, labels[:, None] == model.classes_)


@given(st.integers(0, 999))
def test_the_papers_boxes_of_two_classes_never_overlap(seed):
    model = HyperrectangleClassifier("paper").fit(*random_examples(seed))
    overlap = ((model.lows_[:, None] < model.highs_) & (model.highs_[:, None] > model.lows_)).all(axis=2)
    classes = model.votes_.argmax(axis=1)
    assert not (overlap & (classes[:, None] != classes)).any()


@pytest.mark.parametrize("form", ["open", "paper"])
def test_a_run_of_one_class_merges_into_one_box(form):
    model = HyperrectangleClassifier(form).fit(np.arange(30)[:, None], np.arange(30) // 10 % 2)
    assert sorted(model.highs_[:, 0]) == [9.5, 19.5, np.inf]


def test_a_row_in_no_box_is_unknown_in_the_papers_form_alone():
    rows, labels = random_examples(0)
    probes = np.random.default_rng(0).uniform(0, 9, (2000, 3)) * [1e-6, 1, 1e6]
    paper = HyperrectangleClassifier("paper").fit(rows, labels.astype(str))
    outside = ~holds(paper, probes).any(axis=1)
    assert outside.any() and np.array_equal(paper.predict(probes) == "unknown", outside)
    assert set(HyperrectangleClassifier().fit(rows, labels).predict(probes)) == {0, 1, 2}


@pytest.mark.parametrize("form", ["open", "paper"])
def test_equal_rows_of_two_classes_take_the_majoritys(form):
    model = HyperrectangleClassifier(form).fit([[0], [0], [0], [5]], ["b", "a", "b", "a"])
    assert model.predict([[0], [5]]).tolist() == ["b", "a"]


def test_neighbouring_floats_are_told_apart():
    rows = np.array([[np.nextafter(1, 0)], [1.0]])
    assert HyperrectangleClassifier().fit(rows, [0, 1]).predict(rows).tolist() == [0, 1]


def test_ten_fold_accuracy_on_breast_cancer():
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    assert cross_val_score(HyperrectangleClassifier(), *load_breast_cancer(return_X_y=True), cv=folds).mean() >= 0.96
