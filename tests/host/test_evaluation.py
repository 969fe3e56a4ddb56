import cv2
import numpy as np
import pytest
from command_line import flawgate
from trained import FAINT, faint_model

from flawgate.host import evaluate, move_threshold
from flawgate.host.operating_point import threshold_of
from flawgate.host.synthetic import draw_parts, write_parts
from flawgate.models import FlawgateError, Inspector


def test_figures_are_those_of_the_new_pictures_alone(tmp_path):
    faint_model().save(tmp_path / "m.flawgate")
    write_parts(tmp_path / "parts", 20, 10, seed=1, **FAINT)
    cv2.imwrite(tmp_path / "parts/good/renamed.bmp", draw_parts(1, 0, **FAINT)[0][0])
    pictures, labels = draw_parts(20, 10, seed=1, **FAINT)
    passed = faint_model().predict(pictures) == "good"
    figures = flawgate("evaluate", tmp_path / "m.flawgate", tmp_path / "parts", "--json").json
    assert (figures["rows"], figures["trained_on"], figures["out_of_fold"]) == (30, 1, False)
    assert (figures["far"], figures["ndr"]) == (np.mean(~passed[:20]), np.mean(passed[20:]))
    assert figures["accuracy"] == pytest.approx(np.mean(passed == np.equal(labels, "good")))
    assert "trained on 1 of the 31 pictures" in flawgate("evaluate", tmp_path / "m.flawgate", tmp_path / "parts").out


def test_training_pictures_get_their_out_of_fold_figures(tmp_path):
    done = evaluate(faint_model(), write_parts(tmp_path, 60, 30, **FAINT))
    assert done.out_of_fold and "trained on all 90" in done.notes[0]
    assert done.score.confusion == faint_model().record["scores"]["confusion"]
    assert done.results != faint_model().inspect(done.data.parts)


def test_good_parts_under_another_name_are_not_counted_as_flawed(tmp_path):
    (write_parts(tmp_path, 2, 2, seed=1) / "good").rename(tmp_path / "OK")
    with pytest.raises(FlawgateError, match='calls good parts "good", not "OK"'):
        evaluate(faint_model(), tmp_path)


def test_moved_threshold_decides_the_same_scores_anew(tmp_path):
    pictures, _ = draw_parts(20, 20, seed=1, **FAINT)
    before = faint_model().inspect(pictures)
    at = float(np.quantile([result.score for result in before], 0.25))
    faint_model().save(tmp_path / "m.flawgate")
    assert flawgate("threshold", tmp_path / "m.flawgate", "--at", at, "-o", tmp_path / "n.flawgate").status == 0
    after = Inspector.load(tmp_path / "n.flawgate").inspect(pictures)
    assert [result.label == "good" for result in after] == [each.score <= at and not each.reason for each in before]
    assert after != before


def test_stricter_ndr_costs_false_alarms_and_the_record_follows(tmp_path):
    before, after = faint_model(), move_threshold(faint_model(), far=0.5, ndr=0.02)
    assert threshold_of(after) < threshold_of(before)
    old, new = before.record["scores"], after.record["scores"]
    assert new["far"] > old["far"] and new["ndr"] < old["ndr"] and new["far_limit"] == 0.5
    assert evaluate(after, write_parts(tmp_path, 60, 30, **FAINT)).score.confusion == new["confusion"]


@pytest.mark.parametrize("at", [1e30, float("nan")])
def test_threshold_that_no_score_reaches_is_refused(at):
    with pytest.raises(FlawgateError, match="scores lie from"):
        move_threshold(faint_model(), at=at)
