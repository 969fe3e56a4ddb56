"""7 × 7 mean, contrast and Sobel on 1024 × 1024 frames: the gateware beside OpenCV on one thread."""

import argparse

import cv2
import numpy as np
from figures import PLACED, SIMULATED, Figure, best_time, report
from placing import placed
from video import streamed

from flawgate.boards.cost_vision import vision_cost
from flawgate.gateware.plan import Plan
from flawgate.gateware.vision.features import Features
from flawgate.models import Camera, Measure
from flawgate.models.vision import operators as op
from flawgate.models.vision.measures import Measures
from flawgate.sim.stimulus import frame_beats

NAME, SIDE = "7 × 7 mean, contrast and Sobel", 1024


def with_opencv(frame: np.ndarray) -> None:
    window = np.ones((7, 7), np.uint8)
    cv2.blur(frame, (7, 7))
    high, low = cv2.dilate(frame, window), cv2.erode(frame, window)
    cv2.divide(cv2.subtract(high, low), cv2.add(high, low, dtype=cv2.CV_16S), scale=256, dtype=cv2.CV_8U)
    x, y = (cv2.convertScaleAbs(cv2.Sobel(frame, cv2.CV_16S, *order), alpha=1 / 8) for order in ((1, 0), (0, 1)))
    cv2.add(x, y)


def simulated_clocks(measures: Measures, plan: Plan, frame: np.ndarray) -> int:
    """The second beat of the next frame shows when the input is open again."""
    beats = frame_beats(frame, measures.camera, plan.pixels, np.random.default_rng(0))
    taken, (words,) = streamed(f"{NAME} {plan}", Features(measures, plan), [], [beats, beats[:2]], measures.size)
    clocks, mismatches = taken[-1] - taken[1], np.count_nonzero(np.array(words.beats)[:, 0] != measures.of(frame))
    print(f"{SIMULATED}: {clocks} clocks a frame at {plan.pixels} pixels a clock, {mismatches} mismatches", flush=True)
    assert not mismatches
    return clocks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pixels", type=int, default=32)
    parser.add_argument("--keep", help="a folder for the netlist and the logs")
    options = parser.parse_args()

    grey = op.grey(Camera())
    maps = {"mean": op.local_mean(grey, 7), "contrast": op.local_contrast(grey, 7), "sobel": op.sobel(grey)}
    measures = Measures(tuple(Measure(name, each, "mean") for name, each in maps.items()))
    plan = Plan(options.pixels, (SIDE, SIDE))
    frame = np.random.default_rng(0).integers(0, 256, (SIDE, SIDE), np.uint8)

    clocks = simulated_clocks(measures, plan, frame)
    mhz = placed(NAME, Features(measures, plan), vision_cost(measures, plan, "ecp5"), options.keep).fmax_mhz
    cv2.setNumThreads(1)
    peer = frame.size / best_time(lambda: with_opencv(frame), 30) / 1e6
    report(Figure(NAME, frame.size / clocks * mhz, "Mpixel/s", PLACED, 3500, "OpenCV", peer))


if __name__ == "__main__":
    main()
