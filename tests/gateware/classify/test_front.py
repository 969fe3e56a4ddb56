"""Coding and guards, which stand between the features and the machines."""

import numpy as np
import pytest
from classifier_bench import check_classifier
from random_inspectors import inspector_of, row_of

from flawgate.gateware.plan import Plan
from flawgate.models.classify.coding import Coding
from flawgate.models.classify.guard import Guard
from flawgate.models.classify.kernels import Linear

PLANS = pytest.mark.parametrize(
    "plan", [Plan(baked=True), Plan(), Plan(reloadable=True)], ids=["baked", "folded", "loads"]
)


def spelled(source, base):
    return Linear(source, base ** np.arange(source.size)[:, None], np.array([0]))


@PLANS
def test_codes_saturate_at_both_ends_and_features_are_skipped_or_repeated(plan):
    row = row_of([(-70, 70), (0, 2**30), (0, 2**22)])
    constants = [0, 0, 2, 2], [-20, 50, 1000, 0], [77, 3, 201, 0], [7, 0, 17, 2]
    coding = Coding(row, *map(np.array, constants), 4)
    ramp = np.arange(-70, 71)
    features = np.stack([ramp, ramp**4, np.minimum(ramp**4, 2**22)], axis=1)
    assert {0, 15} <= set(coding.evaluate(features)[:, 2])
    check_classifier(inspector_of(spelled(coding, 16)), plan, features)


@PLANS
def test_the_first_guard_gives_the_reason_and_a_bound_itself_passes(plan):
    row = row_of([(-8, 7), (0, 9)])
    guards = (
        Guard(row, np.array([-5, -99]), np.array([99, 99]), "too short"),
        Guard(row, np.array([-6, 2]), np.array([3, 9]), "unknown", passes_only=True),
    )
    inspector = inspector_of(spelled(row, 2), threshold=11, guards=guards)
    outcomes = inspector.decide(np.array([[-7, 0], [-5, 1], [-5, 2], [3, 4], [4, 3], [4, 4]]))[:, ::2]
    assert outcomes.tolist() == [[2, 3], [2, 2], [0, 0], [0, 0], [2, 2], [1, 0]]
    check_classifier(inspector, plan, np.indices((16, 10)).reshape(2, -1).T - [8, 0])


@PLANS
def test_a_guard_that_nothing_can_keep_rejects_every_part(plan):
    row = row_of([(0, 3)])
    inspector = inspector_of(spelled(row, 2), guards=(Guard(row, np.array([4]), np.array([9]), "unknown"),))
    check_classifier(inspector, plan, np.arange(4)[:, None])
