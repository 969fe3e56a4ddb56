from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from random_inspectors import random_machine, row_of, values_of

from flawgate.models.classify.boxes import Boxes

SPANS = [(0, 1), (0, 255), (-128, 127), (-3, 300), (5, 5), (0, 2**40), (-(2**31), 2**31)]


def by_definition(boxes, rows):
    missed = ((rows[:, None] < boxes.lows) | (rows[:, None] > boxes.highs)).sum(axis=2)
    return (missed == (missed.min(axis=1, keepdims=True) if boxes.nearest else 0)) @ boxes.weights + boxes.bias


@pytest.mark.parametrize("kind", ["boxes", "nearest boxes", "trees"])
@given(st.lists(st.sampled_from(SPANS), min_size=1, max_size=9), st.integers(1, 150), st.sampled_from([1, 2, 8, 45]))
def test_sums_are_those_of_the_definition(kind, spans, entries, weight_bits):
    rng, row = np.random.default_rng(entries), row_of(spans)
    boxes = random_machine(rng, kind, row, entries, 1 + entries % 3, weight_bits)
    rows = np.vstack([values_of(rng, row, entries), boxes.lows[:20], boxes.highs[:20]])
    for few in 0, 2**30:  # as sets of parts, and one by one
        with patch("flawgate.models.classify.boxes.FEW_PARTS", few):
            assert np.array_equal(boxes.evaluate(rows), by_definition(boxes, rows))


def test_a_tree_of_more_leaves_than_a_byte_can_name_on_more_rows_than_a_block():
    values = np.arange(600)[:, None]
    boxes, rows = Boxes(row_of([(0, 599)]), values, values, values**2, np.array([1])), np.tile(values, (15, 1))
    assert [len(run) for run in boxes.runs] == [255, 255, 90]
    assert np.array_equal(boxes.evaluate(rows), rows**2 + 1)
    assert boxes.evaluate(rows[:0]).shape == (0, 1)
