"""7 × 7 mean, contrast and Sobel on 1024 × 1024 frames: the gateware beside OpenCV on one thread."""

import argparse
import time

import cv2
import numpy as np

from flawgate.boards import measure
from flawgate.gateware.layouts import word_layout
from flawgate.gateware.plan import Plan
from flawgate.gateware.vision.features import Features
from flawgate.models import Camera, Measure
from flawgate.models.vision import operators as op
from flawgate.models.vision.measures import Measures
from flawgate.sim.bench import run_bench, unpack
from flawgate.sim.stimulus import frame_beats, video_run

SIDE = 1024


def with_opencv(frame: np.ndarray) -> None:
    window = np.ones((7, 7), np.uint8)
    cv2.blur(frame, (7, 7))
    high, low = cv2.dilate(frame, window), cv2.erode(frame, window)
    cv2.divide(cv2.subtract(high, low), cv2.add(high, low, dtype=cv2.CV_16S), scale=256, dtype=cv2.CV_8U)
    x, y = (cv2.convertScaleAbs(cv2.Sobel(frame, cv2.CV_16S, *order), alpha=1 / 8) for order in ((1, 0), (0, 1)))
    cv2.add(x, y)


def host_rate(work: object, frame: np.ndarray) -> float:
    """Mpixel/s of CPU time, the best of 30."""
    best = float("inf")
    for _ in range(30):
        start = time.process_time()
        work(frame)
        best = min(best, time.process_time() - start)
    return frame.size / best / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pixels", type=int, default=16)
    pixels = parser.parse_args().pixels

    camera, chance = Camera(), np.random.default_rng(0)
    grey = op.grey(camera)
    maps = {"mean": op.local_mean(grey, 7), "contrast": op.local_contrast(grey, 7), "sobel": op.sobel(grey)}
    measures = Measures(tuple(Measure(name, each, "mean") for name, each in maps.items()))
    plan, frame = Plan(pixels, (SIDE, SIDE)), chance.integers(0, 256, (SIDE, SIDE), np.uint8)

    report = measure(Features(measures, plan))
    print(f"{pixels} pixels a clock, place-and-route estimate: {report}\n{report.critical_path}", flush=True)

    # The second beat of the next frame shows when the input is open again.
    beats = frame_beats(frame, camera, pixels, chance)
    (seen,) = run_bench(Features(measures, plan), [video_run([beats, beats[:2]], measures.size)])
    words = [unpack(word_layout(measures), bits)[0] for bits in seen.beats["o"]]
    clocks = seen.clocks["i"][-1] - seen.clocks["i"][1]
    print(f"simulated: {clocks} clocks a frame, {int(words != measures.of(frame))} mismatches")

    cv2.setNumThreads(1)
    rate, peer = frame.size / clocks * report.fmax_mhz, host_rate(with_opencv, frame)
    print(f"gateware: {rate:.0f} Mpixel/s, {rate / peer:.1f} times OpenCV")
    print(f"measured on the host: OpenCV {peer:.0f} Mpixel/s, golden model {host_rate(measures.of, frame):.0f}")


if __name__ == "__main__":
    main()
