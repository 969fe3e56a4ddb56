"""The heater recipe on synthetic heaters."""

from functools import cache

import numpy as np
import pytest
from picture_models import differences, noise

from flawgate.host.synthetic_heaters import draw_heater
from flawgate.models import Camera, find_recipe

RECIPE = find_recipe("heater", Camera())


def features_of(frame):
    return {
        each.name: value * each.unit
        for each, value in zip(RECIPE.source.measures, RECIPE.source.of(frame), strict=True)
    }


def broken_conditions(frame):
    found = features_of(frame)
    return [each.reason for each in RECIPE.all_conditions if not each.low <= found[each.feature.name] <= each.high]


@cache
def good_parts():
    return [features_of(draw_heater(seed=seed)) for seed in range(6)]


def test_the_same_seed_draws_the_same_heater():
    assert np.array_equal(draw_heater("buds", 1), draw_heater("buds", 1))
    assert not np.array_equal(draw_heater("buds", 1), draw_heater("buds", 2))


def test_good_parts_measure_as_they_were_drawn():
    for found in good_parts():
        assert (found["arms"], found["legs.count"], found["boots.count"], found["outside"]) == (7, 2, 2, 0)
        assert found["pair3.distance"] == pytest.approx(96, abs=12)
        assert found["pair3.distance"] - found["pair3.gap_mean"] == pytest.approx(54, abs=5)
        assert found["arm4.axis_slope"] + found["centroid_slope"] == pytest.approx(0.1, abs=0.03)


@pytest.mark.parametrize(
    ("flaw", "names"),
    [
        ("discoloration", ["bright_area"]),
        ("buds", ["greatest_arm.left_bump", "greatest_arm.right_bump"]),
        ("scaled surface", ["greatest_arm.contrast5_mean"]),
    ],
)
def test_a_plain_flaw_stands_out_in_its_own_feature(flaw, names):
    found = features_of(draw_heater(flaw, seed=7, severity=1))
    assert max(found[name] for name in names) > 1.3 * max(good[name] for good in good_parts() for name in names)


def test_each_guard_names_its_fault():
    good = draw_heater()
    one_leg = good.copy()
    one_leg[850:, :512] = 22
    assert broken_conditions(good) == []
    assert broken_conditions(one_leg) == ["not two legs"]
    assert broken_conditions(draw_heater("joined legs", severity=0.9)) == ["not two boots"]
    assert broken_conditions(draw_heater("joined turns", severity=1)) == ["not seven turns"]
    assert broken_conditions(good[:, 200:]) == ["outside the region of interest"]


def test_frames_with_no_heater_are_rejected():
    for frame in np.zeros((1024, 1024), np.uint8), np.full((1, 1), 255), *noise((300, 300), (40, 1100)):
        assert broken_conditions(frame)


@pytest.mark.long
def test_the_gateware_of_all_three_passes():
    frames = [draw_heater("discoloration", severity=1)[200:330, 400:600], draw_heater()[300:380, 420:560]]
    assert differences(RECIPE.measures, frames, 4, (256, 256)) == []
