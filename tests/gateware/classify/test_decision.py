import numpy as np
import pytest
from classifier_bench import check_classifier
from random_inspectors import inspector_of, row_of, values_of

from flawgate.gateware.plan import Plan
from flawgate.models.classify.kernels import Linear

RULES = [
    ("threshold", 1, None),
    ("any", 1, None),
    ("nearest", 0, None),
    ("argmax", 1, None),
    ("argmin", -2, 9),
    ("vote", None, None),
    ("vote", None, 2),
]


@pytest.mark.parametrize("plan", [Plan(baked=True), Plan(span=1), Plan(span=2)], ids=["baked", "serial", "in pairs"])
@pytest.mark.parametrize(("rule", "threshold", "good"), RULES)
def test_rule_with_many_ties_between_the_sums_of_two_machines(rule, threshold, good, plan):
    rng, row = np.random.default_rng(3), row_of([(-1, 1)] * 4)
    machines = [Linear(row, rng.integers(-1, 2, (4, sums)), np.zeros(sums, int)) for sums in (3, 7)]
    inspector = inspector_of(*machines, rule=rule, threshold=threshold, good=good)
    features = values_of(rng, row, 30)
    assert len(set(inspector.decide(features)[:, 0])) > 2
    check_classifier(inspector, plan, features)
