"""Models of several passes through the link."""

from functools import cache

import numpy as np
import pytest
from linked import FRAME_PLAN, Pipe, frame_model
from picture_models import inspector_of, noise

from flawgate.gateware.plan import Plan
from flawgate.host import connect
from flawgate.models import Camera, FlawgateError
from flawgate.models.vision import operators, segmenting
from flawgate.models.vision.runs import Runs
from flawgate.models.vision.table import Figure

PLAN = Plan(max_frame=(64, 64))
FRAMES = noise((40, 50), (1, 1), (64, 64), (30, 9), (50, 50))


@cache
def model():
    """Its second pass uses a threshold from the first, and gives many hundred words."""
    runs = Runs(segmenting.moment_threshold(operators.grey(Camera())), 900)
    return inspector_of([Figure("runs", runs)])


@pytest.mark.parametrize("damage", [0, 1e-3])
def test_tables_come_back_whole_even_if_every_reading_of_them_is_damaged(damage):
    pipe, wanted = Pipe(model(), PLAN, damage, stalls=0.2), model().features(FRAMES)
    with connect(pipe, model()) as board:
        assert [each.features for each in board.survey(FRAMES)] == wanted.tolist()
        assert np.array_equal(board.decide(FRAMES), model().decide(wanted))
        assert list(board.stream(iter(FRAMES))) == model().inspect(FRAMES)
    assert model().source.pass_number == 2 and (pipe.damaged[1] > 20 or not damage)


def test_model_without_tables_has_no_survey():
    with connect("sim", frame_model(), plan=FRAME_PLAN) as board, pytest.raises(FlawgateError, match="no tables"):
        next(board.survey(FRAMES))
