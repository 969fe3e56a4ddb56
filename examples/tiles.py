"""Good, or which flaw. The tiles are synthetic."""

from typing import Any

import cv2
import numpy as np
from steps import folder, inspect_on_board, photographed, random, save_classes

from flawgate.host import train


def tile(flaw: str) -> Any:
    scene = 170 + cv2.GaussianBlur(random.normal(0, 20, (64, 64)), (0, 0), sigmaX=0.8, sigmaY=5)
    start = random.integers(24, 40, 2)
    if flaw == "spot":
        cv2.circle(scene, start.tolist(), int(random.integers(2, 5)), 80, -1)
    if flaw == "crack":
        steps = random.normal(0, 1.2, (8, 2)) + 2 * random.choice([-1, 1], 2)
        cv2.polylines(scene, [(start + steps.cumsum(axis=0)).astype(np.int32)], False, 70)
    return photographed(cv2.GaussianBlur(scene, (0, 0), 0.5))


out = folder("tiles")
pictures = save_classes(out / "tiles", [(tile(flaw), flaw) for flaw in ["good", "good", "good", "spot", "crack"] * 20])
inspector = train(pictures, recipe="tiles", features=6)
inspector.save(out / "tiles.flawgate")
inspect_on_board(inspector, [(tile(flaw), flaw) for flaw in ("good", "spot", "crack")])
