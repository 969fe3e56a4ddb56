"""Small inspectors around any features, and checks of their gateware."""

import numpy as np

from flawgate.gateware.core import Core
from flawgate.gateware.plan import Plan
from flawgate.gateware.survey import SurveyCore
from flawgate.models import Inspector, Measure, Recipe
from flawgate.models.classify.boxes import Boxes
from flawgate.models.classify.decision import Decision
from flawgate.models.classify.guard import Guard
from flawgate.models.vision.arithmetic import Blend
from flawgate.models.vision.measures import Measures
from flawgate.sim.verification import Verification, check_frames, check_passes


def inspector_of(features):
    """It calls a part flawed when its last feature is above the least, and guards what can overflow."""
    source = Recipe(tuple(features)).source
    lows, highs = source.bounds
    box = Boxes(
        source, [[*lows[:-1], lows[-1] + 1]] * np.ones(1, int), highs[None], np.ones((1, 1), int), np.zeros(1, int)
    )
    limits = [
        (np.where(np.array(source.names) == each.name, 0, highs), each.table.overflow) for each in source.overflows
    ]
    guards = tuple(Guard(source, lows, top, reason) for top, reason in limits)
    return Inspector(Decision((box,), "threshold", 0, guards), ("good", "flawed"), "good")


def plane_of(each, frame):
    """The golden model's map."""
    source = Measures((Measure("any", Blend((each,), (1,), floor=0, ceiling=1), "mean"),))
    return dict(source.planes(source.camera.accept(frame)))[each]


def differences(features, frames, pixels, max_frame=(64, 64), **layout):
    """How the gateware differs from the golden model on these frames, under cocotb."""
    inspector, plan, found = inspector_of(features), Plan(pixels, max_frame, **layout), Verification()
    frames = [inspector.source.camera.accept(frame) for frame in frames]
    check, core = (check_passes, SurveyCore) if inspector.source.tables else (check_frames, Core)
    check(inspector, core(inspector, plan), frames, np.random.default_rng(pixels), found)
    assert found.vectors > len(frames)
    return found.differences


def noise(*shapes, bits=8, seed=0):
    chance = np.random.default_rng(seed)
    return [chance.integers(2**bits, size=shape).astype(np.uint8 if bits == 8 else np.uint16) for shape in shapes]


def tangles(side=21):
    """Binary frames that are hard to label, as 0 and 255."""
    y, x = np.indices((side, side))
    spiral, (row, column), step = np.zeros((side, side), bool), (0, 0), (0, 1)
    for length in [side - 1, *(n for n in range(side - 1, 0, -2) for _ in range(2))]:
        for _ in range(length):
            spiral[row, column] = True
            row, column = row + step[0], column + step[1]
        step = step[1], -step[0]
    comb = (x % 2 == 0) | (y == side - 1)
    stairs = (x % 2 == 0) & (y >= side - 2 - x) | (y == side - 1)
    chance = np.random.default_rng(side)
    shapes = [spiral, comb, comb[::-1], comb.T, stairs, (x + y) % 2 == 0, x < 0, x >= 0]
    shapes += [chance.random((side, side + 2)) < share for share in (0.3, 0.45, 0.6)]
    return [shape.astype(np.uint8) * 255 for shape in shapes]
