import numpy as np
import pytest
from picture_models import differences, noise

from flawgate.gateware.layouts import beat_layout, word_layout
from flawgate.gateware.plan import Plan
from flawgate.gateware.vision.features import Features
from flawgate.models import Camera, Measure, Zone
from flawgate.models.vision import operators as op
from flawgate.models.vision.measure import FRACTION_BITS
from flawgate.models.vision.measures import Measures
from flawgate.sim.bench import run_bench, unpack
from flawgate.sim.stimulus import Beats, frame_beats, video_run

ZONES = [
    Zone(),
    Zone().inner(3),
    Zone().border(2),
    Zone(5, 1, 20, -2),
    Zone(2, 2, 30, 9, ring=3),
    *Zone.grid(3, 2)[::5],
]


@pytest.mark.parametrize(("pixels", "bits", "prompt"), [(1, 8, False), (2, 16, False), (8, 10, False), (4, 16, True)])
def test_every_statistic_in_every_zone(pixels, bits, prompt):
    grey, statistics = op.grey(Camera(bits)), list(FRACTION_BITS)
    measures = [
        Measure(f"{m}.{z}.{name}", each, name, zone, threshold=2**bits // 3, root=bool((z + s) % 2))
        for m, each in enumerate([grey, op.halve(op.sobel(grey))])
        for z, zone in enumerate(ZONES)
        for s, name in enumerate(statistics)
        if (m + z + s) % 3 == 0 or z + m == 0
    ]
    frames = noise((14, 35), (1, 1), (4, 5), (16, 40), (9, 17), bits=bits)
    assert differences(measures, [*frames, np.full_like(frames[3], 2**bits - 1)], pixels, (40, 16), prompt=prompt) == []


def small_features(pixels, prompt):
    grey = op.grey(Camera(smallest=4))
    maps = op.local_contrast(grey, 5), op.local_deviation(op.halve(grey), 3)
    if prompt:
        maps = grey, op.add(op.local_mean(op.halve(grey), 3), op.halve(op.local_maximum(grey, 5)))
    source = Measures(
        tuple(Measure(f"{k}.{name}", m, name, root=True) for k, m in enumerate(maps) for name in ("deviation", "share"))
    )
    return source, Features(source, Plan(pixels, (32, 32), prompt=prompt))


def with_marker(beats, place, name, layout):
    payloads = list(beats.payloads)
    payloads[place] ^= 1 << layout[name].offset
    return Beats(tuple(payloads), beats.widths, beats.heights)


@pytest.mark.parametrize(("pixels", "prompt"), [(1, False), (4, False), (4, True)])
def test_each_bad_frame_gives_one_bad_result_and_the_next_is_right(pixels, prompt):
    (source, features), (frame,) = small_features(pixels, prompt), noise((6, 10))
    good, layout = (
        frame_beats(frame, source.camera, pixels, np.random.default_rng(0)),
        beat_layout(source.camera, pixels),
    )
    row = len(good) // 6
    faults = [
        good[:-1],
        good[:1],
        good[1:],
        *(good.sized(*size) for size in [(33, 6), (10, 33), (10 + 32, 6), (3, 6), (10, 0), (14, 6), (5, 6), (10, 7)]),
        *(with_marker(good, place, "last", layout) for place in (0, row - 1, row, -1)),
    ]
    sent = [beats for fault in faults for beats in (fault, good)]
    (seen,) = run_bench(features, [video_run(sent, len(sent) * source.size, 0.1, 0.1)])
    words = np.reshape(
        [unpack(word_layout(source), bits) for bits in seen.beats["o"]], (len(faults), 2, source.size, 2)
    )
    assert (words[:, :, :, 1] == [[1], [0]]).all()
    assert (words[:, 1, :, 0] == source.of(frame)).all()


@pytest.mark.parametrize(("pixels", "shape", "prompt"), [(1, (32, 30), False), (8, (8, 32), False), (8, (4, 8), True)])
def test_stated_clocks_are_close_upper_bounds(pixels, shape, prompt):
    (source, features), (frame,) = small_features(pixels, prompt), noise(shape)
    beats = frame_beats(frame, source.camera, pixels, np.random.default_rng(0))
    (seen,) = run_bench(features, [video_run([beats] * 4, 4 * source.size)])
    period = seen.clocks["o"][-1] - seen.clocks["o"][-1 - source.size]
    latency = seen.clocks["o"][source.size - 1] - seen.clocks["i"][len(beats) - 1]
    close = 0.65 if prompt else 0.8  # with so few clocks, the margin for each map's registers counts for more
    assert close * features.clocks(*shape[::-1]) <= period <= features.clocks(*shape[::-1])
    assert close * features.latency(*shape[::-1]) <= latency <= features.latency(*shape[::-1])


@pytest.mark.parametrize("statistic", ["count", "deviation"])
def test_prompt_finisher_of_one_measure(statistic):
    measure = Measure("only", op.grey(Camera()), statistic, threshold=99)
    assert differences([measure], noise((5, 9), (1, 1)), 2, (16, 16), prompt=True) == []
