import numpy as np
import pytest
from training_tables import draw_table, read_columns, train_table

from flawgate.models import FlawgateError, Resources
from flawgate.models.model_file import to_bytes
from flawgate.models.scoring import Limits, score
from flawgate.models.training import procedure
from flawgate.models.training.digests import out_of_fold, places_in_training, trained_on
from flawgate.models.training.methods import BY_NAME
from flawgate.models.training.options import METHODS, Room
from flawgate.models.training.sizing import sizes
from flawgate.models.training.summary import comparison, summary

FLAWS = {"good": 120, "dent": 30, "scratch": 30}


def memory_room(words):
    """A board that holds so many stored values."""

    def cost(inspector):
        return Resources(brams=sum(sizes(inspector)) * inspector.decision.machines[0].source.size)

    return Room("small", Resources(brams=words), cost)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "counts",
    [{"dent": 40, "good": 120}, FLAWS, {"cup": 40, "mug": 40}, {"cup": 40, "mug": 40, "jug": 40}],
    ids=["one flaw", "two flaws", "two kinds", "three kinds"],
)
def test_every_method_labels_fresh_parts(method, counts):
    inspector = train_table(*draw_table(counts, columns=3, shift=9), method=method)
    table, labels = draw_table(counts, columns=3, shift=9, seed=1)
    assert np.mean(inspector.predict(table) == labels) > 0.9
    assert inspector.record["scores"]["accuracy"] > 0.9
    assert inspector.good == ("good" if "good" in counts else None)
    if inspector.good:
        scores = np.array([result.score for result in inspector.inspect(table)])
        assert np.median(scores[labels == "good"]) < np.median(scores[labels != "good"])


@pytest.mark.parametrize("method", METHODS)
def test_part_far_from_all_that_was_seen_is_unknown(method):
    table, labels = draw_table(columns=4)
    inspector = train_table(table.assign(constant=7), labels, method=method, features=1)
    for column in [*table, "constant"]:  # also those that the classifier does not read
        for value in -1e3, 1e3, -1e300, 1e300:
            (result,) = inspector.inspect(table[:1].assign(constant=7).assign(**{column: value}))
            assert (result.label, result.reason) == ("reject", "unknown")


def test_part_outside_the_good_envelope_never_passes():
    table, labels = draw_table()
    table.loc[labels == "dent", "c5"] *= 20
    inspector = train_table(table, labels, features=1)
    assert read_columns(inspector) == {"c0"}
    assert inspector.inspect(table[:1].assign(c5=15.0))[0][::2] == ("reject", "unknown")
    assert inspector.inspect(table[:1].assign(c5=15.0, c0=6.0))[0][::2] == ("dent", None)


def test_margin_widens_for_long_tails():
    table, labels = draw_table({"good": 600, "dent": 60})
    plain = train_table(table, labels).record
    tailed = train_table(np.exp(2 * table), labels).record
    assert plain["settings"]["greatest_margin"] <= 0.5 < tailed["settings"]["greatest_margin"]
    assert tailed["scores"]["guard_false_alarms"] <= 4


@pytest.mark.parametrize("options", [{}, {"select": "floating"}], ids=str)
def test_selection_on_shuffled_labels_reports_chance(options):
    table, labels = draw_table({"cup": 50, "mug": 50}, columns=60, shift=0)
    inspector = train_table(table, labels, features=5, **options)
    assert 0.35 < inspector.record["scores"]["accuracy"] < 0.65
    assert np.mean(inspector.predict(table) == labels) > 0.7  # there was room to be fooled


def test_groups_stay_in_one_fold():
    table, labels = draw_table({"cup": 40, "mug": 40}, shift=0)
    rows = np.repeat(np.arange(80), 4)
    twins = table.iloc[rows] + np.random.default_rng(0).normal(0, 0.01, (320, 6))
    assert train_table(twins, labels[rows], method="template").record["scores"]["accuracy"] > 0.9
    assert train_table(twins, labels[rows], rows, method="template").record["scores"]["accuracy"] < 0.65


def test_threshold_follows_the_limits():
    parts = draw_table({"good": 300, "dent": 300}, columns=2, shift=2)
    strict, lax = (
        train_table(*parts, limits=Limits(*limits)).record["scores"] for limits in ((0.02, 0.5), (0.5, 0.02))
    )
    assert strict["far"] < 0.05 and lax["ndr"] < 0.05
    assert strict["lambda"] < 2 and lax["lambda"] < 2


def test_seed_decides_the_bytes_and_the_number_of_jobs_does_not(monkeypatch):
    monkeypatch.setattr(procedure, "SMALL", 0)
    parts = draw_table(shift=2)
    first = to_bytes(train_table(*parts, features=3))
    assert first == to_bytes(train_table(*parts, features=3, jobs=2))
    assert first != to_bytes(train_table(*parts, features=3, seed=1))


@pytest.mark.parametrize("method", METHODS)
def test_model_is_shrunk_to_the_budget_and_the_cost_is_printed(method):
    parts, room = draw_table({"good": 150, "dent": 100}, columns=3, shift=2), memory_room(3 * 12)
    inspector = train_table(*parts, method=method, room=room, select="none")
    shrunk = inspector.record["shrunk"]
    assert room.holds(inspector) and shrunk["from"] > 12 >= shrunk["to"] == sum(sizes(inspector))
    assert shrunk["auc"] == train_table(*parts, method=method, select="none").record["scores"]["auc"]
    assert inspector.record["scores"]["auc"] > (shrunk["auc"] - 0.02 if method == "svm" else 0.65)
    assert f"Shrunk from {shrunk['from']} " in summary(inspector)


def test_selection_takes_the_cheap_twin_of_a_feature_that_does_not_fit():
    table, labels = draw_table()
    table["cheap"] = table.c0 + np.random.default_rng(1).normal(0, 0.5, len(table))
    room = Room("small", Resources(luts=10), lambda model: Resources(luts=99 if "c0" in read_columns(model) else 1))
    columns = read_columns(train_table(table, labels, room=room))
    assert "cheap" in columns and "c0" not in columns


def test_board_that_holds_nothing_is_refused_by_name():
    with pytest.raises(FlawgateError, match=r"even a model of one feature does not fit small: it needs 48 brams of 1"):
        train_table(*draw_table(), room=memory_room(1))


@pytest.mark.parametrize("select", ["relevance", "floating"])
def test_each_flaw_gets_its_own_features_and_links_hold(select):
    parts = draw_table(FLAWS, columns=10)
    options = {"select": select, "features": 2, "links": ["c[19]"]}
    assert {"c0", "c1", "c9"} <= read_columns(train_table(*parts, flaws="union", **options))
    each = train_table(*parts, flaws="each", **options)
    assert "c0" in read_columns(each, 0) and read_columns(each, 1) == {"c1", "c9"}
    table, labels = draw_table(FLAWS, columns=10, seed=1)
    assert np.mean(each.predict(table) == labels) > 0.9


def test_flaw_seen_once_does_not_stop_training():
    inspector = train_table(*draw_table({**FLAWS, "burn": 1}))
    assert inspector.labels == ("good", "burn", "dent", "scratch")


@pytest.mark.parametrize("method", ["svm", "template"])
def test_good_parts_alone_teach_what_is_not_good(method):
    table, labels = draw_table({"good": 200, "dent": 50}, columns=3, shift=0)
    table["c1"] = table.c0 * np.where(labels == "good", 1, -1) + table.c1 / 20  # within the envelope, column by column
    alone = train_table(table[labels == "good"], labels[labels == "good"], method=method)
    assert alone.record["scores"]["ndr"] is None and alone.record["scores"]["far"] < 0.04
    assert "only one class" in summary(alone)
    assert np.mean(alone.predict(table[(labels == "dent") & (table.c0.abs() > 1.3)]) == "flawed") > 0.8
    scored = train_table(table, labels, method=method, good_only=True)
    assert (
        scored.hash
        == train_table(table, np.where(labels == "good", "good", "other"), method=method, good_only=True).hash
    )
    assert scored.labels == ("good", "flawed") and scored.record["scores"]["auc"] > 0.7


def test_auto_keeps_the_best_and_reports_the_figure_of_choosing():
    table, labels = draw_table({"cup": 30, "mug": 30}, shift=0, seed=2)
    inspector = train_table(table, labels, method="auto")
    methods = inspector.record["methods"]
    best = max(figures["accuracy"] for figures in methods.values())
    assert tuple(methods) == METHODS and methods[inspector.record["method"]]["accuracy"] == best
    assert inspector.record["scores"]["accuracy"] < best
    assert [row[-1] for row in comparison(inspector)[1]].count("kept") == 1


def test_auto_passes_over_a_method_that_does_not_fit():
    def cost(inspector):
        return Resources(luts=2 if inspector.decision.machines[0].kind == "boxes" else 1)

    inspector = train_table(*draw_table(columns=2), method="auto", room=Room("small", Resources(luts=1), cost))
    assert inspector.record["method"] in ("svm", "template")
    assert "does not fit small" in inspector.record["methods"]["trees"]["refused"]


def test_large_table_is_sampled_and_says_so(monkeypatch):
    monkeypatch.setattr(BY_NAME["template"], "most_rows", 60)
    inspector = train_table(*draw_table({"good": 400, "dent": 12}), method="template")
    assert sizes(inspector)[0] < 80 and "sample of about 60 parts" in summary(inspector)
    assert inspector.record["scores"]["rows"] == 412 and inspector.record["scores"]["ndr"] < 0.2


def test_model_knows_its_training_parts_and_how_they_fared_when_held_out():
    table, labels = draw_table(shift=2)
    inspector = train_table(table, labels)
    assert places_in_training(inspector, inspector.features(table[::-1])).tolist() == list(range(160))[::-1]
    assert not trained_on(inspector, inspector.features(draw_table(seed=1)[0])).any()
    truth, results = out_of_fold(inspector)
    assert truth == labels.tolist() and score(truth, results, "good").to_json() == inspector.record["scores"]
    threshold = inspector.decision.threshold * inspector.score_unit
    assert all((result.score > threshold) == (result.label == "dent") for result in results if not result.reason)


@pytest.mark.parametrize(
    ("counts", "options", "message"),
    [
        ({"dent": 20}, {}, 'only one class, "dent"'),
        ({"good": 20}, {"method": "trees"}, "only class to learn from, and that needs --method svm or template"),
        ({"good": 20, "reject": 20}, {}, 'a class is named "reject"'),
        ({"good": 20, "OK": 20}, {}, "sounds good: choose with --good"),
        ({"good": 20, "dent": 4}, {"folds": 5}, r'class "dent": 4 part\(s\), too few for 5 folds.*--folds 4'),
        ({"good": 20, "dent": 3}, {"folds": 2}, "too few for 2 folds"),
        ({"good": 20, "dent": 20}, {"groups": np.arange(40) // 10}, r"20 part\(s\) in 2 group"),
        ({"good": 20, "dent": 20, "burn": 2}, {"flaws": "each"}, 'class "burn": 2 part'),
        ({"cup": 20, "mug": 20}, {"flaws": "union"}, "needs a good class"),
        ({"cup": 20, "mug": 20}, {"good_only": True}, "needs a good class"),
        ({"good": 20, "dent": 20}, {"method": "forest"}, '--method is "forest": choose svm'),
        ({"good": 20, "dent": 20}, {"links": ["arm*"]}, "matches no feature"),
        ({"good": 20, "dent": 20}, {"guards": ["c1=100"]}, 'the guards reject all parts labelled "good"'),
        (dict.fromkeys(map(str, range(300)), 1), {"shift": 0}, "300 classes"),
    ],
)
def test_parts_that_cannot_be_learned_from_are_refused(counts, options, message):
    table, labels = draw_table(counts, columns=len(counts) + 1, shift=options.pop("shift", 6))
    with pytest.raises(FlawgateError, match=message):
        train_table(table, labels, **options)
