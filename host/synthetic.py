"""Synthetic pictures of a brushed plate, good and flawed, for trying flawgate with no camera.

python -m flawgate.host.synthetic FOLDER [--good 60] [--flawed 20] [--seed 0]
"""

import os
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from ..models.atomic import write_atomically
from ..models.errors import require

FLAWS = ("scratch", "spot")
Picture = NDArray[np.uint8]


def draw_part(
    flaw: str | None = None, seed: int | Sequence[int] = 0, size: tuple[int, int] = (64, 64), strength: float = 1.0
) -> tuple[Picture, Picture]:
    """A grey picture of ``size`` (width, height), and the mask of its flaw. At ``strength`` 1 the flaw is plain."""
    require(flaw in (None, *FLAWS), f'"{flaw}" is no synthetic flaw ({", ".join(FLAWS)})')
    random, (width, height) = np.random.default_rng(seed), size
    grain = cv2.GaussianBlur(random.normal(0, 16, (height, width)), (0, 0), sigmaX=3, sigmaY=0.7)
    light = random.uniform(120, 140) + np.linspace(-1, 1, width) * random.uniform(-6, 6)
    plate = light + grain + random.normal(0, 1.5, (height, width))
    mask = np.zeros((height, width), np.uint8)
    centre, angle = random.uniform(0.35, 0.65, 2) * size, random.uniform(0, np.pi)
    if flaw == "scratch":
        reach = random.uniform(0.12, 0.25) * min(size) * np.array([np.cos(angle), np.sin(angle)])
        cv2.line(mask, _point(centre - reach), _point(centre + reach), 255, 1, cv2.LINE_AA)
    elif flaw == "spot":
        cv2.ellipse(mask, _point(centre), _point(random.uniform(2, 5, 2)), np.degrees(angle), 0, 360, 255, -1)
    depth = strength * random.uniform(55, 85) * (1 if flaw == "scratch" else -1)
    plate += depth * cv2.GaussianBlur(mask / 255, (0, 0), 0.5)
    return plate.round().clip(0, 255).astype(np.uint8), np.where(mask > 64, 255, 0).astype(np.uint8)


def draw_parts(
    good: int = 60, flawed: int = 20, seed: int = 0, size: tuple[int, int] = (64, 64), strength: float = 1.0
) -> tuple[list[Picture], list[str]]:
    """Pictures and their labels: "good" first, then "scratch" and "spot" by turns."""
    flaws = [None] * good + [FLAWS[index % len(FLAWS)] for index in range(flawed)]
    pictures = [draw_part(flaw, (seed, index), size, strength)[0] for index, flaw in enumerate(flaws)]
    return pictures, [flaw or "good" for flaw in flaws]


def write_parts(
    folder: str | os.PathLike[str],
    good: int = 60,
    flawed: int = 20,
    seed: int = 0,
    size: tuple[int, int] = (64, 64),
    strength: float = 1.0,
) -> Path:
    """Saves ``draw_parts`` as class folders of PNG files, and gives ``folder``."""
    for index, (picture, label) in enumerate(zip(*draw_parts(good, flawed, seed, size, strength), strict=True)):
        path = Path(folder, label, f"synthetic-{seed}-{index:04}.png")
        write_atomically(path, cv2.imencode(".png", picture)[1].tobytes())
    return Path(folder)


def _point(position: NDArray[np.float64]) -> tuple[int, int]:
    return round(position[0]), round(position[1])


if __name__ == "__main__":
    import typer

    def draw(folder: Path, good: int = 60, flawed: int = 20, seed: int = 0) -> None:
        """Write synthetic pictures into FOLDER/good, FOLDER/scratch and FOLDER/spot."""
        print(f"Wrote {good + flawed} synthetic pictures to {write_parts(folder, good, flawed, seed)}.")

    typer.run(draw)
