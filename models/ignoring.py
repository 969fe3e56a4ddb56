"""Leaving part of the frame out: its pixels turn mid-grey before any map reads them."""

from collections.abc import Callable
from dataclasses import fields, replace
from functools import cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .recipe import Condition, Recipe
from .stage import Node
from .vision import operators as op
from .vision.arithmetic import Between, Blend
from .vision.map import WIDEST_WINDOW, Map, Window
from .vision.measure import Measure
from .vision.measures import Measures
from .vision.pixels import Camera, Pixels
from .vision.place import Reference

R = TypeVar("R", bound=Recipe)


def ignoring(recipe: R, mask: NDArray[np.bool_]) -> R:
    """The recipe for frames of the mask's size, on which no pixel under the mask has any effect."""
    camera = recipe.source.camera.but(size=mask.shape[::-1])
    hidden = Reference(_any_bit(camera), mask.astype(np.int64))

    def changed(old: Node, new: Node) -> Node:
        if isinstance(new, Camera):
            return camera
        if isinstance(new, Pixels):
            return greyed(new, hidden)
        if isinstance(old, Measure) and isinstance(new, Measure):
            return new.but(source=_without_outline(old, new.source, hidden))
        return new

    rebuilt = _rebuilder(changed)
    return replace(recipe, **{each.name: rebuilt(getattr(recipe, each.name)) for each in fields(recipe)})


def ignored(source: Measures) -> NDArray[np.bool_] | None:
    """The mask that ``ignoring`` was given."""
    masks = (each for each in source.maps if isinstance(each, Reference) and each.like == _any_bit(source.camera))
    return next((each.picture.astype(bool) for each in masks), None)


def greyed(source: Map, hidden: Map) -> Map:
    """Mid-grey where ``hidden`` is 1."""
    top = source.span[1]
    return op.least([op.greatest([source, Blend((hidden,), (top // 2,))]), Blend((hidden,), (top // 2 - top,), top)])


def _any_bit(camera: Camera) -> Map:
    """A stored picture has as many bits as the map that it is like."""
    return Between(Pixels(camera), 0, 0)


def _without_outline(measure: Measure, source: Map, hidden: Map) -> Map:
    """The grey patch and its outline must not become an extreme, or they would hide every flaw from that measure."""
    reach, top = min(_reach(measure.source), WIDEST_WINDOW // 2), source.span[1]
    if not top or not (measure.statistic in ("minimum", "maximum") or (reach and not source.halvings)):
        return source
    near = op.local_maximum(hidden, 2 * reach + 1) if reach else hidden
    while near.halvings < source.halvings:
        near = op.halve(near, "maximum")
    if measure.statistic == "minimum":
        return op.greatest([source, Blend((near,), (top,))])
    return op.least([source, Blend((near,), (-top,), top)])


def _reach(each: Map) -> int:
    """How far its windows of full size see."""
    own = max(each.radii) if isinstance(each, Window) and not each.halvings else 0
    return own + max(map(_reach, each.maps), default=0)


def _rebuilder(changed: Callable[[Node, Node], Node]) -> Callable[[Any], Any]:
    """Copies a value, putting each node through ``changed``, with its copy, after those that it reads."""

    @cache
    def node(old: Node) -> Node:
        return changed(old, old.but(**rebuilt(old.parts())))

    def rebuilt(value: Any) -> Any:
        match value:
            case Node():
                return node(value)
            case Condition():
                return replace(value, feature=node(value.feature))
            case tuple():
                return tuple(map(rebuilt, value))
            case dict():
                return {name: rebuilt(item) for name, item in value.items()}
        return value

    return rebuilt
