"""The steps that the examples share. Each example takes a folder, and leaves its synthetic pictures and model there."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from flawgate.host import connect, read
from flawgate.models import Inspector, Result

random = np.random.default_rng(0)


def folder(name: str) -> Path:
    return Path(sys.argv[1] if len(sys.argv) > 1 else "out", name)


def photographed(scene: Any, noise: float = 2) -> Any:
    """With a camera's noise, and light that varies a little."""
    return np.clip(scene * random.uniform(0.95, 1.05) + random.normal(0, noise, scene.shape), 0, 255).astype(np.uint8)


def save_classes(path: Path, parts: Iterable[tuple[Any, str]]) -> Path:
    """A folder for each label, as `flawgate train` and `flawgate enrol` take them."""
    for number, (picture, label) in enumerate(parts):
        (path / label).mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(path / label / f"synthetic-{number:03}.png")
    return path


def inspect_on_board(inspector: Inspector, parts: Sequence[tuple[Any, str]]) -> list[Result]:
    with connect("sim", inspector) as board:
        compared = board.compare([picture for picture, _ in parts])
    answers = [f"{each.label} ({each.reason})" if each.reason else each.label for each in compared.results]
    _report(parts, answers, len(compared.mismatches))
    return compared.results


def read_on_board(reader: Inspector, parts: Sequence[tuple[Any, str]]) -> None:
    pictures = [picture for picture, _ in parts]
    with connect("sim", reader) as board:
        readings = list(read(reader, pictures, board))
    answers = [f"{each} ({each.reason})" if each.reason else each for each in readings]
    _report(parts, answers, sum(a != b for a, b in zip(readings, read(reader, pictures), strict=True)))


def _report(parts: Sequence[tuple[Any, str]], answers: Sequence[Any], mismatches: int) -> None:
    for (_, drawn), answer in zip(parts, answers, strict=True):
        print(f"synthetic {drawn}: {answer}")
    print(f"{mismatches} mismatches between the virtual board and the golden model")
    if mismatches:
        sys.exit(1)
