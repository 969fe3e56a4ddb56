import json

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from flawgate.models import FlawgateError, Result
from flawgate.models.scoring import Limits, Rate, Score, auc, score


def scored(good_parts, false_alarms, flawed_parts, escapes):
    truth = ["good"] * good_parts + ["bad"] * flawed_parts
    given = (
        ["bad"] * false_alarms + ["good"] * (good_parts - false_alarms + escapes) + ["bad"] * (flawed_parts - escapes)
    )
    return score(truth, [Result(label, float(label == "bad"), None) for label in given], "good")


@pytest.mark.parametrize(("mistakes", "parts"), [(0, 1), (0, 299), (3, 432), (20, 20), (48, 245)])
def test_bounds_are_exact_and_one_sided(mistakes, parts):
    rate = Rate(mistakes, parts, 0.01)
    assert rate.upper == pytest.approx(binomtest(mistakes, parts, alternative="less").proportion_ci().high)
    assert rate.lower == pytest.approx(binomtest(mistakes, parts, alternative="greater").proportion_ci().low)


def test_lambda_is_the_worse_rate_over_its_limit():
    result = scored(200, 1, 50, 15)
    assert (result.far.value, result.ndr.value, result.lambda_) == pytest.approx((0.005, 0.3, 1.5))
    assert result.accuracy == pytest.approx(234 / 250)


@pytest.mark.parametrize(
    ("counts", "verdict", "needed"),
    [
        ((299, 0, 14, 0), "shown", (0, 0)),
        ((298, 0, 10, 0), "not yet shown", (1, 4)),
        ((100, 1, 100, 0), "not yet shown", (373, 0)),
        ((100, 5, 100, 0), "failed", (0, 0)),
        ((1000, 0, 100, 40), "failed", (0, 0)),
    ],
)
def test_verdict_has_three_values(counts, verdict, needed):
    figures = scored(*counts).to_json()
    assert (figures["verdict"], figures["good_parts_needed"], figures["flawed_parts_needed"]) == (verdict, *needed)
    assert f"Verdict   {verdict}:" in scored(*counts).text()


def test_auc_matches_scikit_learn_with_ties():
    random = np.random.default_rng(0)
    flawed, scores = random.random(300) < 0.3, random.integers(0, 6, 300)
    assert auc(flawed, scores) == pytest.approx(roc_auc_score(flawed, scores))


def test_rejected_part_is_flawed_and_has_the_top_rank():
    results = [Result("good", 0.0, None), Result("reject", -9.0, "unknown"), Result("dent", 1.0, None)]
    result = score(["good", "crack", "crack"], results, "good")
    assert (result.auc, result.accuracy, result.label_accuracy) == pytest.approx((1, 1, 1 / 3))
    assert result.rejected == {"unknown": 1}
    assert score(["crack", "good", "crack"], results, "good").guard_false_alarms == 1


def test_good_parts_alone_show_nothing():
    result = scored(1000, 0, 0, 0)
    assert (result.auc, result.lambda_, result.verdict) == (None, None, "not yet shown")
    assert "there are no flawed parts" in result.text()


def test_recognition_has_accuracy_alone():
    result = score([3, 7, 7], [Result(3, 0.0, None)] * 3)
    assert result.to_json() == {
        "rows": 3,
        "accuracy": 1 / 3,
        "confusion": {"3": {"3": 1}, "7": {"3": 2}},
        "rejected": {},
    }


def test_score_survives_json():
    result = scored(200, 1, 50, 15)
    assert Score.from_json(json.loads(json.dumps(result.to_json(), allow_nan=False))) == result


@pytest.mark.parametrize("far", [0, 1, -0.1, float("nan")])
def test_impossible_limit_is_refused(far):
    with pytest.raises(FlawgateError, match="FAR limit"):
        Limits(far=far)
