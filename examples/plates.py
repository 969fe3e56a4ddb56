"""Reading number plates. The plates are synthetic."""

from typing import Any

import cv2
import numpy as np
from steps import folder, photographed, random, read_on_board, save_classes

from flawgate.host import enrol


def plate(text: str) -> Any:
    scene = np.full((48, 260), 210, np.uint8)
    cv2.rectangle(scene, (0, 0), (259, 47), 40, 3)
    for place, character in enumerate(text):
        cv2.putText(scene, character, (12 + 34 * place, 38), cv2.FONT_HERSHEY_SIMPLEX, 1.3, 30, 2, cv2.LINE_AA)
    return photographed(cv2.resize(scene, (140, 32), interpolation=cv2.INTER_AREA), noise=5)


def any_text() -> str:
    return "".join([*random.choice([*"ABCDEFGHJKLMNOPRSTUVXYZ"], 2), "-", *map(str, random.integers(10, size=4))])


out = folder("plates")
reader = enrol(save_classes(out / "plates", [(plate(text := any_text()), text) for _ in range(30)]), "plates")
reader.save(out / "plates.flawgate")
read_on_board(reader, [*((plate(text), text) for text in ("KO-4072", "BX-9158")), (plate(""), "blank")])
