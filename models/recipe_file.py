"""Recipes in TOML. An entry names an operator, and its other keys are that operator's arguments."""

import inspect
import math
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from .errors import FlawgateError, require
from .recipe import Condition, Recipe
from .recipes.frame import eight_bits
from .recipes.proportions import Proportions
from .recipes.sizes import Sizes
from .stage import Integers
from .vision import operators, segmenting
from .vision.arithmetic import Absolute, Between, Blend
from .vision.blobs import Blobs
from .vision.extreme import Extreme
from .vision.filter import Filter
from .vision.lookup import Lookup
from .vision.map import WIDEST_WINDOW, Map
from .vision.measure import Measure
from .vision.measures import Feature
from .vision.pixels import Camera, Pixels
from .vision.place import Coordinate
from .vision.ratio import Ratio
from .vision.root import Root
from .vision.runs import Regions, Runs
from .vision.table import Figure, Table
from .vision.zone import Zone

_PRIMITIVES = Pixels, Blend, Absolute, Between, Filter, Extreme, Lookup, Ratio, Root, Coordinate
_TABLES = Blobs, Runs, Regions, Sizes, Proportions
OPERATORS: dict[str, Callable[..., Map | Table]] = {
    **{primitive.kind: primitive for primitive in (*_PRIMITIVES, *_TABLES)},
    "eight_bits": eight_bits,
    **{
        name: function
        for module in (operators, segmenting)
        for name, function in inspect.getmembers(module, inspect.isfunction)
        if function.__module__ == module.__name__
        and not name.startswith("_")
        and get_type_hints(function)["return"] in (Map, Regions)
    },
}
_WANTED = {int: "a whole number", float: "a number", bool: "true or false", str: "text", dict: "a table"}
MOST_ZONES = 1024
_LIMITS = {
    **dict.fromkeys(("size", "length"), range(1, WIDEST_WINDOW + 1)),
    "divisor": range(1, 2**24),
    "steps": range(257),
    "halvings": range(15),
}
"""Of the arguments that an operator would spend time or memory on before any stage checks them."""


def read_recipe(path: Path, camera: Camera, area: Zone) -> Recipe:
    with _within(str(path)):
        try:
            entries = tomllib.loads(path.read_text("utf-8-sig"))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise FlawgateError(f"not TOML: {error}") from None
        reader = _Reader(path.parent, camera, area)
        return reader.call(reader.recipe, entries)


class _Reader:
    """Each method's signature is the form of one kind of entry."""

    def __init__(self, folder: Path, camera: Camera, area: Zone) -> None:
        self.folder, self.camera, self.area = folder, camera, area
        self.stages: dict[str, Map | Table] = {}
        self.features: dict[str, Feature] = {}
        self.guarded: list[Feature] = []

    def recipe(
        self,
        maps: dict,
        measures: Sequence[dict],
        conditions: Sequence[dict] = (),
        linked: Sequence[Sequence[str]] = (),
        training: dict = {},  # noqa: B006
        smallest: int = 1,
        size: Sequence[int] = (),
    ) -> Recipe:
        require(len(size) in (0, 2), "size is [width, height]")
        self.camera = self.camera.but(smallest=smallest, size=tuple(size) or None)
        for name, entry in maps.items():
            with _within(f"maps.{name}"):
                require(isinstance(entry, dict) and "operator" in entry, 'needs the form { operator = "NAME", ... }')
                operator = _known(entry["operator"], OPERATORS, "operator")
                self.stages[name] = self.call(operator, {key: entry[key] for key in entry if key != "operator"})
        for place, entry in enumerate(measures, 1):
            with _within(f"measure {place}"):
                self.call(self.figure if "table" in entry else self.measure, entry)
        checked = []
        for place, entry in enumerate(conditions, 1):
            with _within(f"condition {place}"):
                checked.append(self.call(self.condition, entry))
        require(self.features, "a recipe needs a measure")
        links = tuple(tuple(_known(name, self.features, "measure").name for name in link) for link in linked)
        named = {name: stage for name, stage in self.stages.items() if isinstance(stage, Map)}
        with _within("training"):
            advice = self.call(self.advice, training)
        return Recipe(tuple(self.features.values()), tuple(self.guarded), links, tuple(checked), advice, named)

    def measure(
        self,
        map: str,
        statistics: Sequence[str],
        name: str = "",
        threshold: int = 1,
        root: bool = False,
        rectangle: Sequence[int] = (),
        margin: int = 0,
        ring: int = 0,
        grid: Sequence[int] = (),
        guarded: bool = False,
    ) -> None:
        source = self.convert(map, Map)
        require(len(rectangle) in (0, 4), "rectangle is [left, top, right, bottom]")
        zones = {"": (Zone(*rectangle) if rectangle else self.area).inner(margin).border(ring)}  # pyright: ignore
        if grid:
            require(len(grid) == 2 and 0 < min(grid) <= math.prod(grid) <= MOST_ZONES, "grid is [columns, rows]")
            require(zones[""] == Zone(), "a grid covers the whole frame: it takes no rectangle, margin, ring or --roi")
            zones = {f".zone{place}": zone for place, zone in enumerate(Zone.grid(*grid), 1)}
        for suffix, zone in zones.items():
            for statistic in statistics:
                level = threshold if statistic in ("count", "share") else 0
                self.add(Measure(f"{name or map}{suffix}.{statistic}", source, statistic, zone, level, root), guarded)

    def figure(self, table: str, column: str = "", row: int = 0, name: str = "", guarded: bool = False) -> None:
        name = name or (f"{table}{row}.{column}" if column else f"{table}.count")
        self.add(Figure(name, self.convert(table, Table), column or None, row), guarded)

    def condition(self, feature: str, reason: str, low: float = -math.inf, high: float = math.inf) -> Condition:
        require(low <= high, "low is not at or below high")
        return Condition(_known(feature, self.features, "measure"), low, high, reason)

    def advice(self, method: str = "", features: int = 0, select: str = "", entries: int = 0) -> dict[str, Any]:
        given = {"method": method, "features": features, "select": select, "entries": entries}
        return {name: value for name, value in given.items() if value}

    def add(self, feature: Feature, guarded: bool) -> None:
        require(feature.name not in self.features, f'there is a measure "{feature.name}" already: give this one a name')
        self.features[feature.name] = feature
        self.guarded += [feature] * guarded

    def call(self, function: Callable[..., Any], entry: Mapping[str, Any]) -> Any:
        hints, parameters = get_type_hints(function), inspect.signature(function).parameters
        own = {Camera: self.camera, Zone: self.area}
        values = {name: own[hints[name]] for name in parameters if hints[name] in own}
        asked = {name: parameter for name, parameter in parameters.items() if name not in values}
        for key, value in entry.items():
            many = _known(key, asked, "key").kind == inspect.Parameter.VAR_POSITIONAL
            with _within(key):
                values[key] = self.convert(value, Sequence[Map] if many else hints[key])
                if hints[key] is int and (limits := _LIMITS.get(key)):
                    require(value in limits, f"{value} is not from {limits[0]} to {limits[-1]}")
            if many:
                return function(*values[key])
        for name, parameter in asked.items():
            require(name in values or parameter.default is not parameter.empty, f'the key "{name}" is missing')
        return function(**values)

    def convert(self, value: Any, hint: Any) -> Any:
        if hint is Any:  # the picture of a reference
            return self.picture(self.convert(value, str))
        if hint == Integers:
            rows = isinstance(value, list) and value and isinstance(value[0], list)
            numbers = self.convert(value, Sequence[Sequence[int]] if rows else Sequence[int])
            require(not rows or len(set(map(len, numbers))) == 1, "its rows differ in length")
            return np.array(numbers, np.int64)
        if get_origin(hint) in (tuple, Sequence):
            require(isinstance(value, list), f"{value!r} is not a list")
            return tuple(self.convert(item, get_args(hint)[0]) for item in value)
        kinds = get_args(hint) or (hint,)
        if isinstance(value, str) and (staged := [kind for kind in kinds if issubclass(kind, Map | Table)]):
            stage = _known(value, self.stages, "earlier entry of [maps]")
            require(isinstance(stage, kinds), f'"{value}" is no {staged[0].__name__.lower()}')
            return stage
        wanted = " or ".join(_WANTED.get(kind, "the name of an entry") for kind in kinds if kind is not type(None))
        require(type(value) in kinds or (type(value) is int and float in kinds), f"{value!r} is not {wanted}")
        require(type(value) is not int or abs(value) < 2**62, f"{value} is too large")
        return value

    def picture(self, name: str) -> Any:
        from PIL import Image

        try:
            with Image.open(self.folder / name) as image:
                require(image.mode in ("L", "I;16"), f"{name} is not a grey picture")
                return np.asarray(image)
        except OSError as error:
            raise FlawgateError(f"{name} cannot be read: {error.strerror or 'it is no picture'}") from None


def _known(name: Any, choices: Mapping[str, Any], what: str) -> Any:
    if not isinstance(name, str) or name not in choices:
        near = get_close_matches(str(name), choices, 1)
        hint = f'did you mean "{near[0]}"?' if near else f"there are: {', '.join(list(choices)[:60]) or 'none'}"
        raise FlawgateError(f'"{name}" is no {what}; {hint}')
    return choices[name]


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, ArithmeticError, FlawgateError) as error:  # as from an angle that is no number
        raise FlawgateError(f"{place}: {error}") from None
