import numpy as np
import pandas as pd
import pytest

from flawgate.models.classify.row import BLOCK, CategoryColumn, FixedColumn, IntegerColumn, RankColumn, Row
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


@pytest.mark.parametrize("count", [0, 1, 3000])
@pytest.mark.parametrize("spread", [0.01, 30, 1e300])
def test_columns_coded_together_give_the_words_of_each_alone(count, spread):
    random = np.random.default_rng(count)
    columns = [
        *(RankColumn.at("a", np.arange(cuts) / 4 - 1, missing=0) for cuts in (3, 0, 300, 64, 65)),
        *(FixedColumn("b", -50, 70, *scale) for scale in ((1, 0), (0, -9, None, 3), (-3, 5, None, 77), (800, 1))),
        FixedColumn("b", 0, 2**60, 1060, 2**59 + 1),
        IntegerColumn("c", -20, 2**40),
        CategoryColumn("c", ("0", "1"), other=2),
    ]
    values = np.rint(random.normal(size=(count, 3)) * spread * [4, 4, 1]) / [4, 4, 1]
    gaps = np.where(np.arange(3 * count).reshape(-1, 3) == 2700, np.nan, values)
    for order in random.permutation(len(columns)), [2, 0], [5, 6, 7], [11]:
        row = Row(("a", "b", "c"), tuple(columns[place] for place in order))
        for table in values, gaps:
            alone = np.stack([each.words(table[:, row.names.index(each.name)]) for each in row.columns], axis=1)
            for given in table, pd.DataFrame(table, columns=row.names).iloc[:, ::-1]:
                assert np.array_equal(row.words(given), alone)
