"""Which cup it is; then good or bad, learned from good cups alone. The pictures are synthetic."""

from typing import Any

import cv2
import numpy as np
from steps import folder, inspect_on_board, photographed, random, save_classes

from flawgate.host import train

GLAZES = {"white": (232, 232, 230), "cream": (232, 222, 196), "green": (140, 180, 150)}


def cup(glaze: str, stained: bool = False) -> Any:
    scene = np.full((64, 64, 3), (45, 60, 150), np.uint8)
    x, y, tilt = 32 + random.integers(-3, 4), 20 + random.integers(-3, 4), random.integers(4, 9)
    cv2.ellipse(scene, (x + random.choice([-17, 17]), y + 11), (7, 7), 0, 0, 360, GLAZES[glaze], 2)
    cv2.ellipse(scene, (x, y), (17, 30), 0, 0, 180, GLAZES[glaze], -1)
    cv2.ellipse(scene, (x, y), (17, tilt), 0, 0, 360, [0.8 * level for level in GLAZES[glaze]], -1)
    if stained:
        cv2.circle(scene, (x + 3, y + 17), 4, (110, 60, 20), -1)
    return photographed(cv2.GaussianBlur(scene, (3, 3), 0))


out = folder("cups")
types = train(save_classes(out / "types", [(cup(glaze), glaze) for glaze in [*GLAZES] * 15]), recipe="cups", features=8)
types.save(out / "types.flawgate")
inspect_on_board(types, [(cup(glaze), glaze) for glaze in GLAZES])

good = save_classes(out / "good", [(cup("white"), "good") for _ in range(60)])
checker = train(good, recipe="cups", method="template", select="none")
checker.save(out / "checker.flawgate")
inspect_on_board(checker, [(cup("white"), "good"), (cup("white", True), "stained"), (cup("cream"), "wrong glaze")])
