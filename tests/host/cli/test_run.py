import cv2
import numpy as np
import pytest
from command_line import flawgate
from linked import frame_model, frames

from flawgate.host import Connection


@pytest.fixture
def job(tmp_path):
    frame_model().save(tmp_path / "model.flawgate")
    (tmp_path / "parts").mkdir()
    for place, frame in enumerate(frames(4)):
        cv2.imwrite(str(tmp_path / "parts" / f"{place}.png"), frame)
    return tmp_path / "model.flawgate", tmp_path / "parts"


def test_run_answers_as_predict_does(job, tmp_path):
    ran, predicted = (flawgate(name, *job, "--json", "-o", tmp_path / f"{name}.csv") for name in ("run", "predict"))
    assert (ran.status, ran.json["mismatches"], ran.json["decisions"]) == (0, 0, predicted.json["decisions"])
    assert ran.json["clocks"] > sum(frame.size for frame in frames(4))
    assert (tmp_path / "run.csv").read_bytes() == (tmp_path / "predict.csv").read_bytes()


def test_one_wrong_bit_of_a_score_fails_the_run(job, monkeypatch):
    plain = Connection._decide
    monkeypatch.setattr(Connection, "_decide", lambda *given: plain(*given) ^ np.outer([0, 0, 1, 0], [0, 1, 0]))
    ran = flawgate("run", *job)
    assert ran.status == 1 and "1 mismatch " in ran.out and "2.png: the board gave" in ran.err


@pytest.mark.parametrize("content", [b"\x89PNG\r\n\x1a\n", cv2.imencode(".png", np.zeros((9, 1100), np.uint8))[1]])
def test_unreadable_or_oversized_picture_is_named(job, content, tmp_path):
    (job[1] / "5 odd.png").write_bytes(content)
    ran = flawgate("run", *job, "-o", tmp_path / "out.csv")
    assert ran.status == 1 and "5 odd.png: " in ran.err and not ran.out and not (tmp_path / "out.csv").exists()


def test_layout_options_are_refused_for_a_real_board(job, tmp_path):
    assert "layout is fixed" in flawgate("run", *job, "--device", tmp_path / "port", "--pixels", "2").err
