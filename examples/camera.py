"""Inspects what a camera sees, logs every result and saves the rejected pictures.

    python examples/camera.py MODEL SOURCE [DEVICE]

SOURCE is a camera's number or a video file. DEVICE is sim (the default), usb or a serial port.
"""

import sys
from collections.abc import Iterator

import cv2
import numpy as np

from flawgate.host import connect
from flawgate.models import Inspector


def pictures(camera: cv2.VideoCapture, channels: int) -> Iterator[np.ndarray]:
    while (picture := camera.read()[1]) is not None:
        yield cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY if channels == 1 else cv2.COLOR_BGR2RGB)


def main(model: str, source: str, device: str = "sim") -> None:
    inspector = Inspector.load(model)
    with connect(device, inspector) as board:
        camera = cv2.VideoCapture(int(source) if source.isdigit() else source)
        if not camera.isOpened():
            sys.exit(f"{source}: is no camera and no video")
        frames = pictures(camera, inspector.source.camera.channels)
        for result in board.stream(frames, log="results.csv", rejects="rejects"):
            print(result.label, f"{result.score:.5g}", result.reason or "")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) in (3, 4) else sys.exit(__doc__)
