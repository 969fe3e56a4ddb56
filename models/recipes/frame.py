"""What the applications' recipes share."""

from collections.abc import Iterable, Iterator

from ..vision import operators as op
from ..vision.arithmetic import Blend
from ..vision.map import Map
from ..vision.measure import Measure
from ..vision.zone import Zone


def eight_bits(source: Map) -> Map:
    """The top eight bits, so that one set of thresholds suits any camera."""
    spare = source.span[1].bit_length() - 8
    return Blend((source,), (1,), shift=spare) if spare > 0 else source


def vital_signs(grey: Map, area: Zone) -> tuple[Measure, ...]:
    """The measures that show a dead lamp or a lens out of focus."""
    statistics = ("mean", "deviation", "minimum", "maximum")
    return (
        *(Measure(f"frame.grey.{statistic}", grey, statistic, area) for statistic in statistics),
        Measure("frame.sobel.mean", op.sobel(grey), "mean", area),
        Measure("frame.detail.share", op.laplacian(grey), "share", area, 3),
    )


def spread(name: str, source: Map, zone: Zone, levels: Iterable[int] = ()) -> Iterator[Measure]:
    """The roots of a map's mean and deviation, and of the share of its pixels from each level up."""
    for statistic in "mean", "deviation":
        yield Measure(f"{name}.{statistic}", source, statistic, zone, root=True)
    for level in levels:
        yield Measure(f"{name}.from{level}", source, "share", zone, level, root=True)
