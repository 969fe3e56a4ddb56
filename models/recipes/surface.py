"""The default recipe: flaws in a surface, in one pass and wholly in gateware."""

from collections.abc import Iterator

from ..recipe import Recipe
from ..vision import operators as op
from ..vision.arithmetic import Blend
from ..vision.map import Map
from ..vision.measure import Measure
from ..vision.pixels import Camera, Pixels
from ..vision.zone import Zone

BORDER = 12
SCALES = ("", "half.", "quarter.")


def recipe(camera: Camera, area: Zone) -> Recipe:
    camera = camera.but(smallest=2 * BORDER + 8)
    inner, level = area.inner(BORDER), op.grey(camera)
    guarded = tuple(_vital_signs(level, area))
    measures: list[Measure] = []
    if camera.channels == 3:
        for channel, colour in enumerate(("red", "green", "blue")):
            measures += _statistics(colour, Pixels(camera, channel), inner)
    for scale in SCALES:
        measures += _statistics(f"{scale}grey", level, inner)
        for name, detail in _details(level).items():
            measures += _statistics(scale + name, detail, inner, detail=True)
        level = op.halve(level)
    return Recipe(tuple(measures), guarded)


def _vital_signs(grey: Map, area: Zone) -> Iterator[Measure]:
    edges = op.sobel(grey)
    for statistic in "mean", "deviation", "minimum", "maximum":
        yield Measure(f"frame.grey.{statistic}", grey, statistic, area)
    yield Measure("frame.sobel.mean", edges, "mean", area)
    border = area.border(BORDER)
    for statistic in "minimum", "maximum":
        yield Measure(f"border.grey.{statistic}", grey, statistic, border)
    yield Measure("border.sobel.maximum", edges, "maximum", border)


def _details(grey: Map) -> dict[str, Map]:
    near, far = op.local_mean(grey, 3), op.local_mean(grey, 9)
    return {
        "sobel": op.sobel(grey),
        "corner": Blend((op.least([op.sobel_x(grey), op.sobel_y(grey)]),), (1,), shift=2),
        "deviation5": op.local_deviation(grey, 5),
        "contrast3": op.local_contrast(grey, 3),
        "contrast7": op.local_contrast(grey, 7),
        "dark": op.relative(op.excess(far, near), far, 9),
        "bright": op.relative(op.excess(near, far), far, 9),
    }


def _statistics(name: str, source: Map, zone: Zone, detail: bool = False) -> Iterator[Measure]:
    for statistic in "mean", "deviation", "minimum", "maximum":
        if not (detail and statistic == "minimum"):
            yield Measure(f"{name}.{statistic}", source, statistic, zone, root=detail)
    if detail:
        for part in 32, 8:
            threshold = (source.span[1] + 1) // part
            yield Measure(f"{name}.from{threshold}", source, "share", zone, threshold, root=True)
