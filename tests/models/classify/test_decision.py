import numpy as np
import pytest
from random_inspectors import inspector_of, row_of

from flawgate.models.classify.kernels import Linear

SUMS = Linear(row_of([(-9, 9)] * 3), np.eye(3, dtype=int), np.zeros(3, int))


@pytest.mark.parametrize(
    ("rule", "threshold", "good", "sums", "decided"),
    [
        ("threshold", 2, None, [2, 5, 7], [0, 2, 0]),
        ("threshold", 2, None, [3, 5, 7], [2, 3, 0]),
        ("any", 4, None, [4, 1, 4], [0, 4, 0]),
        ("any", 4, None, [1, 5, 5], [2, 5, 0]),
        ("nearest", 1, None, [4, 6, 3], [0, 1, 0]),
        ("nearest", 1, None, [5, 3, 3], [1, 2, 0]),
        ("argmax", None, None, [1, 4, 4], [1, 4, 0]),
        ("argmax", 4, None, [1, 4, 4], [3, 4, 2]),
        ("argmax", None, 2, [1, 4, 6], [2, -2, 0]),
        ("argmin", 0, None, [1, 4, 1], [3, 1, 2]),
        ("argmin", None, 1, [1, 4, 2], [0, 3, 0]),
        ("vote", None, None, [1, 0, 1], [0, 1, 0]),
        ("vote", None, None, [0, 0, 0], [2, 2, 0]),
        ("vote", None, 0, [0, 0, 0], [2, 2, 0]),
        ("vote", None, 0, [1, 1, 0], [0, -1, 0]),
    ],
)
def test_outcome_score_and_reason_worked_out_by_hand(rule, threshold, good, sums, decided):
    assert inspector_of(SUMS, rule=rule, threshold=threshold, good=good).decide(np.array([sums])).tolist() == [decided]
