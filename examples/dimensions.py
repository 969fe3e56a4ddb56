"""Checking blob sizes against tolerances, with the recipe in dimensions.toml. The washers are synthetic."""

from pathlib import Path
from typing import Any

import numpy as np
from steps import folder, inspect_on_board, photographed, random

from flawgate.host import save_maps
from flawgate.models import Camera, find_recipe, gauge


def washer(outside: float = 61, bore: float = 25) -> Any:
    across = 2 * np.hypot(*(np.indices((96, 96)) - random.uniform(42, 54, (2, 1, 1))))
    return photographed(np.where((bore <= across) & (across <= outside), 30, 220), noise=8)


out = folder("dimensions")
recipe = find_recipe(Path(__file__).with_suffix(".toml"), Camera())
save_maps(recipe, washer(), out / "maps")
inspector = gauge(recipe, frame_size=(96, 96))
inspector.save(out / "washers.flawgate")
washers = {"good": washer(), "large": washer(outside=66), "tight": washer(bore=20), "blank": washer(bore=0)}
inspect_on_board(inspector, [(picture, name) for name, picture in washers.items()])
