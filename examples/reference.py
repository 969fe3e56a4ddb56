"""Subtracting a picture of a good part. The circuit boards are synthetic, and lie in a jig."""

from typing import Any

import cv2
import numpy as np
from steps import folder, inspect_on_board, photographed

from flawgate.host import save_maps
from flawgate.models import Camera, Condition, Measure, Recipe, gauge
from flawgate.models.vision import operators as op
from flawgate.models.vision import segmenting as seg

SIZE = 96, 64


def circuit(fault: str = "") -> Any:
    scene = np.full(SIZE[::-1], 60, np.uint8)
    for y in range(12, 60, 13):
        cv2.line(scene, (12, y), (84, y), 190, 3)
        cv2.circle(scene, (12, y), 4, 190, -1)
    if fault == "break":
        scene[20:30, 50:54] = 60
    if fault == "bridge":
        scene[38:51, 70:73] = 190
    return photographed(scene)


reference = np.mean([circuit() for _ in range(8)], axis=0).round().astype(int)
difference = op.from_reference(op.grey(Camera(size=SIZE)), reference)
changed = seg.erode(seg.threshold(difference, 50))  # a fault is at least 3 × 3; an edge that moved a pixel is not
unlike = Condition(Measure("changed.count", changed, "count", threshold=1), 0, 0, "differs from the reference")
recipe = Recipe((), conditions=(unlike,), named={"difference": difference, "changed": changed})

out = folder("reference")
save_maps(recipe, circuit("bridge"), out / "maps")
inspector = gauge(recipe, SIZE)
inspector.save(out / "circuits.flawgate")
inspect_on_board(inspector, [(circuit(fault), fault or "good") for fault in ("", "break", "bridge")])
