"""The cell score: its golden model against the comparator array, and its circuit against the golden model."""

import numpy as np
import pytest
from picture_models import noise

from flawgate.boards.cost_vision import vision_cost
from flawgate.gateware.layouts import word_layout
from flawgate.gateware.plan import Plan
from flawgate.gateware.vision.features import Features
from flawgate.models import Camera, FlawgateError, Measure
from flawgate.models.vision import operators as op
from flawgate.models.vision.arithmetic import Blend
from flawgate.models.vision.cells import CellScore
from flawgate.models.vision.measures import Measures
from flawgate.sim.bench import run_bench, unpack
from flawgate.sim.stimulus import frame_beats, video_run

GREY = op.grey(Camera())
MAPS = (op.halve(GREY), op.halve(GREY, "maximum"), op.halve(op.subtract(GREY, op.local_minimum(GREY, 3))))


def random_score(trees, depth=4):
    random = np.random.default_rng(trees)
    picks, cuts = random.integers(3, size=(trees, depth)), random.integers(60, 200, (trees, depth))
    return CellScore(MAPS, picks, cuts, random.integers(-31, 32, (trees, 2**depth)))


def measures_of(score):
    raised = Blend((score,), (1,), offset=-score.span[0])
    return Measures(tuple(Measure(name, raised, name) for name in ("mean", "deviation", "minimum", "maximum")))


@pytest.mark.parametrize(("trees", "depth", "cells"), [(1, 1, 300), (7, 4, 300), (40, 5, 9000), (3, 2, 140_000)])
def test_score_is_that_of_its_boxes(trees, depth, cells):
    score, values = random_score(trees, depth), np.random.default_rng(0).integers(0, 256, (3, 1, cells))
    planes = [plane.astype(each.dtype) for plane, each in zip(values, MAPS, strict=True)]
    np.testing.assert_array_equal(score.evaluate(*planes)[0], score.machine.evaluate(values[:, 0].T)[:, 0])


def test_value_on_a_cut_is_not_above_it():
    score = CellScore(MAPS[:1], np.array([[0]]), np.array([[100]]), np.array([[-3, 5]]))
    assert score.evaluate(np.array([[99, 100, 101]], np.uint8)).tolist() == [[-3, -3, 5]]


@pytest.mark.parametrize("change", [{"picks": np.full((1, 4), 3)}, {"cuts": np.full((1, 4), 255)}, {"sources": ()}])
def test_damaged_score_is_refused(change):
    with pytest.raises(FlawgateError, match="a cell score"):
        random_score(1).but(**change)


@pytest.mark.parametrize(("trees", "pixels"), [(1, 1), (24, 1), (5, 4)])
def test_circuit_gives_the_golden_measures(trees, pixels):
    source, random = measures_of(random_score(trees)), np.random.default_rng(0)
    frames = noise((12, 30), (1, 1), (7, 9))
    beats = [frame_beats(frame, source.camera, pixels, random) for frame in frames]
    runs = [video_run(beats, len(frames) * source.size, gaps) for gaps in (0.0, 0.4)]
    for seen in run_bench(Features(source, Plan(pixels, (32, 16))), runs):
        assert [unpack(word_layout(source), beat)[0] for beat in seen.beats["o"]] == [*source.words(frames).flat]


def test_cost_grows_with_the_trees():
    few, many = (vision_cost(measures_of(random_score(trees)), Plan(), "ecp5").luts for trees in (10, 110))
    assert 1000 < many - few < 4000
