"""Measures, zones and tables against NumPy, SciPy and scikit-image."""

from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from picture_models import inspector_of, noise, plane_of, tangles
from scipy import ndimage
from skimage.measure import moments, regionprops

from flawgate.models import Camera, FlawgateError, Measure, Zone
from flawgate.models.classify.decision import Decision
from flawgate.models.errors import PartError
from flawgate.models.vision import operators as op
from flawgate.models.vision import segmenting as cut
from flawgate.models.vision.blobs import BlobRuns, Blobs
from flawgate.models.vision.measures import Measures
from flawgate.models.vision.relay import Painted
from flawgate.models.vision.runs import Runs
from flawgate.models.vision.table import Figure

CAMERA = Camera()
GREY = op.grey(CAMERA)
MASK = cut.threshold(GREY, 128)


def records_of(table, frame):
    return Measures((Figure("count", table),)).survey(frame)[table]


@given(st.sampled_from([8, 16]), st.sampled_from([(1, 1), (7, 9), (300, 301)]), st.booleans(), st.booleans())
def test_statistics_are_numpys_rounded_down(bits, shape, white, root):
    frame = np.full(shape, 2**bits - 1) if white else noise(shape, bits=bits)[0]
    real, level = frame.astype(float), 2**bits // 3
    peers = {"mean": real.mean(), "deviation": real.std(), "minimum": real.min(), "maximum": real.max()}
    for name, value in (peers | {"count": (real >= level).sum(), "share": (real >= level).mean()}).items():
        each = Measure(name, op.grey(Camera(bits)), name, threshold=level, root=root)
        (found,) = Measures((each,)).of(frame)
        assert found <= each.greatest
        assert found * each.unit == pytest.approx(value**0.5 if root else value, abs=1.5 * each.unit)


@given(
    st.integers(1, 30),
    st.integers(1, 30),
    st.integers(1, 9),
    st.integers(0, 2),
    st.sampled_from([Zone(), Zone(3, 2, 25, 23)]),
)
def test_inner_and_border_cover_their_area_once(width, height, margin, halvings, area):
    places = np.arange(width * height).reshape(height, width)

    def covered(*zones):
        return sorted(value for zone in zones for piece in zone.cut(places) for value in piece.flat)

    ring = area.border(margin).halved(halvings)
    assert covered(ring, ring.hole) == covered(area.halved(halvings))
    assert covered(area.inner(margin), area.border(margin)) == covered(area)
    assert covered(*Zone.grid(3, 5)) == list(range(width * height))


def test_an_empty_zone_gives_0():
    assert Measures((Measure("far", GREY, "minimum", Zone(50, 50)),)).of(np.full((4, 4), 9)) == [0]


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (np.zeros((9, 9), np.uint16), "has 16 bits, and the model takes 8"),
        (np.full((9, 9), 256), "beyond 8 bits"),
        (np.zeros((9, 9)), "holds integers"),
        (np.zeros((9, 9, 3), np.uint8), "3 channel"),
        (np.zeros((9, 3), np.uint8), "is 3 × 9, and the model needs 4 × 4"),
    ],
)
def test_a_frame_that_the_camera_could_not_give_is_named(frame, cause):
    with pytest.raises(PartError, match=f"part 2: .*{cause}"):
        Measures((Measure("mean", op.grey(Camera(smallest=4)), "mean"),)).words([np.zeros((9, 9), np.uint8), frame])


@pytest.mark.parametrize("diagonal", [True, False])
@pytest.mark.parametrize("side", [13, 41])
def test_components_equal_scipys(side, diagonal):
    zones = Painted(CAMERA, BlobRuns(Blobs(MASK, capacity=1024, diagonal=diagonal)))
    for frame in tangles(side):
        assert np.array_equal(plane_of(zones, frame), ndimage.label(frame, np.ones((3, 3)) if diagonal else None)[0])


def test_blob_figures_equal_scikit_images():
    (frame,) = noise((40, 50))
    found = records_of(Blobs(cut.threshold(GREY, 170), (GREY,), least_area=4), frame)
    labels, expected = ndimage.label(frame >= 170, np.ones((3, 3)))[0], []
    for blob in regionprops(labels):
        (top, left, bottom, right), sums = blob.bbox, moments((labels == blob.label).astype(float), 2)
        greys = frame[labels == blob.label].astype(int)
        shape = [
            blob.area,
            left,
            top,
            right - 1,
            bottom - 1,
            sums[0, 1],
            sums[1, 0],
            sums[0, 2],
            sums[1, 1],
            sums[2, 0],
        ]
        expected += [[*shape, greys.sum(), (greys**2).sum(), greys.min(), greys.max()]] * (len(greys) >= 4)
    assert len(expected) > 10 and np.array_equal(np.transpose(list(found.values())), expected)


def test_runs_profiles_and_histogram():
    (frame,) = noise((6, 20))
    runs = records_of(Runs(MASK), frame)
    lengths = [len(list(run)) for row in frame >= 128 for bright, run in groupby(row) if bright]
    assert (runs["right"] - runs["left"] + 1).tolist() == lengths
    assert np.array_equal(records_of(cut.profile(GREY, "x", 20), frame)["total0"], frame.sum(axis=0))
    assert np.array_equal(records_of(cut.profile(GREY, "y", 8), frame)["minimum0"], [*frame.min(axis=1), 0, 0])
    assert np.array_equal(records_of(cut.histogram(GREY), frame)["area"], np.bincount(frame.ravel(), minlength=256))


def test_a_frame_with_too_many_blobs_is_rejected_with_that_reason():
    inspector = inspector_of([Figure("blobs", Blobs(MASK, capacity=3))])
    results = inspector.inspect([np.tile([255, 0], (1, count)) * (count > 1) for count in (1, 3, 4)])
    assert [(each.label, each.reason) for each in results] == [
        ("good", None),
        ("flawed", None),
        ("reject", "too many blobs"),
    ]
    with pytest.raises(FlawgateError, match="needs a guard"):
        inspector.but(decision=Decision(inspector.decision.machines, "threshold", 0)).predict([[[0]]])


def test_zones_that_overlap_or_leave_the_frame_are_trimmed():
    zones = Painted(CAMERA, table := Runs(GREY))
    records = table.records(
        {"y": [1, 0, 0, 0, 5], "left": [0, 2, 0, 3, 0], "right": [0, 9, 3, 3, 1], "value": [4, 2, 1, 3, 5]}
    )
    assert zones.evaluate(np.zeros((2, 6)), records).tolist() == [[1, 1, 1, 1, 2, 2], [4, 0, 0, 0, 0, 0]]
