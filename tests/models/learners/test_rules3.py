from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flawgate.models import Rules3Classifier
from flawgate.models.learners import conjunction

BITS = np.array(list(product([0, 1], repeat=4)))


def conditions(model):
    return (np.isfinite(model.lows_) | np.isfinite(model.highs_)).sum(axis=1)


@given(st.integers(0, 999), st.integers(1, 4))
def test_the_search_finds_what_trying_every_conjunction_finds(seed, least):
    rng = np.random.default_rng(seed)
    opponents, friends = rng.random((7, 30)) < 0.5, np.c_[np.ones(7, bool), rng.random((7, 40)) < 0.7]
    opponents = opponents[:, ~opponents.all(axis=0)]

    def rank(chosen):
        return len(chosen), -friends[list(chosen)].all(axis=0).sum()

    every = (each for size in range(least, 8) for each in combinations(range(7), size))
    pure = [each for each in every if not opponents[list(each)].all(axis=0).any()]
    found = tuple(conjunction.best_conjunction(opponents, friends, least))
    assert found in pure and rank(found) == min(map(rank, pure))


def test_a_search_that_is_cut_short_still_fits_every_example(monkeypatch):
    monkeypatch.setattr(conjunction, "MOST_STEPS", 2)
    parity = BITS[:, :3].sum(axis=1) % 2
    assert np.array_equal(Rules3Classifier(otherwise="unknown").fit(BITS, parity).predict(BITS), parity)


def test_rules_are_as_short_as_the_examples_and_the_minimum_allow():
    labels = BITS[:, 0] & BITS[:, 1]
    assert sorted(conditions(Rules3Classifier().fit(BITS, labels))) == [1, 1, 2]
    assert set(conditions(Rules3Classifier(min_conditions=3).fit(BITS, labels))) == {3}


def test_contradictory_examples_take_their_majoritys_class():
    model = Rules3Classifier().fit([[0], [0], [0], [1]], ["b", "a", "b", "a"])
    assert model.predict([[0], [1]]).tolist() == ["b", "a"]


@pytest.mark.parametrize("nominal", [["line"], [1]])
def test_text_and_named_attributes_are_nominal(nominal):
    table = pd.DataFrame({"shade": ["red", "blue"] * 6, "line": [1, 1, 2, 2, 3, 3] * 2, "size": np.arange(12.0)})
    labels = np.where((table.shade == "red") & (table.line != 2), "good", "bad")
    model = Rules3Classifier(ranges=2, nominal=nominal, otherwise="unknown").fit(table, labels)
    assert model.categories_ == {0: ["blue", "red"], 1: ["1", "2", "3"]}
    assert np.array_equal(model.predict(table), labels)
    assert model.predict(table[:1].assign(line=9)).tolist() == ["unknown"]


@pytest.mark.parametrize(("otherwise", "label"), [("nearest", "x"), ("majority", "y"), ("unknown", "unknown")])
def test_the_decision_when_no_rule_fires(otherwise, label):
    model = Rules3Classifier(min_conditions=2, otherwise=otherwise)
    assert model.fit([["a", "a"], ["b", "b"], ["b", "b"]], ["x", "y", "y"]).predict([["a", "c"]]).tolist() == [label]


def test_a_wrong_nominal_name_is_refused():
    with pytest.raises(ValueError, match="'colour'"):
        Rules3Classifier(nominal=["colour"]).fit(BITS, BITS[:, 0])
