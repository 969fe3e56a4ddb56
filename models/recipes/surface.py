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
        for name, detail in (_edges(level) | (_details(level) if scale else {})).items():
            measures += _statistics(scale + name, detail, inner, detail=True)
        level = op.halve(level)
    return Recipe(tuple(measures), guarded)


def _vital_signs(grey: Map, area: Zone) -> Iterator[Measure]:
    edges = op.sobel(grey)
    for statistic in "mean", "deviation", "minimum", "maximum":
        yield Measure(f"frame.grey.{statistic}", grey, statistic, area)
    yield Measure("frame.sobel.mean", edges, "mean", area)
    # Coarse edges survive a defocused lens, and the grain does not.
    grain = Blend((op.laplacian(grey),), (1,), ceiling=grey.span[1])
    yield Measure("frame.grain.share", grain, "share", area, threshold=3 * (grey.span[1] + 1) >> 8)
    border = area.border(BORDER)
    for statistic in "minimum", "maximum":
        yield Measure(f"border.grey.{statistic}", grey, statistic, border)
    yield Measure("border.sobel.maximum", edges, "maximum", border)
    yield Measure("border.grain.maximum", grain, "maximum", border)


def _edges(grey: Map) -> dict[str, Map]:
    return {
        "sobel": op.sobel(grey),
        "corner": Blend((op.least([op.sobel_x(grey), op.sobel_y(grey)]),), (1,), shift=2),
    }


def _details(grey: Map) -> dict[str, Map]:
    near, far = op.local_mean(grey, 3), op.local_mean(grey, 9)
    crack = op.relative(op.black_hat(grey, 5), far, 9)
    lines = [op.line_sum(crack, 7, degrees) for degrees in (0, 90, 45, 135)]
    return {
        "contrast3": op.local_contrast(grey, 3),
        "dark": op.relative(op.excess(far, near), far, 9),
        "bright": op.relative(op.excess(near, far), far, 9),
        "crack": crack,
        "slant": Blend((op.greatest(lines[2:]), op.greatest(lines[:2])), (1, -1), shift=1, floor=0, ceiling=255),
    }


def _statistics(name: str, source: Map, zone: Zone, detail: bool = False) -> Iterator[Measure]:
    for statistic in "mean", "deviation", "minimum", "maximum":
        if not (detail and statistic == "minimum"):
            yield Measure(f"{name}.{statistic}", source, statistic, zone, root=detail)
    if detail:
        for part in 32, 8:
            threshold = (source.span[1] + 1) // part
            yield Measure(f"{name}.from{threshold}", source, "share", zone, threshold, root=True)
