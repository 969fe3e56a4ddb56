import shutil

import numpy as np
import pytest
from command_line import flawgate
from PIL import Image
from spoiled_frames import spoiled
from training_tables import draw_table, train_table

from flawgate.boards import find_board, least_cost
from flawgate.host import connect, training
from flawgate.host.synthetic import draw_parts, write_parts
from flawgate.models import Inspector
from flawgate.models.classify.room import shape_hash
from flawgate.models.training.options import METHODS
from flawgate.models.vision.measures import Measures
from flawgate.sim import verify

QUICK = "--folds", 3, "--jobs", 1


@pytest.fixture(scope="module", autouse=True)
def cache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(training, "user_cache_path", lambda name: folder)
        yield folder


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    return write_parts(tmp_path_factory.mktemp("parts"), good=120, flawed=40)


@pytest.fixture(scope="module")
def model(pictures, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "parts.flawgate"
    return path, flawgate("train", pictures, "-o", path, "--json", *QUICK).json


def write_table(path, *arguments, **options):
    table, labels = draw_table(*arguments, **options)
    table.assign(label=labels).to_csv(path, index=False)
    return path


def assert_no_spoiled_frame_passes(inspector):
    for seed, frame in enumerate(draw_parts(10, 0, seed=5)[0]):
        frames = spoiled(frame, seed)
        assert [kind for kind, frame in frames.items() if inspector.predict([frame])[0] == "good"] == []


def test_pictures_are_learned_and_the_flaw_is_named(model):
    path, figures = model
    assert {"rows", "accuracy", "auc", "far", "ndr", "lambda", "verdict"} <= set(figures)
    assert figures["rows"] == 160 and figures["auc"] > 0.95 and figures["verdict"] == "not yet shown"
    inspector, (frames, labels) = Inspector.load(path), draw_parts(40, 40, seed=1)
    assert np.mean(inspector.predict(frames) == labels) > 0.8
    assert inspector.source.size <= 64 + len(inspector.record["guarded"]) and inspector.frame_size == (64, 64)


def test_spoiled_frames_do_not_pass(model):
    inspector = Inspector.load(model[0])
    assert_no_spoiled_frame_passes(inspector)
    assert inspector.inspect([np.zeros((64, 64), np.uint8)])[0][::2] == ("reject", "unknown")


def test_model_for_the_smallest_board_fits_it_and_is_still_guarded(pictures):
    inspector, board = training.train(pictures, board="icebreaker", folds=3, jobs=1), find_board("icebreaker")
    assert inspector.board == "icebreaker" and not least_cost(inspector, board).beyond(board.budget)
    assert inspector.record["scores"]["auc"] > 0.9
    assert_no_spoiled_frame_passes(inspector)


def test_training_again_measures_only_what_changed(pictures, model, tmp_path, monkeypatch):
    folder, measured, plain = shutil.copytree(pictures, tmp_path / "parts"), [], Measures.survey
    monkeypatch.setattr(Measures, "survey", lambda *given, **more: measured.append(given) or plain(*given, **more))
    flawgate("train", folder, "-o", tmp_path / "again.flawgate", *QUICK)
    assert measured == [] and (tmp_path / "again.flawgate").read_bytes() == model[0].read_bytes()
    Image.fromarray(draw_parts(1, 0, seed=9)[0][0]).save(min((folder / "good").iterdir()))
    training.train(folder, method="template", folds=3, jobs=1)
    assert len(measured) == 1


def test_copies_of_a_picture_stay_in_one_fold(tmp_path):
    for index, frame in enumerate(draw_parts(40, 0)[0]):
        for copy in range(3):
            (folder := tmp_path / ("cup", "mug")[index % 2]).mkdir(exist_ok=True)
            Image.fromarray(frame).save(folder / f"{index}-{copy}.{('png', 'bmp', 'tif')[copy]}")
    assert training.train(tmp_path, method="template", folds=3, jobs=1).record["scores"]["accuracy"] < 0.75


def test_picture_with_two_labels_is_refused(pictures, tmp_path):
    folder = shutil.copytree(pictures, tmp_path / "parts")
    shutil.copy(flawed := min((folder / "spot").iterdir()), folder / "good" / "misfiled.png")
    error = flawgate("train", folder, "-o", tmp_path / "m.flawgate").err
    assert str(flawed) in error and 'misfiled.png ("good")' in error and "same picture" in error


def test_area_outside_the_roi_is_not_inspected(pictures):
    inspector = training.train(pictures, roi=(0, 0, 64, 40), method="template", select="none", folds=3, jobs=1)
    frame = np.vstack([draw_parts(1, 0, seed=5)[0][0]] * 2)
    outside, inside = frame.copy(), frame.copy()
    outside[100:], inside[:3] = 0, 0
    plain, *others = inspector.inspect([frame, outside, inside])
    assert others[0] == plain and plain.label == "good" != others[1].label
    assert inspector.record["roi"] == [0, 0, 64, 40]


def test_deep_pictures_keep_their_depth(tmp_path):
    for index, (frame, label) in enumerate(zip(*draw_parts(12, 8), strict=True)):
        (tmp_path / label).mkdir(exist_ok=True)
        Image.fromarray(frame.astype(np.uint16) << 4).save(tmp_path / label / f"{index}.png")
    assert training.train(tmp_path, bits=12, method="template", folds=3, jobs=1).source.camera.bits == 12
    outcome = flawgate("train", tmp_path, "-o", tmp_path / "m.flawgate", "--bits", 10, *QUICK)
    assert outcome.status == 1 and ".png" in outcome.err and "beyond 10 bits" in outcome.err


def test_pictures_train_a_model_for_the_same_circuit(model, tmp_path):
    folder = write_parts(tmp_path / "parts", good=60, flawed=30, seed=3, strength=0.6)
    figures = flawgate("train", folder, "-o", tmp_path / "new.flawgate", "--like", model[0], "--json", *QUICK).json
    old, new = Inspector.load(model[0]), Inspector.load(figures["model"])
    assert shape_hash(new) == shape_hash(old) and new.hash != old.hash and figures["auc"] > 0.9


@pytest.mark.parametrize(
    "flags", [*(("--method", method) for method in METHODS), ("--flaws", "each"), ("--good-only",)]
)
def test_harder_and_larger_table_trains_a_model_for_the_same_circuit(flags, tmp_path):
    old, new = tmp_path / "old.flawgate", tmp_path / "new.flawgate"
    first = write_table(tmp_path / "first.csv", {"good": 30, "dent": 10, "burn": 10}, columns=3, shift=8)
    second = write_table(tmp_path / "second.csv", {"good": 200, "dent": 60, "burn": 60}, columns=3, shift=4, seed=1)
    assert flawgate("train", first, "-o", old, "--far", 5, "--guard", "c2=-2..9", *flags, *QUICK).status == 0
    figures = flawgate("train", second, "-o", new, "--like", old, "--json", *QUICK).json
    assert shape_hash(Inspector.load(new)) == shape_hash(Inspector.load(old))
    assert figures["auc"] > 0.8 and figures["far_limit"] == 0.05 and figures["rejected"]["c2 is not -2..9"] > 0


def test_what_the_circuit_cannot_hold_is_refused(tmp_path):
    old, data = tmp_path / "old.flawgate", write_table(tmp_path / "first.csv")
    assert "Verdict" in flawgate("train", data, "-o", old, *QUICK).out

    def error(data, *flags):
        return flawgate("train", data, "-o", tmp_path / "new.flawgate", "--like", old, *flags).err

    assert "which --method would change" in error(data, "--method", "boxes")
    assert "number of classes" in error(write_table(tmp_path / "more.csv", {"good": 20, "dent": 9, "burn": 9}))
    assert 'row 122, column "c0": the value lies beyond' in error(write_table(tmp_path / "far.csv", shift=1e4))


def test_auto_prints_each_method_with_its_cost(tmp_path):
    data = write_table(tmp_path / "parts.csv", {"good": 30, "dent": 15}, columns=2)
    lines = flawgate("train", data, "-o", tmp_path / "m.flawgate", "--method", "auto", *QUICK).out.splitlines()
    assert "Lambda" in lines[0] and "LUTs" in lines[0]
    assert tuple(line.split()[0] for line in lines[1:7]) == METHODS


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--roi", "1,2,3"), "--roi takes left, top, width and height"),
        (("--roi", "10,10,60,40"), "is no area of pictures of 64 × 64"),
        (("--roi", "20,20,14,14"), "the recipe needs"),
        (("--far", 0), "FAR limit"),
        (("--good", "fine"), 'no part is labelled "fine"'),
        (("--folds", 1), "at least 2 folds"),
        (("--board", "abacus"), "abacus"),
        (("--guard", "frame.grey.mean=0..5"), "the guards reject all"),
    ],
)
def test_wrong_option_is_named_and_nothing_is_written(pictures, tmp_path, flags, message):
    outcome = flawgate("train", pictures, "-o", tmp_path / "m.flawgate", *flags)
    assert outcome.status == 1 and message in outcome.err and not list(tmp_path.iterdir())


def test_missing_value_is_named(tmp_path):
    table, labels = draw_table()
    table.loc[12, "c3"] = np.nan
    table.assign(label=labels).to_csv(tmp_path / "parts.csv", index=False)
    outcome = flawgate("train", tmp_path / "parts.csv", "-o", tmp_path / "m.flawgate")
    assert 'parts.csv, row 14, column "c3": the value is missing' in outcome.err


@pytest.mark.long
@pytest.mark.parametrize(
    "options", [*({"method": method} for method in METHODS), {"flaws": "each"}, {"good_only": True}], ids=str
)
def test_every_method_verifies_and_runs_on_the_virtual_board(options):
    table, labels = draw_table({"good": 60, "dent": 20, "burn": 20}, columns=3, shift=4)
    table["finish"] = np.resize(["matt", "gloss", "raw"], len(table))
    inspector = train_table(table, labels, guards=["c2=-2..9"], entries=24, **options)
    assert verify(inspector, table).mismatches == 0
    with connect("sim", inspector) as board:
        assert board.predict(table).tolist() == inspector.predict(table).tolist()
