import numpy as np
import pytest
from classifier_bench import check_classifier
from random_inspectors import inspector_of, random_machine, row_of, values_of

from flawgate.gateware.classify.design import sketch
from flawgate.gateware.classify.trees import Split, tree_of
from flawgate.gateware.plan import Plan
from flawgate.models.classify.boxes import Boxes

BAKED = Plan(baked=True)


def boxes_of(row, bounds, weights, bias=0):
    lows, highs = np.array(bounds).transpose(2, 0, 1)
    return Boxes(row, lows, highs, np.array(weights)[:, None], np.array([bias]))


def stumps(row, features, cuts, weights):
    lows, highs = (np.tile(ends, (len(cuts), 1)) for ends in row.bounds)
    lows[np.arange(len(cuts)), features] = np.array(cuts) + 1
    return Boxes(row, lows, highs, np.array(weights)[:, None], np.array([0]))


@pytest.mark.parametrize("span", [(0, 255), (-100, 77)])
def test_every_value_falls_on_the_right_side_of_every_cut(span):
    cuts, row = np.arange(*span), row_of([span])
    inspector = inspector_of(stumps(row, 0, cuts, np.ones_like(cuts)), threshold=100)
    values = np.arange(span[0], span[1] + 1)[:, None]
    assert inspector.decide(values)[:, 1].tolist() == list(range(len(values)))
    check_classifier(inspector, BAKED, values)


def test_wide_features_are_compared_in_full():
    cuts = np.array([-(2**39), -1, 0, 2**31 - 1, 2**31, 123_456_789_012])
    inspector = inspector_of(stumps(row_of([(-(2**40), 2**40)]), 0, cuts, 2 ** np.arange(6)))
    check_classifier(inspector, BAKED, (cuts[:, None] + [-1, 0, 1]).reshape(-1, 1))


def test_boxes_that_do_not_overlap_and_form_no_tree():
    pinwheel = [[(0, 1), (0, 0)], [(2, 2), (0, 1)], [(1, 2), (2, 2)], [(0, 0), (1, 2)]]
    boxes = boxes_of(row_of([(0, 2)] * 2), pinwheel, [5, -3, 8, 1], 2)
    (run,) = boxes.runs
    assert tree_of(boxes, run, boxes.weights[:, 0], 5) is None
    check_classifier(inspector_of(boxes), BAKED, np.indices((3, 3)).reshape(2, -1).T)


def test_leaves_give_back_their_tree_with_gaps_as_zero():
    boxes = boxes_of(row_of([(0, 9)] * 2), [[(0, 4), (0, 2)], [(0, 4), (3, 9)], [(5, 9), (7, 9)]], [1, 2, 3])
    tree = tree_of(boxes, np.arange(3), boxes.weights[:, 0], 2)
    assert tree == Split(0, 4, Split(1, 2, 1, 2), Split(1, 6, 0, 3))


def test_stumps_on_one_feature_need_no_adder_between_them():
    row = row_of([(0, 255)] * 2)
    tally = sketch(inspector_of(stumps(row, [0, 1] * 15, np.arange(30) * 8, np.arange(30) + 1)), BAKED).tally
    assert tally.adders == 1


def test_a_sum_of_600_terms_and_a_circuit_too_large_to_stop():
    rng, row = np.random.default_rng(0), row_of([(0, 63)] * 12)
    inspector = inspector_of(random_machine(rng, "boxes", row, 600, 1, weight_bits=12))
    assert not sketch(inspector, BAKED).freezes
    check_classifier(inspector, BAKED, values_of(rng, row, 40))
