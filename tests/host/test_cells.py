"""The learned cell stage as users meet it: masks, positions, maps, the report, and areas that are ignored."""

import numpy as np
import pytest
from command_line import flawgate
from PIL import Image
from sklearn.metrics import roc_auc_score

from flawgate.host import FlawFinder, connect, read_data, read_picture, train
from flawgate.host.synthetic import draw_part, draw_parts, write_parts
from flawgate.models import Camera, FlawgateError, Inspector
from flawgate.models.ignoring import ignored, ignoring
from flawgate.models.recipe import Recipe, find_recipe
from flawgate.models.training import procedure
from flawgate.models.training.cells import lessons
from flawgate.models.training.digests import trained_on
from flawgate.models.vision.zone import Zone
from flawgate.sim import verify

SIZE = 80, 64
QUICK = {"folds": 3, "jobs": 1}


def write_marked(folder, good=50, flawed=40):
    """Flawed parts have a second, harmless blot in a corner. Only a mask tells it from the flaw."""
    rows = ["file,label,mask"]
    for seed in range(good + flawed):
        frame, mask = draw_part(None if seed < good else "spot", seed, SIZE)
        if seed >= good:
            frame[2:8, 2:8] = 0
            Image.fromarray(mask // 255).save(folder / f"mask{seed}.png")
        Image.fromarray(frame).save(folder / f"{seed}.png")
        rows.append(f"{seed}.png,good," if seed < good else f"{seed}.png,spot,mask{seed}.png")
    (folder / "labels.csv").write_text("\n".join(rows))
    return folder


def misses(inspector, change=lambda frame: None):
    """How far the position lies from the nearest flawed pixel, in new parts."""
    distances = []
    for seed in range(1000, 1020):
        frame, mask = draw_part("spot", seed, SIZE)
        change(frame)
        position = FlawFinder.of(inspector).map(frame).position or (-99, -99)
        distances.append(np.hypot(*(np.argwhere(mask) - position[::-1]).T).min())
    return np.array(distances)


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    return write_parts(tmp_path_factory.mktemp("parts"), 70, 60, size=SIZE)


@pytest.fixture(scope="module")
def model(parts, tmp_path_factory):
    train(parts, **QUICK).save(path := tmp_path_factory.mktemp("model") / "cells.flawgate")
    return path


def test_labels_alone_teach_where_the_flaw_is(model):
    assert np.mean(misses(Inspector.load(model)) < 12) >= 0.85


def test_masks_teach_which_blot_is_the_flaw(tmp_path):
    inspector = train(write_marked(tmp_path), select="none", **QUICK)
    assert np.mean(misses(inspector, lambda frame: frame[2:8, 2:8].fill(0)) < 12) >= 0.85


def test_mask_of_another_size_is_refused(tmp_path):
    Image.new("L", (10, 20), 255).save(write_marked(tmp_path, 4, 4) / "mask5.png")
    with pytest.raises(FlawgateError, match=r"5\.png: the picture is 80 × 64, and its mask is 10 × 20"):
        train(tmp_path, **QUICK)


@pytest.mark.parametrize("folds", [2, 4])
def test_classifier_never_sees_scores_that_the_stage_learned_by_heart(tmp_path, monkeypatch, folds):
    for index, frame in enumerate(draw_parts(120, 0, size=(48, 48))[0]):  # the labels mean nothing
        (folder := tmp_path / ("good", "bad")[index % 2]).mkdir(exist_ok=True)
        Image.fromarray(frame).save(folder / f"{index}.png")
    seen = []
    monkeypatch.setattr(procedure, "lessons", lambda *given: seen.extend(lessons(*given)) or seen)
    assert not FlawFinder.of(train(tmp_path, folds=folds, jobs=1))
    flawed, odds = seen[0].examples.flawed, seen[0].features.source.names.index("cells.odds.mean")
    assert roc_auc_score(flawed, seen[-1].words[:, odds]) > 0.85
    assert all(roc_auc_score(flawed, lesson.examples.words[:, odds]) < 0.65 for lesson in seen)


def test_model_knows_the_parts_that_taught_it(parts, model):
    inspector = Inspector.load(model)
    assert trained_on(inspector, inspector.features(read_data(parts).parts)).all()


def test_predict_gives_positions_and_writes_maps(model, tmp_path):
    (folder := tmp_path / "new").mkdir()
    flawed, mask = draw_part("spot", 1000, SIZE)
    Image.fromarray(draw_part(None, 1001, SIZE)[0]).save(folder / "a.png")
    Image.fromarray(flawed).save(folder / "b.png")
    good, bad = flawgate("predict", model, folder, "--maps", tmp_path / "maps", "--json").json["decisions"]
    y, x = np.argwhere(mask).mean(axis=0).astype(int)
    assert (good["x"], good["y"]) == (None, None) and np.hypot(bad["x"] - x, bad["y"] - y) < 12
    red, green, _ = read_picture(tmp_path / "maps" / "2-b.png")[y, x].astype(int)
    assert red > green + 20 and (tmp_path / "maps" / "1-a.png").exists()
    assert "among the parts" in flawgate("predict", model, folder, "--maps", folder / "maps").err


def test_report_shows_the_maps_of_mistakes(model, tmp_path):
    faint = write_parts(tmp_path / "faint", 3, 6, seed=7, size=SIZE, strength=0.01)
    flawgate("evaluate", model, faint, "--report", page := tmp_path / "report.html")
    assert "with cells that look flawed in red" in page.read_text(encoding="utf-8")


def test_training_like_a_model_says_which_parts_its_stage_has_seen(parts, model):
    notes = train(parts, like=Inspector.load(model), **QUICK).record["notes"]
    assert any(note.startswith("130 of these parts taught") for note in notes)


def test_ignored_pixels_have_no_effect_and_the_rest_is_inspected(parts, tmp_path):
    mask = np.zeros(SIZE[::-1], np.uint8)
    mask[:14, 50:] = 255
    Image.fromarray(mask).save(tmp_path / "mask.png")
    flawgate("train", parts, "-o", tmp_path / "m.flawgate", "--ignore", tmp_path / "mask.png", "--folds", 3)
    inspector = Inspector.load(tmp_path / "m.flawgate")
    plain, under, beside = (draw_part(None, 1001, SIZE)[0] for _ in range(3))
    under[:14, 50:], beside[:14, 44:49] = np.random.default_rng(0).integers(256, size=(14, 30)), 0
    np.testing.assert_array_equal(*inspector.features([plain, under]))
    assert [label == "good" for label in inspector.predict([under, beside])] == [True, False]
    np.testing.assert_array_equal(ignored(inspector.source), mask > 0)


@pytest.mark.parametrize(("size", "level", "cause"), [((8, 8), 0, "the mask is 8 × 8"), (SIZE, 255, "needs white")])
def test_useless_mask_to_ignore_is_refused(parts, tmp_path, size, level, cause):
    Image.new("L", size, level).save(tmp_path / "mask.png")
    assert cause in flawgate("train", parts, "-o", tmp_path / "m.flawgate", "--ignore", tmp_path / "mask.png").err


@pytest.mark.parametrize("camera", [Camera(10), Camera(16, 3)])
def test_default_recipe_sees_the_same_at_any_depth(camera):
    frame, means = draw_part("scratch", 0, SIZE)[0], []
    deep = np.dstack([frame.astype(np.uint16) << camera.bits - 8] * camera.channels)
    for recipe, picture in (find_recipe("default", Camera()), frame), (find_recipe("default", camera), deep):
        planes = recipe.source.survey(picture, keep=recipe.cells)
        means.append([planes[each].mean() for each in recipe.cells])
    np.testing.assert_allclose(*means, atol=1)


def test_cells_see_nothing_outside_the_roi():
    recipe, (frame, _) = find_recipe("default", Camera(), Zone(20, 9, 60, 50)), draw_part("spot", 0, SIZE)
    other = np.zeros_like(frame)
    other[9:50, 20:60] = frame[9:50, 20:60]
    ours, theirs = (recipe.source.survey(each, keep=recipe.cells) for each in (frame, other))
    assert all(np.array_equal(ours[each], theirs[each]) for each in recipe.cells)


def test_mask_is_exact_in_gateware(parts):
    mask = np.zeros(SIZE[::-1], bool)
    mask[3:14, 50:] = True
    plain = find_recipe("default", Camera())
    recipe = Recipe(tuple(each for each in plain.measures if each.name.startswith("half.grey.m")), plain.guarded)
    inspector = train(parts, recipe=ignoring(recipe, mask), entries=4, **QUICK)
    verified = verify(inspector, draw_parts(0, 1, size=SIZE)[0], clocks=6000)
    assert verified.vectors and not verified.mismatches


@pytest.mark.long
def test_trained_stage_is_exact_on_the_virtual_board(model):
    with connect("sim", Inspector.load(model)) as board:
        assert not board.compare(draw_parts(5, 5, seed=1, size=SIZE)[0]).mismatches
