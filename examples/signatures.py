"""Who wrote it, and whether a claim to be one writer stands. The handwriting is synthetic."""

from typing import Any

import cv2
import numpy as np
from steps import folder, inspect_on_board, photographed, random, save_classes

from flawgate.host import check_claims, connect, train

HANDS = {"upright": (0, 5, 2), "slanted": (0.7, 5, 2), "looped": (0, 11, 1), "backhand": (-0.7, 8, 3)}
"""Slant, the width of a loop, and the pen's width."""


def signature(writer: str) -> Any:
    slant, loop, pen = HANDS[writer]
    along = np.linspace(0, 12 * np.pi, 200)
    y = np.sin(along) * np.interp(along, np.linspace(0, along[-1], 7), random.uniform(11, 20, 7))
    x = 28 + 2.4 * along + loop * np.cos(along) - (slant + random.normal(0, 0.05)) * y
    scene = np.full((56, 144), 245, np.uint8)
    cv2.polylines(scene, [np.rint(16 * np.c_[x, 28 + y]).astype(np.int32)], False, 20, pen, cv2.LINE_AA, 4)
    return photographed(scene)


out = folder("signatures")
writers = ["upright", "slanted", "looped"]
pictures = save_classes(out / "writers", [(signature(writer), writer) for writer in writers * 20])
inspector = train(pictures, recipe="signatures", features=24)
inspector.save(out / "writers.flawgate")
inspect_on_board(inspector, [(signature(writer), writer) for writer in writers])

with connect("sim", inspector) as board:
    accepted = check_claims(inspector, [signature(writer) for writer in HANDS], ["slanted"] * len(HANDS), board)
for writer, stands in zip(HANDS, accepted, strict=True):
    print(f"synthetic {writer}, claiming to be slanted: {'accepted' if stands else 'rejected'}")
