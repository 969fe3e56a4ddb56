import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from training_tables import draw_table, train_table

from flawgate.models import FlawgateError
from flawgate.models.training.codes import fit_coding
from flawgate.models.training.examples import joined
from flawgate.models.training.options import METHODS
from flawgate.models.training.tables import copies_among, row_words, table_features


def test_integer_column_enters_as_it_is():
    table = pd.DataFrame({"legs": [2.0, 0, 3], "offset": [-70000, 5, 1]})
    assert table_features(table).source.words(table).tolist() == [[2, -70000], [0, 5], [3, 1]]


@given(st.lists(st.floats(-1e140, 1e140), min_size=2, max_size=30), st.integers(2, 16))
def test_any_column_gets_words_and_codes_that_keep_its_order(values, bits):
    rows = np.sort(values)[:, None]
    source = table_features(rows).source
    words = row_words(source, rows)
    codes = fit_coding(source, words, [0], bits).evaluate(words)
    assert np.all(np.diff(words[:, 0]) >= 0) and np.all(np.diff(codes[:, 0]) >= 0)


@pytest.mark.parametrize(("scale", "offset"), [(1e-6, 0), (1e6, 0), (1e-3, 1e6)])
def test_scale_of_a_column_does_not_matter(scale, offset):
    table, labels = draw_table()
    assert train_table(table.assign(c0=table.c0 * scale + offset), labels).record["scores"]["accuracy"] > 0.95


@pytest.mark.parametrize("method", METHODS)
def test_nominal_column_is_learned_and_a_new_value_is_refused(method):
    table, _ = draw_table(columns=1)
    table["finish"] = np.resize(["a", "b", "c", "d"], len(table))
    labels = np.where(table.finish.isin(["a", "c"]), "good", "bad")
    inspector = train_table(table, labels, method=method)
    assert inspector.record["scores"]["accuracy"] > 0.95
    with pytest.raises(FlawgateError, match='"e" is not a value that the model was trained on'):
        inspector.predict(table.assign(finish="e"))


def test_column_of_serial_numbers_is_refused():
    with pytest.raises(FlawgateError, match='column "serial" holds 100 different texts'):
        table_features(pd.DataFrame({"serial": [f"n{count}" for count in range(100)]}))


def test_copies_join_groups_unless_rows_are_equal_by_chance():
    rows = np.random.default_rng(0).integers(0, 1000, (6, 3))[[0, 1, 2, 3, 4, 5, 0]]
    groups = joined(np.array(list("aabcdef"), object), copies_among(rows))
    assert groups[0] == groups[1] == groups[6] and len(set(groups)) == 5
    assert copies_among(rows % 2) is None


@pytest.mark.parametrize(
    ("guard", "keep", "break_"),
    [
        ("c5=0.2+-0.1", [0.1, 0.3], [np.nextafter(0.1, 0), np.nextafter(0.3, 1)]),
        ("c5 = -1..0.25", [-1, 0.25], [-1.0001, 0.2501]),
        ("c5=..0.2", [0.2], [0.2001]),
        ("c5=0.2", [0.2], [0.2001, 0.1999]),
    ],
)
def test_written_guard_is_exact_and_comes_first(guard, keep, break_):
    table, labels = draw_table()
    inspector = train_table(table.assign(c5=0.2), labels, guards=[guard])
    reasons = [result.reason for result in inspector.inspect(table[: len(keep + break_)].assign(c5=keep + break_))]
    expected = f"c5 is not {guard.partition('=')[2].strip()}"
    assert [reason == expected for reason in reasons] == [False] * len(keep) + [True] * len(break_)


def test_parts_that_break_a_guard_are_rejected_and_not_learned_from():
    table, labels = draw_table({"good": 120, "dent": 30, "legless": 30})
    table["legs"] = np.where(labels == "legless", 1, 2)
    inspector = train_table(table, labels, guards=["legs=2"])
    assert inspector.labels == ("good", "dent")
    assert inspector.record["scores"]["confusion"]["legless"] == {"reject": 30}
    assert inspector.record["scores"]["rejected"]["legs is not 2"] == 30


def test_guard_that_catches_every_flaw_leaves_the_good_parts_to_learn_from():
    table, labels = draw_table()
    inspector = train_table(table.assign(legs=np.where(labels == "good", 2, 1)), labels, guards=["legs=2"])
    assert inspector.record["scores"]["ndr"] == 0 and "good parts alone" in inspector.record["notes"][0]


@pytest.mark.parametrize(
    ("guard", "message"),
    [("c0", "not of the form"), ("c0=big", "not of the form"), ("c00=1", 'did you mean "c0"'), ("c0=2..1", "no value")],
)
def test_malformed_guard_is_refused(guard, message):
    with pytest.raises(FlawgateError, match=message):
        train_table(*draw_table(), guards=[guard])
