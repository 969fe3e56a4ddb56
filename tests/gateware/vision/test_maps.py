"""Every pixel of every map, gateware against golden model."""

import numpy as np
import pytest
from amaranth.hdl import Cat, Module, Mux
from amaranth.lib import stream, wiring
from picture_models import noise

from flawgate.gateware.plan import Plan
from flawgate.gateware.vision.framer import Framer
from flawgate.gateware.vision.scan import bits_of
from flawgate.gateware.vision.scanner import Scanner
from flawgate.gateware.vision.schedule import Schedule
from flawgate.models import Camera, Measure
from flawgate.models.vision import operators as op
from flawgate.models.vision import segmenting as cut
from flawgate.models.vision.arithmetic import Between, Blend
from flawgate.models.vision.filter import Filter
from flawgate.models.vision.lookup import Lookup
from flawgate.models.vision.measures import Measures
from flawgate.models.vision.place import Coordinate
from flawgate.models.vision.ratio import Ratio
from flawgate.sim.bench import run_bench
from flawgate.sim.stimulus import frame_beats, video_run

SHAPES = [(11, 37), (1, 1), (2, 9), (7, 1), (12, 40), (3, 32), (5, 2)]


class Tapped(wiring.Component):
    """Shows the beats of each map, and gives a beat on ``o`` as each frame ends."""

    def __init__(self, maps, plan):
        self.measures = Measures(tuple(Measure(str(k), Between(each, 0, 0), "maximum") for k, each in enumerate(maps)))
        self.schedule, self.plan = Schedule(self.measures, plan.pixels, plan.prompt), plan
        widths = {each: self.schedule.tier_of[each].lanes * bits_of(each) for each in maps}
        self.taps = {each: stream.Signature(width, always_ready=True).create() for each, width in widths.items()}
        ends = wiring.Out(stream.Signature(1, always_ready=True))
        super().__init__(Framer.inputs(self.measures.camera, plan) | {"o": ends})

    def elaborate(self, platform):
        m = Module()
        scanner = Scanner(m, self.schedule, self.plan)
        wiring.connect(m, wiring.flipped(self.i), scanner.framer.i)
        m.d.comb += [scanner.framer.width.eq(self.width), scanner.framer.height.eq(self.height)]
        m.d.comb += [scanner.release.eq(scanner.ended), self.o.valid.eq(scanner.ended)]
        for each, tap in self.taps.items():
            tier = scanner.built[self.schedule.tier_of[each]]
            time = max(tier.scan.time, *(lane.time for lane in tier.maps[each]))
            m.d.comb += tap.valid.eq(scanner.pipe.at(tier.scan.valid, time))
            m.d.comb += tap.payload.eq(Mux(tap.valid, Cat(scanner.pipe.at(lane, time) for lane in tier.maps[each]), 0))
        return m


def assert_exact(maps, frames, pixels, prompt=False, max_frame=(40, 16)):
    circuit, chance = Tapped(maps, Plan(pixels, max_frame, prompt=prompt)), np.random.default_rng(0)
    source = circuit.measures
    beats = [frame_beats(frame, source.camera, pixels, chance) for frame in frames]
    runs = [video_run(beats, len(frames), gaps) for gaps in (0.0, 0.4)]
    watch = {f"map{k}": circuit.taps[each] for k, each in enumerate(maps)}
    golden = [dict(source.planes(source.camera.accept(frame))) for frame in frames]
    for seen in run_bench(circuit, runs, watch):
        for k, each in enumerate(maps):
            lanes, bits = circuit.schedule.tier_of[each].lanes, bits_of(each)
            values = [beat >> lane * bits & 2**bits - 1 for beat in seen.beats[f"map{k}"] for lane in range(lanes)]
            for planes in golden:
                height, width = planes[each].shape
                size = height * -(-width // lanes) * lanes
                found, values = np.reshape(values[:size], (height, -1))[:, :width], values[size:]
                np.testing.assert_array_equal(found, planes[each].astype(np.int64) % 2**bits, f"map {k}, {each}")
            assert not values


def frames_for(camera):
    top = 2**camera.bits - 1
    frames = noise(*[(*shape, camera.channels) for shape in SHAPES], bits=camera.bits)
    return [*frames, np.full_like(frames[0], top), (frames[4] > top // 2).astype(frames[0].dtype) * top]


@pytest.mark.parametrize(("pixels", "bits"), [(1, 8), (4, 12), (1, 16)])
def test_local_statistics(pixels, bits):
    grey = op.grey(camera := Camera(bits))
    operators = op.local_mean, op.local_deviation, op.local_minimum, op.local_maximum, op.local_contrast
    sizes = (3, 5, 7, 9) if pixels == 1 else (3, 9)
    assert_exact([operator(grey, size) for operator in operators for size in sizes], frames_for(camera), pixels)


@pytest.mark.parametrize(("pixels", "prompt"), [(1, False), (2, False), (8, False), (32, False), (1, True), (16, True)])
def test_windows_of_windows_and_halves(pixels, prompt):
    grey = op.grey(camera := Camera())
    half, edges = op.halve(grey), op.sobel(grey)
    mixed = op.subtract(
        op.halve(op.halve(op.black_hat(grey, 3), "maximum"), "minimum"), op.halve(op.local_mean(half, 5))
    )
    assert_exact([edges, half, mixed, op.halve(op.subtract(grey, edges))], frames_for(camera), pixels, prompt)


@pytest.mark.parametrize(("pixels", "shape"), [(2, (20, 250)), (4, (150, 2))])
def test_branches_wait_for_each_other_however_far_apart(pixels, shape):
    grey = op.grey(Camera())
    early, late = op.halve(grey), op.local_maximum(op.halve(op.local_contrast(grey, 5)), 9)
    met = op.subtract(early, late)
    again = op.add(op.local_sum(met, 3), early)
    assert_exact([met, op.add(met, early), again], noise(shape), pixels, prompt=True, max_frame=shape[::-1])


@pytest.mark.parametrize("pixels", [1, 4])
def test_filters_and_arithmetic(pixels):
    grey = op.grey(camera := Camera(channels=3))
    signed = Filter(grey, np.array([[3, 0, -7, 1, 0], [6, 0, 2, 2, -1], [0, 0, -5, 3, 11]]))
    maps = [
        signed,
        *(operator(grey) for operator in (op.laplacian, op.roberts, op.gradient)),
        *(op.line_sum(grey, 7, degrees) for degrees in (0, 22.5, 90, 135)),
        op.local_minimum(signed, 3),
        op.local_sum(signed, 3),
        op.multiply(signed, op.multiply(grey, signed)),
        op.greatest([signed, grey, op.sobel_x(grey)]),
        Blend((signed, grey), (-3, -12), offset=5, shift=2, floor=-100, ceiling=777),
        Between(signed, -500, 300),
        Ratio(op.sobel_y(grey), Blend((grey,), (1,), offset=1), shift=2, bits=5),
        Lookup(grey, np.arange(256) ** 2 % 301 - 100),
        cut.colour(camera, (0, 100, 50), (128, 255, 200)),
        op.add(Coordinate(signed, "x"), op.multiply(grey, Coordinate(grey, "y"))),
    ]
    assert_exact(maps, frames_for(camera), pixels)


@pytest.mark.parametrize("pixels", [1, 2])
def test_medians_and_binary_maps(pixels):
    grey = op.grey(camera := Camera())
    mask, seeds = cut.local_threshold(grey, 5, -20), cut.threshold(grey, 240)
    binary = [cut.grow(seeds, mask, 2), cut.unlike(cut.erode(mask), cut.invert(seeds)), cut.patterns(mask, True)]
    assert_exact([op.median(grey, 3), op.median(grey, 5), *binary], frames_for(camera), pixels)


@pytest.mark.parametrize("pixels", [1, 8])
def test_stored_reference(pixels):
    grey, (picture, small, *frames) = op.grey(Camera(size=(13, 6))), noise((6, 13), (3, 7), (6, 13), (6, 13))
    assert_exact(
        [op.from_reference(op.median(grey), picture), op.from_reference(op.halve(grey), small)], frames, pixels
    )
