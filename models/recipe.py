"""Recipes: the measures that training may choose from."""

import runpy
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from .errors import FlawgateError, require
from .vision.map import Map
from .vision.measures import Feature, Measures
from .vision.pixels import Camera
from .vision.table import overflows
from .vision.zone import WHOLE, Zone


@dataclass(frozen=True)
class Condition:
    """A part whose ``feature``, in its own units, is outside ``low``..``high`` is rejected with ``reason``."""

    feature: Feature
    low: float
    high: float
    reason: str


@dataclass(frozen=True)
class Recipe:
    """Training selects among ``measures``, and only what the chosen ones need is built."""

    measures: tuple[Feature, ...]
    guarded: tuple[Feature, ...] = ()
    """Built and guarded whatever selection keeps."""
    linked: tuple[tuple[str, ...], ...] = ()
    """Names of measures that selection takes or leaves together."""
    conditions: tuple[Condition, ...] = ()
    """Checked ahead of any classifier, which is not trained on the parts that fail one."""
    advice: Mapping[str, Any] = field(default_factory=dict)
    """Training options that suit it, such as ``{"features": 96}``. The user's own win."""
    named: Mapping[str, Map] = field(default_factory=dict)
    """Names for the pictures of its maps."""

    @cached_property
    def all_conditions(self) -> tuple[Condition, ...]:
        """First that no table overflows, then the recipe's own."""
        features = [*self.guarded, *self.measures, *(condition.feature for condition in self.conditions)]
        return (*(Condition(figure, 0, 0, figure.table.overflow) for figure in overflows(features)), *self.conditions)

    @cached_property
    def source(self) -> Measures:
        """Every feature, the guarded ones first."""
        checked = (condition.feature for condition in self.all_conditions)
        return Measures(tuple(dict.fromkeys([*self.guarded, *checked, *self.measures])))


RecipeMaker = Callable[[Camera, Zone], Recipe]


def find_recipe(name: str | Path, camera: Camera, area: Zone = WHOLE, *, readers: bool = False) -> Recipe:
    """A built-in recipe, a TOML file, or a Python file with a function ``recipe(camera, area)``.

    ``area`` is the part of the frame to inspect. The recipes of readers are refused unless ``readers`` is set.
    """
    from .recipes import BUILT_IN, READERS

    enrolled = f'"{name}" is a reader, and learns by enrolment: flawgate enrol DATA --recipe {name} -o MODEL'
    require(readers or name not in READERS, enrolled)
    if name in BUILT_IN:
        return BUILT_IN[str(name)](camera, area)
    require(Path(name).is_file(), f'"{name}" is no file and no built-in recipe ({", ".join(BUILT_IN)})')
    if Path(name).suffix.lower() == ".toml":
        from .recipe_file import read_recipe

        return read_recipe(Path(name), camera, area)
    try:
        maker = runpy.run_path(str(name)).get("recipe")
        recipe = maker(camera, area) if callable(maker) else None
    except Exception as error:
        raise FlawgateError(f"{name}: {type(error).__name__}: {error}") from error
    if not isinstance(recipe, Recipe):
        raise FlawgateError(f"{name}: needs a function recipe(camera, area) that returns a Recipe")
    return recipe
