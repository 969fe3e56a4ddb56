from dataclasses import replace

import numpy as np
import pytest
from linked import frame_model, row_model
from random_inspectors import inspector_of, random_coding, random_machine, row_of

from flawgate.boards import Overrides, choose_plan, estimate, find_board, least_cost
from flawgate.boards.rates import latency_clocks, part_clocks
from flawgate.models import Camera, FlawgateError, Zone
from flawgate.models.recipes import surface

SMALL, LARGE = find_board("icebreaker"), find_board("ulx3s-85f")
SVM = inspector_of(random_machine(np.random.default_rng(0), "kernels", row_of([(0, 255)] * 32), 512, 1))


def test_default_board_is_the_models_own():
    assert find_board(None, SVM) is LARGE and find_board(None, SVM.but(board="icebreaker")) is SMALL
    assert find_board("ulx3s-85f", SVM.but(board="icebreaker")) is LARGE


def test_export_takes_the_fastest_core_that_fits():
    assert choose_plan(row_model(), SMALL, "export").baked
    assert choose_plan(frame_model(), LARGE, "export").pixels == 32
    plan = choose_plan(SVM, LARGE, "export", Overrides(baked=False))
    assert plan.reloadable and not estimate(SVM, plan, LARGE).beyond(LARGE.budget) and part_clocks(SVM, plan) <= 64


def test_without_reloading_lanes_go_beyond_the_dsps():
    plan = choose_plan(SVM, LARGE, "export", Overrides(reload=False))
    assert plan == choose_plan(SVM, LARGE, "export")
    assert plan.tabled and not estimate(SVM, plan, LARGE).beyond(LARGE.budget) and part_clocks(SVM, plan) <= 52


def test_build_takes_no_more_than_its_link_can_feed():
    fast, slow = (choose_plan(SVM, LARGE, "build", Overrides(baud=baud)) for baud in (3_000_000, 115_200))
    row_clocks = 32 * 10 * 50e6 / 3e6
    assert row_clocks / 3 < part_clocks(SVM, fast) <= row_clocks < part_clocks(SVM, slow)
    assert choose_plan(frame_model(), LARGE, "build").pixels == 1 and fast.reloadable


def test_overrides_are_kept():
    wishes = Overrides(pixels=4, lanes=2, max_frame=(640, 480))
    for purpose in "export", "build", "simulate":
        plan = choose_plan(frame_model(), LARGE, purpose, wishes)
        assert (plan.pixels, plan.lanes, plan.max_frame, plan.baked) == (4, 2, (640, 480), False)
        assert choose_plan(row_model(), LARGE, purpose, Overrides(baked=True)).baked
        assert not choose_plan(row_model(), LARGE, purpose, Overrides(baked=False)).baked


@pytest.mark.parametrize(
    ("board", "trained", "built"),
    [(SMALL, (300, 128), (512, 128)), (LARGE, (300, 128), (1024, 1024)), (LARGE, (1500, 900), (2048, 1024))],
)
def test_largest_frame_covers_the_training_pictures(board, trained, built):
    assert choose_plan(frame_model().but(frame_size=trained), board, "build").max_frame == built


def test_a_model_too_large_is_refused_with_what_would_fit():
    with pytest.raises(FlawgateError, match=r"does not fit icebreaker.*block RAMs.*--board ulx3s-85f"):
        choose_plan(SVM, SMALL, "build")
    with pytest.raises(FlawgateError, match=r"leave --pixels, --lanes.*to the compiler$"):
        choose_plan(SVM, LARGE, "export", Overrides(baked=True))
    assert least_cost(SVM, SMALL).beyond(SMALL.budget) and choose_plan(SVM, SMALL, "simulate").reloadable


def test_whatever_least_cost_admits_gets_a_plan():
    for model in SVM, frame_model(), row_model():
        tight = replace(SMALL, budget=least_cost(model, SMALL))
        for purpose in "export", "build":
            assert not estimate(model, choose_plan(model, tight, purpose), tight).beyond(tight.budget)


def test_export_of_a_large_picture_model_is_prompt_and_spares_the_dsps():
    rng, source = np.random.default_rng(0), surface.recipe(Camera(), Zone()).source
    model = inspector_of(random_machine(rng, "kernels", random_coding(rng, source, 64, 8), 1024, 1))
    plan = choose_plan(model, LARGE, "export", Overrides(pixels=8))
    assert plan.prompt and plan.soft and not estimate(model, plan, LARGE).beyond(LARGE.budget)
    assert latency_clocks(model, plan) < latency_clocks(model, replace(plan, prompt=False)) / 3
    built = choose_plan(model, LARGE, "build")
    assert not (built.prompt or built.soft)
