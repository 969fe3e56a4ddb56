"""``board.stream``."""

import csv
import itertools
import runpy
import threading
import warnings
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from linked import FRAME_PLAN, ROW_PLAN, Pipe, frame_model, frames, row_model, rows

from flawgate.host import LineWarning, connect, read_picture
from flawgate.host.link.feed import Arrival
from flawgate.host.link.triggers import Triggers
from flawgate.models import FlawgateError
from flawgate.models.errors import PartError

pytestmark = pytest.mark.filterwarnings("ignore:.*rejected as unknown")


@pytest.fixture
def board():
    with connect("sim", frame_model(), plan=FRAME_PLAN) as board:
        yield board


def test_result_comes_before_the_next_frame_does(board):
    answered = threading.Semaphore(0)

    def camera():
        for frame in frames(5):
            yield frame
            assert answered.acquire(timeout=30)

    results = [answered.release() or result for result in board.stream(camera())]
    assert results == frame_model().inspect(frames(5))


def test_camera_may_fill_the_same_array_again(board):
    parts, shared = [frame[:, :10] for frame in frames(20)], np.zeros((12, 10, 1), np.uint8)
    assert list(board.stream(np.copyto(shared, part) or shared for part in parts)) == frame_model().inspect(parts)


def test_endless_source_is_read_only_a_little_ahead_and_can_be_left(board):
    read, frame = itertools.count(), frames(1, (200, 200))[0]
    stream = board.stream(frame for _ in read)
    assert len(list(itertools.islice(stream, 10))) == 10 and next(read) < 30
    assert board.inspect(frames(3)) == frame_model().inspect(frames(3))
    with pytest.raises(FlawgateError, match="this stream has ended"):
        list(stream)


def test_results_before_a_bad_frame_or_a_failing_source_are_given_first(board):
    def failing():
        yield from frames(3)
        raise OSError("the camera is gone")

    for source, error, message in (failing(), OSError, "camera"), ([*frames(3), None], PartError, "part 4"):
        results = []
        with pytest.raises(error, match=message):
            results.extend(board.stream(source))
        assert results == frame_model().inspect(frames(3))


def test_rows_stream_singly_by_name_or_in_tables_through_damage():
    model, parts = row_model(), rows(9000)
    table, wanted = pd.DataFrame(parts, columns=model.feature_names).iloc[:, ::-1], model.inspect(parts)
    with connect(Pipe(model, ROW_PLAN, 1e-4), model) as board:
        for source in iter(parts), table, table.to_dict("records"), np.array_split(parts, 7):
            assert list(board.stream(source)) == wanted
        results = []
        with pytest.raises(PartError, match='part 51: column "x0": "n/a"'):
            results.extend(board.stream([*parts[:50], ["n/a"] * 7, *parts]))
        assert results == wanted[:50]


def test_log_grows_and_rejects_are_saved(board, tmp_path):
    log, parts = tmp_path / "new" / "log.csv", frames(4)
    results = [*board.stream(parts, log=log, rejects=tmp_path / "rejects"), *board.stream(parts[:1], log=log)]
    with log.open(newline="") as file:
        lines = list(csv.DictReader(file))
    assert [(line["label"], float(line["score"]), None) for line in lines] == results
    assert [line["part"] for line in lines] == list("12341")
    assert all(frame_model().hash.hex().startswith(line["model"]) and pd.Timestamp(line["time"]).tz for line in lines)
    saved = sorted((tmp_path / "rejects").iterdir())
    assert [path.stem.split("-")[-1] for path in saved] == ["part2", "part4"]
    assert all(np.array_equal(read_picture(path), part[:, :, 0]) for path, part in zip(saved, parts[1::2], strict=True))


def test_another_file_is_not_taken_for_a_log(board, tmp_path):
    (tmp_path / "labels.csv").write_text("file,label\n")
    with pytest.raises(FlawgateError, match="is not a log"):
        list(board.stream(frames(1), log=tmp_path / "labels.csv"))
    assert (tmp_path / "labels.csv").read_text() == "file,label\n"


def test_frequent_unknown_warns_once_and_rare_unknown_never():
    model, parts = row_model(), rows(500)
    strange, usual = (parts[(model.predict(parts) == "reject") == rejected][0] for rejected in (True, False))
    with connect("sim", model, plan=ROW_PLAN) as board, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", LineWarning)
        list(board.stream(([usual] * 19 + [strange]) * 30))
        assert not caught
        list(board.stream([usual] * 200 + [usual, strange] * 100))
    assert [str(warning.message)[:45] for warning in caught] == ["after 220 parts, 10 of the last 19 were rejec"]


def test_trigger_whose_frame_was_dropped_expires_but_one_in_a_backlog_does_not():
    triggers = Triggers(65534, camera_delay=0.25)
    triggers.observe(65535, now=1)
    triggers.observe(0, now=2)
    assert triggers.claim(Arrival(None, asked=0, came=2.1)) == 0
    triggers.observe(1, now=3)
    triggers.observe(2, now=4)
    with pytest.warns(LineWarning, match="behind the triggers at part 1"):
        assert triggers.claim(Arrival(None, asked=4.1, came=4.1)) is None
    assert triggers.claim(Arrival(None, asked=4.1, came=4.1)) == 2


def test_camera_example_reads_a_video_file(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    frame_model().save("model.flawgate")
    video = cv2.VideoWriter("parts.avi", cv2.VideoWriter.fourcc(*"MJPG"), 10, (32, 24))
    for level in 40, 220, 60:
        video.write(np.full((24, 32, 3), level, np.uint8))
    video.release()
    runpy.run_path(str(Path(__file__).parents[3] / "examples" / "camera.py"))["main"]("model.flawgate", "parts.avi")
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == ["good", "flawed", "good"]
    assert len(list(Path("rejects").iterdir())) == 1 and len(Path("results.csv").read_text().splitlines()) == 4
