"""The steps of a fit, each against something independent."""

import math

import numpy as np
import pytest
from sklearn.svm import SVC
from training_tables import draw_table

from flawgate.models.scoring import Limits
from flawgate.models.training.codes import fit_coding
from flawgate.models.training.examples import Examples
from flawgate.models.training.floating import floating_backward
from flawgate.models.training.svm import Svm, shrink
from flawgate.models.training.tables import table_features
from flawgate.models.training.threshold import above_good, operating_point


def test_integer_svm_scores_as_scikit_learn_does_on_the_codes():
    table, labels = draw_table(shift=2)
    source = table_features(table).source
    examples = Examples.of(source.words(table), labels.tolist())
    coding = fit_coding(source, examples.words, range(6), 8)
    decision, unit = Svm().learn(coding, examples, Svm.start, None)
    (machine,), codes = decision.machines, coding.evaluate(examples.words)
    assert codes.std(axis=0) == pytest.approx(32, rel=0.02)
    peer = SVC(C=8, gamma=math.log(2) / 2**machine.halving).fit(codes, labels == "dent")
    assert machine.evaluate(codes)[:, 0] * unit == pytest.approx(peer.decision_function(codes), abs=0.02)


def test_shrinking_finds_the_vectors_that_matter():
    random = np.random.default_rng(0)
    kernels, weights = random.normal(size=(200, 30)), random.normal(0, 0.001, (30, 2))
    weights[[3, 11, 20]] += [[1, 0], [0, -2], [1, 1]]
    chosen, refitted = shrink(kernels, weights, 3)
    assert chosen.tolist() == [3, 11, 20]
    assert refitted == pytest.approx(np.linalg.lstsq(kernels[:, chosen], kernels @ weights)[0], abs=1e-4)


def test_floating_takes_back_a_feature_that_plain_elimination_would_lose():
    losses = {(0, 1, 2, 3): 1, (1, 2, 3): 1, (2, 3): 5, (3,): 6, (0, 3): 2}
    sets = floating_backward(lambda places: losses.get(tuple(places), 9), [(0,), (1,), (2,), (3,)])
    assert sets[:2] == [[(3,)], [(0,), (3,)]]


def test_threshold_lies_in_the_gap_between_separate_classes():
    scores = np.array([-1.2, -1.1, -1, -0.9, 0.9, 1, 1.1, 1.2])
    assert operating_point(scores, scores > 0, Limits()) == pytest.approx((0, 0), abs=1e-6)


def test_threshold_balances_the_two_limits():
    scores = np.random.default_rng(0).normal(size=40_000) + np.repeat([0, 3.17], 20_000)
    threshold, loss = operating_point(scores, np.arange(40_000) >= 20_000, Limits())
    assert (threshold, loss) == pytest.approx((2.35, 1.05), abs=0.08)
    assert above_good(scores[:20_000], Limits()) == pytest.approx(2.58, abs=0.08)


def test_classifier_that_tells_nothing_passes_nothing():
    assert operating_point(np.zeros(10), np.arange(10) > 4, Limits())[0] < 0
