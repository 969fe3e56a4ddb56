# amaranth: UnusedElaboratable=no
import numpy as np
import pytest
from classifier_bench import check_classifier
from random_inspectors import inspector_of, random_coding, random_inspector, random_machine, row_of, values_of

from flawgate.gateware.classify.classifier import Classifier
from flawgate.gateware.plan import Plan
from flawgate.models.errors import FlawgateError


def check_random_case(seed, frames=None):
    rng = np.random.default_rng(seed)
    inspector, baked = random_inspector(rng, frames=frames), bool(rng.random() < 0.35)
    lanes, span = int(rng.choice([1, 1, 2, 3, 8])), [1, 1, 2, 3, 4, None][rng.integers(6)]
    plan = Plan(baked=baked, lanes=lanes, span=span, reloadable=not baked and rng.random() < 0.3)
    check_classifier(inspector, plan, values_of(rng, inspector.source, 10))


@pytest.mark.parametrize("seed", range(12))
def test_random_inspector_under_a_random_plan(seed):
    check_random_case(seed, frames=seed % 2 == 1)


def test_leaf_of_a_deep_tree_that_no_code_can_reach_never_holds():
    check_random_case(64)


def test_stated_clocks_of_a_frame_model_follow_its_latency():
    check_random_case(235)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(12, 500))
def test_many_more_random_inspectors(seed):
    check_random_case(seed)


@pytest.mark.parametrize(("kind", "changed"), [("kernels", "weights"), ("boxes", "lows")])
def test_the_bench_catches_a_changed_constant(kind, changed):
    rng, row = np.random.default_rng(0), row_of([(0, 3)] * 2)
    machine = random_machine(rng, kind, row, 4, 1)
    constants = getattr(machine, changed).copy()
    constants.flat[constants.argmax()] -= 1
    wrong, features = machine.but(**{changed: constants}), np.indices((4, 4)).reshape(2, -1).T
    with pytest.raises(AssertionError):
        check_classifier(inspector_of(wrong), Plan(), features, golden=inspector_of(machine))


def test_a_machine_behind_two_codings_is_refused_by_name():
    rng = np.random.default_rng(0)
    twice = random_coding(rng, random_coding(rng, row_of([(0, 255)] * 2), 2, 8), 2, 4)
    with pytest.raises(FlawgateError, match='"boxes" stage'):
        Classifier(inspector_of(random_machine(rng, "boxes", twice, 2, 1)), Plan())
