"""Histograms as features. One table counts many bins for less logic than a measure for each."""

from collections.abc import Mapping
from math import isqrt
from typing import Any

from ..stage import node
from ..vision.map import Map
from ..vision.runs import Regions
from ..vision.segmenting import histogram
from ..vision.table import Figure, HostTable, Records, Spans

FRACTION_BITS = 12


@node("proportions")
class Proportions(HostTable):
    """``root`` is the square root of each bin's share of the pixels that are not 0, in 4096ths and rounded down."""

    histogram: Regions

    @property
    def capacity(self) -> int:  # pyright: ignore[reportIncompatibleVariableOverride]
        return self.histogram.capacity

    @property
    def columns(self) -> Spans:
        return {"root": (0, 2**FRACTION_BITS)}

    def compute(self, *inputs: Records) -> dict[str, Any]:
        counts = [0, *inputs[0]["area"][1:].tolist()]
        total = sum(counts) or 1
        return {"root": [isqrt((count << 2 * FRACTION_BITS) // total) for count in counts]}


def proportions(name: str, source: Map, bins: Mapping[int, Any] | None = None) -> list[Figure]:
    """A feature for each value of ``source`` above 0, or for those that ``bins`` names."""
    table = Proportions(histogram(source))
    bins = bins or {value: value for value in range(1, table.capacity)}
    return [Figure(f"{name}.{label}", table, "root", value, FRACTION_BITS) for value, label in bins.items()]
