"""Tables and later passes, gateware against golden model, record by record."""

import numpy as np
import pytest
from picture_models import differences, noise, tangles

from flawgate.models import Camera, Measure
from flawgate.models.vision import operators as op
from flawgate.models.vision import segmenting as cut
from flawgate.models.vision.arithmetic import Blend
from flawgate.models.vision.blobs import BlobRuns, Blobs
from flawgate.models.vision.place import Coordinate
from flawgate.models.vision.relay import Painted, Setting
from flawgate.models.vision.runs import Regions, Runs
from flawgate.models.vision.table import Figure

CAMERA = Camera()
GREY = op.grey(CAMERA)
MASK = cut.threshold(GREY, 128)


def counts(*tables):
    return [Figure(f"count{k}", table) for k, table in enumerate(tables)]


@pytest.mark.parametrize(("pixels", "diagonal", "least_area"), [(1, True, 1), (4, False, 1), (8, True, 3)])
def test_blobs_of_spirals_combs_chequerboards_and_noise(pixels, diagonal, least_area):
    blobs = Blobs(MASK, (op.local_mean(GREY, 3),), least_area, capacity=90, run_capacity=128, diagonal=diagonal)
    frames = [*tangles(13), *noise((1, 1), (1, 30), (30, 1))]
    assert differences(counts(blobs, BlobRuns(blobs)), frames, pixels, (32, 32)) == []


def test_tables_overflow_exactly_at_their_capacity():
    dots = [np.tile(np.uint8([255, 0]), (1, count)) for count in (4, 5, 6, 7, 4)]
    tables = Blobs(MASK, capacity=4), Blobs(MASK, run_capacity=5), Runs(MASK, 6), cut.profile(GREY, "x", 10)
    assert differences(counts(*tables), [*dots, *dots], 2, (16, 2)) == []


@pytest.mark.parametrize(("pixels", "soft"), [(1, 0), (4, 0), (2, 1)])
def test_runs_regions_and_profiles(pixels, soft):
    levels, half = Blend((op.median(GREY),), (1,), shift=6), op.halve(GREY)
    tables = (
        Runs(levels, 500),
        Regions(levels, (GREY, op.sobel(GREY)), 4),
        cut.profile(half, "x", 16),
        cut.profile(GREY, "y", 20),
    )
    frames = [*noise((20, 31), (1, 1), (7, 32), (3, 5)), np.full((20, 32), 255, np.uint8)]
    assert differences(counts(*tables), frames, pixels, (32, 20), soft=soft) == []


def test_a_slow_table_holds_the_scan_and_the_rows_that_windows_add():
    lagging = op.add(op.local_maximum(op.local_minimum(GREY, 9), 9), Blend((Coordinate(GREY, "x"),), (1,), ceiling=255))
    features = counts(Regions(lagging, (GREY,), 512))
    assert differences(features, noise((5, 256), (2, 200)), 8, (256, 8)) == []


@pytest.mark.parametrize("pixels", [1, 8])
def test_later_passes_take_thresholds_and_zones(pixels):
    bright = cut.moment_threshold(op.stretch(GREY))
    blobs = Blobs(bright, (GREY,), capacity=15, least_area=4, run_capacity=128)
    zones = Painted(CAMERA, BlobRuns(blobs))
    above_own_least = cut.threshold(op.local_mean(GREY, 3), Setting(zones, blobs, "minimum0", by_value=True))
    seeded = cut.holding_seeds(CAMERA, cut.threshold(GREY, 240), MASK, 40, 128)
    features = [
        *counts(Regions(zones, (above_own_least,), 16), Runs(seeded, 128)),
        Measure("bright", bright, "count", threshold=1),
    ]
    frames = [*noise((9, 19), (12, 16), (2, 3)), tangles(9)[0] // 2 + 100]
    assert differences(features, frames, pixels, (24, 16)) == []
