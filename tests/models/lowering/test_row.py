import numpy as np
import pytest

from flawgate.models.classify.row import BLOCK, IntegerColumn, RankColumn, Row
from flawgate.models.errors import PartError


def test_an_empty_cell_is_not_held_to_the_range_of_the_numbers():
    assert IntegerColumn("x", 2, 100, strict=True, missing=0).words(np.array([np.nan, 7])).tolist() == [0, 7]


@pytest.mark.parametrize("cuts", [0, 3, 64, 65, 300])
def test_a_rank_counts_the_cuts_below(cuts):
    values = np.arange(-2, 2 * cuts + 2) / 2
    assert np.array_equal(RankColumn.at("x", np.arange(cuts)).words(values), np.clip(np.ceil(values), 0, cuts))


def test_an_error_names_its_row_in_a_long_table():
    rows = np.zeros((2 * BLOCK, 1))
    rows[BLOCK + 5] = np.inf
    with pytest.raises(PartError, match=f"part {BLOCK + 6}: "):
        Row(("x",), (RankColumn.at("x", [0]),)).words(rows)
