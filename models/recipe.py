"""Recipes: the measures that training may choose from."""

import runpy
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .errors import FlawgateError, require
from .vision.measures import Measure, Measures
from .vision.pixels import Camera
from .vision.zone import WHOLE, Zone


@dataclass(frozen=True)
class Recipe:
    """Training selects among ``measures``, and only what the chosen ones need is built."""

    measures: tuple[Measure, ...]
    guarded: tuple[Measure, ...] = ()
    """Built and guarded whatever selection keeps."""
    linked: tuple[tuple[str, ...], ...] = ()
    """Names of measures that selection takes or leaves together."""

    @property
    def source(self) -> Measures:
        """Every measure, the guarded ones first."""
        return Measures(tuple(dict.fromkeys([*self.guarded, *self.measures])))


RecipeMaker = Callable[[Camera, Zone], Recipe]


def find_recipe(name: str | Path, camera: Camera, area: Zone = WHOLE) -> Recipe:
    """A built-in recipe, or that of a Python file with a function ``recipe(camera, area)``.

    ``area`` is the part of the frame to inspect.
    """
    from .recipes import BUILT_IN

    if name in BUILT_IN:
        return BUILT_IN[str(name)](camera, area)
    require(Path(name).is_file(), f'"{name}" is no file and no built-in recipe ({", ".join(BUILT_IN)})')
    try:
        maker = runpy.run_path(str(name)).get("recipe")
        recipe = maker(camera, area) if callable(maker) else None
    except Exception as error:
        raise FlawgateError(f"{name}: {type(error).__name__}: {error}") from error
    if not isinstance(recipe, Recipe):
        raise FlawgateError(f"{name}: needs a function recipe(camera, area) that returns a Recipe")
    return recipe
