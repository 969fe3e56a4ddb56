"""The golden model's maps against SciPy, scikit-image and OpenCV."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from picture_models import noise, plane_of
from scipy import ndimage
from skimage import filters, measure, morphology

from flawgate.models import Camera, FlawgateError, Measure, find_recipe
from flawgate.models.vision import operators as op
from flawgate.models.vision import segmenting as cut
from flawgate.models.vision.arithmetic import Blend
from flawgate.models.vision.filter import Filter
from flawgate.models.vision.measures import Measures

CAMERA = Camera()
GREY = op.grey(CAMERA)
SIZES = st.sampled_from([3, 5, 7, 9])


@st.composite
def pictures(draw, *bits):
    depth, shape = draw(st.sampled_from(bits or [8])), draw(st.tuples(st.integers(1, 24), st.integers(1, 24)))
    (frame,) = noise(shape, bits=depth, seed=draw(st.integers(0, 99)))
    frame = draw(st.sampled_from([frame, frame >> depth - 3, (frame >> depth - 1) * (2**depth - 1)]))
    return op.grey(Camera(depth)), frame


@given(pictures(8, 10, 12, 16), SIZES)
def test_local_statistics_are_within_their_stated_error(picture, size):
    (grey, frame), real = picture, picture[1].astype(float)
    low, high = (extreme(real, size, mode="nearest") for extreme in (ndimage.minimum_filter, ndimage.maximum_filter))
    deviation = 2 * ndimage.generic_filter(real, np.std, size, mode="nearest")
    assert np.array_equal(plane_of(op.local_minimum(grey, size), frame), low)
    assert np.array_equal(plane_of(op.local_maximum(grey, size), frame), high)
    assert np.array_equal(plane_of(op.local_contrast(grey, size), frame), 256 * (high - low) // (high + low + 1))
    assert np.all(
        abs(plane_of(op.local_mean(grey, size), frame) - ndimage.uniform_filter(real, size, mode="nearest")) <= 1
    )
    assert np.all(abs(plane_of(op.local_deviation(grey, size), frame) - deviation) <= 1 + deviation / 100)


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("size", [3, 5, 7, 9])
def test_a_flat_window_has_its_own_mean_and_no_deviation(bits, size):
    grey = op.grey(Camera(bits))
    for level in 0, 1, 2**bits // 3, 2**bits - 1:
        assert plane_of(op.local_mean(grey, size), [[level]]) == level
        assert plane_of(op.local_deviation(grey, size), [[level]]) == 0


@given(pictures(8, 16))
def test_edge_operators(picture):
    (grey, frame), real = picture, picture[1].astype(float)
    x, y = (abs(ndimage.sobel(real, axis, mode="nearest")) for axis in (1, 0))
    padded = np.pad(real, (0, 1), mode="edge")
    right, below, across = padded[:-1, 1:], padded[1:, :-1], padded[1:, 1:]
    expected = {
        op.sobel_x: x,
        op.sobel_y: y,
        op.sobel: (x + y) // 8,
        op.laplacian: abs(ndimage.laplace(real, mode="nearest")),
        op.roberts: abs(real - across) + abs(right - below),
        op.gradient: abs(right - real) + abs(below - real),
    }
    for operator, plane in expected.items():
        assert np.array_equal(plane_of(operator(grey), frame), plane), operator.__name__


@given(pictures(8, 16), st.integers(0, 99), st.sampled_from([(1, 3), (5, 1), (3, 7)]))
def test_any_filter_is_a_correlation(picture, seed, shape):
    (grey, frame), kernel = picture, np.random.default_rng(seed).integers(-40, 41, shape) | 1
    assert np.array_equal(
        plane_of(Filter(grey, kernel), frame), ndimage.correlate(frame.astype(int), kernel, mode="nearest")
    )


@given(pictures(8, 16), st.sampled_from([3, 5]))
def test_median_and_hats(picture, size):
    grey, frame = picture
    for operator, peer in (
        (op.median, ndimage.median_filter),
        (op.black_hat, ndimage.black_tophat),
        (op.top_hat, ndimage.white_tophat),
    ):
        assert np.array_equal(plane_of(operator(grey, size), frame), peer(frame, size, mode="nearest"))


@given(pictures(8, 16))
def test_halving_repeats_an_odd_edge(picture):
    grey, frame = picture
    even = np.pad(frame, [(0, side % 2) for side in frame.shape], mode="edge")
    assert np.array_equal(plane_of(op.halve(grey), frame), np.floor(measure.block_reduce(even, 2, np.mean) + 0.5))
    assert np.array_equal(plane_of(op.halve(grey, "maximum"), frame), measure.block_reduce(even, 2, np.max))
    assert np.array_equal(plane_of(op.halve(grey, "minimum"), frame), measure.block_reduce(even, 2, np.min))


def test_colour():
    camera, (frame,) = Camera(channels=3), noise((20, 20, 3))
    assert abs(plane_of(op.grey(camera), frame) - cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY).astype(int)).max() <= 7
    bounds = (0, 100, 50), (128, 255, 200)
    assert np.array_equal(plane_of(cut.colour(camera, *bounds), frame) * 255, cv2.inRange(frame, *bounds))


def test_stretch_and_reference():
    frame, other = (each // 3 + 40 for each in noise((9, 12), (9, 12)))
    stretched = cv2.normalize(frame, None, 0, 255, cv2.NORM_MINMAX)
    assert abs(plane_of(op.stretch(GREY), frame) - stretched.astype(int)).max() <= 3
    grey = op.grey(Camera(size=(12, 9)))
    assert np.array_equal(plane_of(op.from_reference(grey, other), frame), cv2.absdiff(frame, other))
    with pytest.raises(FlawgateError, match="takes 12 × 9 only"):
        plane_of(op.from_reference(grey, other), frame[:8])


def test_local_threshold_differs_from_scikit_image_only_by_rounding():
    (frame,) = noise((30, 30))
    level = filters.threshold_local(frame.astype(float), 5, "mean", offset=-10, mode="nearest")
    clear = abs(frame - level) > 1
    assert np.array_equal(plane_of(cut.local_threshold(GREY, 5, 10), frame)[clear], (frame > level)[clear])


@given(st.integers(0, 99), st.floats(0.1, 0.9))
def test_moment_threshold_splits_where_the_moment_equations_say(seed, share):
    chance = np.random.default_rng(seed)
    frame = np.clip(chance.normal(np.where(chance.random((40, 40)) < share, 70, 170), 25), 0, 255).astype(np.uint8)
    m1, m2, m3 = (np.mean(frame.astype(float) ** power) for power in (1, 2, 3))
    dark, bright = np.sort(np.roots([1, *np.linalg.solve([[m1, 1], [m2, m1]], [-m2, -m3])]))
    assert np.array_equal(plane_of(cut.moment_threshold(GREY, middle=True), frame), frame > (dark + bright) / 2)
    wanted, shares = (bright - m1) / (bright - dark), np.cumsum(np.bincount(frame.ravel())) / frame.size
    assert (
        abs(1 - plane_of(cut.moment_threshold(GREY), frame).mean() - wanted)
        <= abs(shares - wanted).min() + 1 / frame.size
    )


def test_a_flat_frame_has_nothing_above_its_moment_threshold():
    assert not plane_of(cut.moment_threshold(GREY), np.full((4, 4), 200)).any()


@given(pictures(), st.integers(1, 3))
def test_logic_morphology_and_growing(picture, steps):
    frame, square = picture[1], np.ones((3, 3))
    mask, seeds, inside, marked = cut.threshold(GREY, 130), cut.threshold(GREY, 240), frame >= 130, frame >= 240
    expected = [
        (cut.unlike(mask, seeds), inside ^ marked),
        (cut.either(cut.invert(mask), seeds), ~inside | marked),
        (cut.dilate(mask), ndimage.binary_dilation(inside, square)),
        (cut.erode(mask), ndimage.binary_erosion(inside, square, border_value=1)),
        (cut.grow(seeds, mask, steps), ndimage.binary_dilation(marked, square, steps, inside)),
        (cut.holding_seeds(CAMERA, seeds, mask), morphology.reconstruction(marked, inside)),
    ]
    for each, plane in expected:
        assert np.array_equal(plane_of(each, frame), plane)


def test_mask_frequencies_count_hits_and_pooling_survives_a_turn():
    frame, pattern = np.pad(noise((30, 30))[0], 2), np.array([[1, 1, 0], [0, 1, 0], [0, 0, 0]])
    mask = cut.threshold(GREY, 128)
    hits = ndimage.binary_hit_or_miss(frame >= 128, pattern)
    assert hits.any() and np.array_equal(plane_of(cut.equal(cut.patterns(mask), 1 + 2 + 16), frame), hits)
    pooled = cut.patterns(mask, rotations=True)
    assert np.array_equal(np.rot90(plane_of(pooled, frame)), plane_of(pooled, np.rot90(frame)))
    assert len(set(cut.turned_patterns())) == 2 * 36  # the necklaces of eight beads, with the centre off or on


def test_maps_of_different_sizes_are_not_combined():
    with pytest.raises(FlawgateError, match="different sizes"):
        op.add(GREY, op.halve(GREY))


SPANS = st.sampled_from(
    [(0, 1), (0, 6), (0, 255), (-1, 255), (0, 511), (-1020, 1020), (-(2**15), 2**15 - 1), (0, 2**16 - 1), (-9, 2**20)]
)
SHAPES = st.sampled_from([(1, 1), (4, 1), (1, 3), (2, 2), (7, 35), (91, 93)])


def spanning(span, shape, seed):
    """A map of this span, and a plane for it that is rich in both ends."""
    source = Blend((op.grey(Camera(16)),), (64,), -(2**20) - seed % 2, 0, *span)
    values = np.random.default_rng(seed).integers(2 * span[0] - span[1], 2 * span[1] - span[0] + 1, shape)
    return source, values.clip(*span).astype(source.dtype)


@settings(max_examples=400)
@given(st.lists(SPANS, min_size=1, max_size=3), SHAPES, st.integers(0, 16), st.data())
def test_every_route_of_a_blend_gives_the_integers(spans, shape, shift, data):
    sources, planes = zip(*(spanning(span, shape, seed) for seed, span in enumerate(spans)), strict=True)
    weights = [data.draw(st.sampled_from([1, -1]) | st.integers(-300, 30_000).filter(bool)) for _ in spans]
    offset, shift = data.draw(st.just((0, 0)) | st.tuples(st.integers(-5000, 5000), st.just(shift)))
    floor = data.draw(st.sampled_from([None, 0, -7, 3]))
    ceiling = data.draw(st.sampled_from([None, 6, 255, 2**16 - 1]))
    blend = Blend(sources, tuple(weights), offset, shift, floor, ceiling)
    total = sum(weight * plane.astype(np.int64) for weight, plane in zip(weights, planes, strict=True))
    found = blend.evaluate(*planes)
    assert found.dtype == blend.dtype and np.array_equal(found, (total + offset >> shift).clip(*blend.span))


@settings(max_examples=400)
@given(SPANS, SHAPES, st.sampled_from([1, 3, 5, 9, 31]), st.sampled_from([1, 3, 7, 15]), st.integers(0, 999))
def test_every_route_of_a_filter_gives_the_integers(span, shape, height, width, seed):
    (source, plane), random = spanning(span, shape, seed), np.random.default_rng(seed)
    column, row = (random.integers(-2, 3, side) | (np.arange(side) == side // 2) for side in (height, width))
    even, odd = (np.abs(each) + np.abs(each)[::-1] for each in (column, row)), row - row[::-1]
    dense = random.integers(-3, 4, (height, width))
    kernels = [dense**0, np.outer(column, row), np.outer(*even), np.outer(column, odd), dense, dense > 2, dense << 7]
    for kernel in (each.astype(int) for each in kernels[seed % 2 :: 2] if each.any()):
        found = (each := Filter(source, kernel)).evaluate(plane)
        assert found.dtype == each.dtype
        assert np.array_equal(found, ndimage.correlate(plane.astype(int), kernel, mode="nearest"))


@settings(max_examples=100)
@given(SPANS, SHAPES)
def test_mean_of_four_is_rounded_half_up_in_every_type(span, shape):
    source, plane = spanning(span, shape, 0)
    even = np.pad(plane.astype(int), [(0, side % 2) for side in shape], "edge")
    assert np.array_equal(op.halve(source).evaluate(plane), measure.block_reduce(even, 2) + 2 >> 2)


@pytest.mark.parametrize("bits", [8, 12])
def test_strips_join_into_the_same_maps(bits, monkeypatch):
    recipe, (frame,) = find_recipe("default", Camera(bits)), noise((150, 70), bits=bits)
    deviation = Measure("deviation", op.local_deviation(op.grey(recipe.source.camera), 5), "deviation")
    source = Measures((*recipe.measures, deviation, Measure("ratio", op.local_contrast(deviation.source, 3), "mean")))
    whole, words = dict(source.planes(frame[..., None])), source.of(frame)
    for module in "map", "measure", "measures":
        monkeypatch.setattr(f"flawgate.models.vision.{module}.STRIP", 100)
    assert all(np.array_equal(plane, whole[each]) for each, plane in source.planes(frame[..., None]))
    assert source.of(frame) == words
