"""The Sobel magnitude alone, at one pixel a clock on frames up to 1024 wide: its LUTs.

The circuit is that of any recipe: the line buffer, the repeated edge on all four sides, the row that it makes for
itself after a frame, both derivatives, and (|x| + |y|) / 8. Like jelly's `jelly2_img_sobel_core`, it takes and gives
pixels with flags for the ends of rows and frames. A second figure adds the way in of a core, which makes those flags
from AXI4-Stream video, can stall, and checks each frame's markers and size.
"""

import argparse
from types import SimpleNamespace
from typing import Any

import numpy as np
from amaranth.hdl import Cat, Const, Module, ResetInserter, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from figures import PLACED, SIMULATED, Figure, report

from flawgate.boards import measure
from flawgate.gateware.pipeline import Pipeline, Timed
from flawgate.gateware.plan import Plan
from flawgate.gateware.vision.framer import Framer
from flawgate.gateware.vision.maps import build_maps
from flawgate.gateware.vision.scan import Scan
from flawgate.gateware.vision.schedule import Schedule
from flawgate.models import Camera, Measure
from flawgate.models.vision import operators as op
from flawgate.models.vision.measures import Measures
from flawgate.sim.bench import run_bench, unpack
from flawgate.sim.stimulus import frame_beats, video_run

CAMERA, PLAN = Camera(), Plan()
SOBEL = op.sobel(op.grey(CAMERA))
SCHEDULE = Schedule(Measures((Measure("sobel", SOBEL, "mean"),)), 1)
PIXEL = data.StructLayout({"value": 8, "last": 1, "bottom": 1})


class Sobel(wiring.Component):
    """Needs two idle clocks after a row. The next frame may start after ``done``."""

    def __init__(self) -> None:
        pixels = stream.Signature(PIXEL, always_ready=True)
        last_x = range(PLAN.max_frame[0])
        super().__init__({"i": In(pixels), "last_x": In(last_x), "o": Out(pixels), "done": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m, pipe, given = Module(), Pipeline(Module()), self.i.payload
        scan = Scan(*map(Timed.of, (self.i.valid, given.last, given.bottom)), 1, self.last_x, Const(0), Const(0))
        source: Any = SimpleNamespace(scan=scan, pixels=[[given.value]], zones=Cat())
        tier = build_maps(pipe, SCHEDULE, source, PLAN.max_frame[0], {})[SCHEDULE.tier_of[SOBEL]]
        (value,) = tier.maps[SOBEL]
        valid, last, bottom = tier.scan.flags(pipe, value.time)
        m.submodules.maps = ResetInserter(self.done)(pipe.m)
        m.d.comb += [self.o.valid.eq(valid), self.o.payload.eq(Cat(value.value, last, bottom))]
        m.d.sync += self.done.eq(valid & last & bottom)
        return m


class FramedSobel(wiring.Component):
    def __init__(self) -> None:
        super().__init__(Framer.inputs(CAMERA, PLAN) | {"o": Out(stream.Signature(PIXEL, always_ready=True))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.framer = framer = Framer(SCHEDULE, PLAN, Const(0), Cat())
        m.submodules.sobel = sobel = Sobel()
        wiring.connect(m, wiring.flipped(self.i), framer.i)
        wiring.connect(m, sobel.o, wiring.flipped(self.o))
        scan, started = framer.scan, Signal()
        m.d.sync += started.eq(1)
        m.d.comb += [
            framer.width.eq(self.width),
            framer.height.eq(self.height),
            framer.resume.eq(sobel.done | ~started),
            sobel.i.valid.eq(scan.valid.value),
            sobel.i.payload.eq(Cat(framer.pixels, scan.last.value, scan.bottom.value)),
            sobel.last_x.eq(scan.last_x),
        ]
        return m


def mismatches() -> int:
    chance = np.random.default_rng(0)
    frames = [chance.integers(0, 256, shape, np.uint8) for shape in ((3, 1024), (1, 1), (20, 9))]
    golden = np.concatenate([dict(SCHEDULE.measures.planes(CAMERA.accept(each)))[SOBEL].ravel() for each in frames])
    beats = [frame_beats(frame, CAMERA, 1, chance) for frame in frames]
    (seen,) = run_bench(FramedSobel(), [video_run(beats, len(golden))])
    return int(np.count_nonzero(golden != [unpack(PIXEL, bits)[0] for bits in seen.beats["o"]]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", help="a folder for the netlist and the logs")
    keep, wrong = parser.parse_args().keep, mismatches()
    print(f"{SIMULATED}: {wrong} mismatches")
    assert not wrong
    bare = measure(Sobel(), keep=keep)
    print(f"{PLACED}: {bare}\nwith the way in: {measure(FramedSobel())}")
    report(Figure("Sobel at one pixel a clock", bare.resources.luts, "LUTs", PLACED, 286, less_is_better=True))


if __name__ == "__main__":
    main()
