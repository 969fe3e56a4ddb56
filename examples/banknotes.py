"""Which note it is, at any angle. The notes are synthetic."""

from typing import Any

import cv2
import numpy as np
from steps import folder, inspect_on_board, photographed, random, save_classes

from flawgate.host import train

INKS = {"5": (60, 130, 90), "10": (180, 70, 60), "20": (70, 90, 170), "50": (200, 130, 40)}


def note(value: str) -> Any:
    scene = np.full((96, 96, 3), 215, np.uint8)
    cv2.rectangle(scene, (12, 30), (84, 66), [(level + 2 * 230) / 3 for level in INKS[value]], -1)
    for radius in range(3, 16, 4):
        cv2.circle(scene, (66, 48), radius, INKS[value])
    cv2.putText(scene, value, (16, 56), cv2.FONT_HERSHEY_SIMPLEX, 0.7, INKS[value], 2)
    pose = cv2.getRotationMatrix2D((48, 48), random.uniform(0, 360), random.uniform(0.85, 1.1))
    return photographed(cv2.warpAffine(scene, pose, (96, 96), borderMode=cv2.BORDER_REPLICATE))


out = folder("banknotes")
pictures = save_classes(out / "notes", [(note(value), value) for value in [*INKS] * 12])
inspector = train(pictures, recipe="banknotes", features=12)
inspector.save(out / "notes.flawgate")
inspect_on_board(inspector, [(note(value), value) for value in INKS])
