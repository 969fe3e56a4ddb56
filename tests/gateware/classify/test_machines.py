import numpy as np
import pytest
from classifier_bench import check_classifier
from random_inspectors import KINDS, inspector_of, random_coding, random_machine, row_of, values_of

from flawgate.gateware.classify.design import sketch
from flawgate.gateware.plan import Plan
from flawgate.models.classify.boxes import Boxes
from flawgate.models.classify.kernels import Kernels, Linear

PLANS = {"baked": Plan(baked=True), "smallest": Plan(span=1), "uneven": Plan(lanes=3, span=3), "wide": Plan(lanes=4)}


@pytest.mark.parametrize("plan", PLANS)
@pytest.mark.parametrize("kind", KINDS)
def test_machine_equals_the_golden_model(kind, plan):
    rng, row = np.random.default_rng(1), row_of([(0, 255), (0, 15), (0, 255), (3, 200), (0, 255)])
    inspector = inspector_of(random_machine(rng, kind, row, 7, 3), rule="argmax", threshold=None, good=1)
    check_classifier(inspector, PLANS[plan], values_of(rng, row, 20))


@pytest.mark.parametrize("plan", ["baked", "uneven"])
@pytest.mark.parametrize("sign", [1, -1])
def test_sums_do_not_wrap_with_all_features_and_weights_at_their_limits(plan, sign):
    row, weight = row_of([(0, 255)] * 4), sign * 2**15 - (sign > 0)
    full, weights, bias = np.full((8, 4), 255), np.full((8, 1), weight), np.array([weight])
    machines = (
        Linear(row, weights[:4], bias),
        Kernels(row, full, weights, bias, 9),
        Boxes(row, full, full, weights, bias),
    )
    for machine, terms in zip(machines, (4 * 255, 8 * 2**12, 8), strict=True):
        assert inspector_of(machine).decide(full[:1])[0, 1] == (terms + 1) * weight
        check_classifier(inspector_of(machine), PLANS[plan], np.array([[255] * 4, [0] * 4, [255] * 4]))


@pytest.mark.parametrize("terms", [1, 3, 5, 7])
def test_adder_trees_of_odd_size_lose_no_term(terms):
    row = row_of([(0, 3)] * terms)
    machine = Linear(row, 4 ** np.arange(terms)[:, None], np.array([0]))
    check_classifier(inspector_of(machine), Plan(lanes=terms), np.vstack([3 * np.eye(terms, dtype=int), [[3] * terms]]))


@pytest.mark.parametrize(("halving", "kernel_bits", "segment_bits"), [(0, 5, 0), (5, 12, 4), (9, 14, 5), (12, 8, 8)])
def test_kernel_from_no_distance_to_beyond_its_reach(halving, kernel_bits, segment_bits):
    row, one = row_of([(0, 255), (0, 7)]), np.ones((1, 1), int)
    machine = Kernels(row, np.zeros((1, 2), int), one, one[0], halving, kernel_bits, segment_bits)
    check_classifier(inspector_of(machine), Plan(), np.stack([np.arange(256), np.arange(256) // 2 % 8], axis=1))


@pytest.mark.parametrize("plan", [Plan(lanes=4, tabled=2), Plan(lanes=3, tabled=3, span=3)], ids=["mixed", "tabled"])
def test_lanes_that_look_up_their_squares(plan):
    rng, row = np.random.default_rng(4), row_of([(0, 255), (0, 511), (0, 3), (0, 255), (0, 255)])
    inspector = inspector_of(random_machine(rng, "kernels", random_coding(rng, row, 5, 8), 7, 1))
    assert sketch(inspector, plan).tally.memories[512, 16, False, 2] >= 2
    check_classifier(inspector, plan, values_of(rng, row, 20))


def test_tabled_machine_keeps_its_vectors_in_block_ram():
    rng, row, plan = np.random.default_rng(0), row_of([(0, 255)] * 16), Plan(lanes=2, tabled=1)
    inspector = inspector_of(random_machine(rng, "kernels", row, 37, 1))
    assert sketch(inspector, plan).tally.memories[64, 144, False, 1] == 1
    check_classifier(inspector, plan, values_of(rng, row, 6))


@pytest.mark.parametrize(
    ("bits", "plan"), [(8, Plan(lanes=4, tabled=1, soft=1)), (9, Plan(soft=1, span=3)), (3, Plan(lanes=2, soft=2))]
)
def test_lanes_that_square_in_logic(bits, plan):
    rng, row = np.random.default_rng(bits), row_of([(0, 2**bits - 1)] * 4 + [(0, 1)])
    inspector = inspector_of(random_machine(rng, "templates", row, 7, 3))
    assert bool(sketch(inspector, plan).tally.products) == (plan.lanes > plan.soft)
    check_classifier(inspector, plan, values_of(rng, row, 40))


def test_wide_codes_and_kernels_as_an_imported_model_has_them():
    rng, row = np.random.default_rng(2), row_of([(0, 2**20 - 1)] * 5)
    machine = random_machine(rng, "kernels", row, 6, 1, weight_bits=24, kernel_bits=24, segment_bits=9)
    check_classifier(inspector_of(machine.but(halving=38)), Plan(lanes=2), values_of(rng, row, 20))
