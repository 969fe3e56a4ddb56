"""The golden model's features beside the same operators in OpenCV, on one thread. The frames are synthetic.

Each side takes the mean of each map. OpenCV is timed on float32 frames and on 8-bit ones.
"""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy as np
from figures import HOST, Figure, best_time, report

from flawgate.models import Camera, Measure, find_recipe
from flawgate.models.vision import operators as op
from flawgate.models.vision.measures import Measures

GREY, WINDOW = op.grey(Camera()), np.ones((7, 7), np.uint8)
SIDES = 64, 300, 1024, 5000


def wide(frame: Any) -> int:
    return cv2.CV_16S if frame.dtype == np.uint8 else cv2.CV_32F


def contrast(frame: Any) -> Any:
    high, low = cv2.dilate(frame, WINDOW), cv2.erode(frame, WINDOW)
    total = cv2.add(high, low, dtype=wide(frame))
    return cv2.divide(cv2.subtract(high, low), total, scale=256, dtype=cv2.CV_8U if frame.itemsize == 1 else -1)


def sobel(frame: Any) -> Any:
    slopes = (cv2.Sobel(frame, wide(frame), *order) for order in ((1, 0), (0, 1)))
    return cv2.add(*(cv2.convertScaleAbs(slope, alpha=1 / 8) for slope in slopes))


def deviation(frame: Any) -> Any:
    mean = cv2.boxFilter(frame, cv2.CV_32F, (7, 7))
    return cv2.sqrt(cv2.absdiff(cv2.sqrBoxFilter(frame, cv2.CV_32F, (7, 7)), cv2.multiply(mean, mean)))


LINE = op.line_sum(GREY, 9, 22.5)
OPERATORS: dict[str, tuple[Any, Callable[[Any], Any]]] = {
    "mean": (op.local_mean(GREY, 7), lambda frame: cv2.blur(frame, (7, 7))),
    "contrast": (op.local_contrast(GREY, 7), contrast),
    "Sobel": (op.sobel(GREY), sobel),
    "deviation": (op.local_deviation(GREY, 7), deviation),
    "Laplacian": (op.laplacian(GREY), lambda frame: cv2.convertScaleAbs(cv2.Laplacian(frame, wide(frame)))),
    "black-hat": (op.black_hat(GREY, 7), lambda frame: cv2.morphologyEx(frame, cv2.MORPH_BLACKHAT, WINDOW)),
    "median": (op.median(GREY, 5), lambda frame: cv2.medianBlur(frame, 5)),
    "line sum": (LINE, lambda frame: cv2.filter2D(frame, wide(frame), LINE.kernel.astype(np.float32))),
    "halving": (op.halve(GREY), lambda frame: cv2.resize(frame, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)),
}
SETS = {"mean, contrast and Sobel": ["mean", "contrast", "Sobel"], **{name: [name] for name in OPERATORS}}


def rate(work: Callable[[Any], object], frame: Any) -> float:
    """Mpixel/s of CPU time."""
    repeats = max(1, 2**20 // frame.size)
    seconds = best_time(lambda: [work(frame) for _ in range(repeats)], 3 if frame.size > 2**22 else 9)
    return repeats * frame.size / seconds / 1e6


def with_opencv(names: list[str], frame: Any) -> list[Any]:
    return [cv2.mean(OPERATORS[name][1](frame)) for name in names]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sides", type=int, nargs="+", default=SIDES)
    cv2.setNumThreads(1)
    for side in parser.parse_args().sides:
        frame = np.random.default_rng(0).integers(0, 256, (side, side), np.uint8)
        for title, names in SETS.items():
            ours = rate(Measures(tuple(Measure(name, OPERATORS[name][0], "mean") for name in names)).of, frame)
            real, whole = (rate(partial(with_opencv, names), each) for each in (frame.astype(np.float32), frame))
            name = f"golden {title}, {side} × {side}"
            report(Figure(name, ours, "Mpixel/s", HOST, real / 2, "OpenCV on float32", real))
            print(f"    OpenCV on 8 bits {whole:,.0f}, ratio {ours / whole:.2f}")
        ours = rate(find_recipe("default", Camera()).source.of, frame)
        report(Figure(f"golden default recipe, all measures, {side} × {side}", ours, "Mpixel/s", HOST))


if __name__ == "__main__":
    main()
