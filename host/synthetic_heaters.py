"""Synthetic pictures of a heater: a coil of seven turns and two legs in white boots, at 1024 × 1024.

python -m flawgate.host.synthetic_heaters FOLDER [--share 0.1] [--seed 0]
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ..models.atomic import write_atomically
from ..models.errors import require
from ..models.progress import track

SIDE = 1024
COUNTS = {"good": 1606, "discoloration": 18, "buds": 42, "joined turns": 24, "scaled surface": 78, "joined legs": 83}
"""How many of each the heater paper had."""
Canvas = NDArray[Any]
_TURNS, _SLANT = 7, 0.1


def draw_heater(label: str = "good", seed: int | Sequence[int] = 0, severity: float | None = None) -> NDArray[np.uint8]:
    """``severity`` runs from 0, a flaw no worse than a good part's blemishes, to 1, a plain one. None draws it."""
    require(label in COUNTS, f'"{label}" is no kind of heater ({", ".join(COUNTS)})')
    random = np.random.default_rng(seed)
    drawn = random.uniform(0.1, 1)
    flaw = {name: (drawn if severity is None else severity) if name == label else None for name in COUNTS}
    scene = np.full((SIDE, SIDE), 22, np.float32)
    _draw_legs(scene, random, flaw["joined legs"])
    _draw_coil(scene, random, flaw)

    pose = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), random.normal(0, 1.2), random.normal(1, 0.01))
    pose[:, 2] += random.normal(0, (14, 9))
    scene = cv2.warpAffine(scene, pose, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
    light = cv2.resize(random.normal(random.uniform(0.88, 1.1), 0.03, (2, 2)).astype(np.float32), (SIDE, SIDE))
    noise = random.integers(-128, 128, (2, SIDE, SIDE), np.int8).sum(axis=0, dtype=np.float32) / 104.5
    picture = cv2.GaussianBlur(scene, (0, 0), random.uniform(0.7, 1.1)) * light + noise * random.uniform(1.5, 3)
    return np.clip(np.rint(picture), 0, 255).astype(np.uint8)


def _draw_coil(scene: Canvas, random: np.random.Generator, flaw: dict[str, Any]) -> None:
    pitch, radius, half_height = random.normal(96, 2.5), random.normal(27, 0.7), random.normal(210, 4)
    centres = SIDE / 2 + (np.arange(_TURNS) - 3) * pitch + random.normal(0, 2, _TURNS)
    slants, flawed = random.normal(_SLANT, 0.008, _TURNS), random.integers(_TURNS)
    if (severity := flaw["joined turns"]) is not None:
        towards = 1 if flawed == 0 else -1 if flawed == _TURNS - 1 else random.choice([-1, 1])
        closing = (pitch - 2 * radius) * (0.25 + 0.95 * severity)
        centres[flawed] += towards * closing * 0.7
        slants[flawed] += random.choice([-1, 1]) * closing * 0.3 / half_height

    top = 350 - int(half_height) - 30
    y, x = np.mgrid[top : 700 - top, -90:90].astype(np.float32)
    along = y - 350
    for centre in (centres[:-1] + centres[1:]) / 2:  # the far side of each turn, in shadow
        _lay(scene, top, centre, _bar(x + 0.12 * along, along, radius * 0.8, half_height - 10), 42)
    for turn, (centre, slant) in enumerate(zip(centres, slants, strict=True)):
        across = x - centre % 1 - np.float32(slant) * along
        cover = _bar(across, along, radius, half_height + random.normal(0, 2))
        shade = random.normal(150, 4) * (1 - 0.25 * np.minimum((across / radius) ** 2, 1))
        shade += _texture(random, x.shape, 5) * random.uniform(2, 4)

        def spot(size: float, side: float, across: Canvas = across) -> Canvas:
            return np.clip(size + 0.5 - np.hypot(across - side, along - random.uniform(-0.8, 0.8) * half_height), 0, 1)

        for _ in range(random.poisson(0.8)):  # specks and tiny buds, which are acceptable
            shade += spot(random.uniform(1, 3), random.uniform(-0.7, 0.7) * radius) * random.uniform(-55, 55)
        buds = [random.uniform(1.5, 4) for _ in range(random.poisson(0.2))]
        if turn == flawed and flaw["buds"] is not None:
            buds += [3.5 + 11 * flaw["buds"] * random.uniform(0.7, 1) for _ in range(random.integers(1, 4))]
        for size in buds:
            cover = np.maximum(cover, spot(size, random.choice([-1, 1]) * radius))
        if turn == flawed and (severity := flaw["discoloration"]) is not None:
            patch = spot(3 + 11 * severity, random.uniform(-0.4, 0.4) * radius)
            shade += cv2.GaussianBlur(patch, (0, 0), 2) * (25 + 65 * severity)
        if (severity := flaw["scaled surface"]) is not None and (turn == flawed or random.random() < 0.3 * severity):
            extent = np.exp(-(((along - random.uniform(-0.7, 0.7) * half_height) / (25 + 90 * severity)) ** 2))
            shade += _texture(random, x.shape, 4) * extent * (2.5 + 14 * severity)
        _lay(scene, top, centre, cover, shade)


def _draw_legs(scene: Canvas, random: np.random.Generator, joined: float | None) -> None:
    apart = random.normal(110, 7) if joined is None else 92 - 74 * joined
    middle, boots, top = random.normal(SIDE / 2, 6), random.normal(760, 6), 620
    y, x = np.mgrid[top:990, -90:90].astype(np.float32)
    for side in -1, 1:
        centre = middle + side * apart / 2
        across = x - centre % 1 - np.float32(random.normal(0, 0.012)) * (y - boots)
        _lay(scene, top, centre, _bar(across, y - 800, 9, 160), 175 - 45 * np.minimum((across / 9) ** 2, 1))
        rim = np.minimum((across / 21) ** 6, 1)  # its shadow is the dark line between boots that touch
        _lay(scene, top, centre, _bar(across, y - boots, 21, 55, corner=5), 232 - 90 * rim)


def _bar(across: Canvas, along: Canvas, radius: float, half_height: float, corner: float | None = None) -> Canvas:
    """How much of each pixel a bar with round corners covers."""
    corner = corner or radius
    outside = np.hypot(np.maximum(abs(across) - radius + corner, 0), np.maximum(abs(along) - half_height + corner, 0))
    return np.clip(corner + 0.5 - outside, 0, 1)


def _texture(random: np.random.Generator, shape: tuple[int, ...], grain: int) -> Canvas:
    coarse = random.standard_normal((shape[0] // grain, shape[1] // grain), np.float32)
    return np.asarray(cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC))


def _lay(scene: Canvas, top: int, centre: float, cover: Canvas, shade: Any) -> None:
    left = int(centre) - cover.shape[1] // 2
    under = scene[top : top + cover.shape[0], left : left + cover.shape[1]]
    under += cover * (shade - under)


class Heaters(Sequence[Any]):
    """``share`` of the paper's numbers of parts, each drawn when it is asked for."""

    def __init__(self, share: float = 1.0, seed: int = 0) -> None:
        counts = enumerate(COUNTS.items())
        self._parts = [(label, (seed, kind, k)) for kind, (label, count) in counts for k in range(round(count * share))]

    @property
    def labels(self) -> list[str]:
        return [label for label, _ in self._parts]

    def __len__(self) -> int:
        return len(self._parts)

    def __getitem__(self, index: Any) -> Any:
        if not isinstance(index, slice):
            return draw_heater(*self._parts[index])
        some = Heaters(0)
        some._parts = self._parts[index]
        return some


def write_heaters(folder: str | os.PathLike[str], share: float = 0.1, seed: int = 0) -> Path:
    """As class folders."""
    heaters = Heaters(share, seed)
    for index, label in enumerate(track(heaters.labels, "Drawing synthetic heaters", len(heaters))):
        write_atomically(
            Path(folder, label, f"synthetic-{index:04}.png"), cv2.imencode(".png", heaters[index])[1].tobytes()
        )
    return Path(folder)


if __name__ == "__main__":
    import argparse

    parser = argparse.ArgumentParser(description="Draws synthetic heaters into class folders.")
    parser.add_argument("folder")
    parser.add_argument("--share", type=float, default=0.1, help="of the heater paper's 1851 parts")
    parser.add_argument("--seed", type=int, default=0)
    print(f"Synthetic heaters are in {write_heaters(**vars(parser.parse_args()))}")
