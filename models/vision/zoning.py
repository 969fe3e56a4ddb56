"""Host stages that set up a later pass: a threshold from a histogram, and the blobs that hold a seed."""

from math import isqrt
from typing import Any

import numpy as np

from ..stage import node
from .blobs import BlobRuns, Blobs
from .runs import Regions
from .table import HostTable, Records, Spans


@node("moment_threshold")
class MomentThreshold(HostTable):
    """Tsai's threshold: the two-level picture that it makes keeps the histogram's first three moments.

    ``threshold`` is the first bright level. It follows the level at which the share of dark pixels comes nearest to
    the share that the moments ask for. ``middle`` lies halfway between the two levels of that picture.
    """

    histogram: Regions

    capacity = 1

    @property
    def columns(self) -> Spans:
        return dict.fromkeys(("threshold", "middle"), (0, self.histogram.capacity))

    def compute(self, *inputs: Records) -> dict[str, Any]:
        counts = inputs[0]["area"].tolist()
        n, s1, s2, s3 = (sum(count * level**power for level, count in enumerate(counts)) for power in range(4))
        spread, skew = n * s2 - s1**2, n**2 * s3 - 3 * n * s1 * s2 + 2 * s1**3
        if not spread:
            return dict.fromkeys(self.columns, self.histogram.capacity)
        # The dark share is (1 + skewness / √(skewness² + 4)) / 2.
        root = isqrt(skew**2 + 4 * spread**3)
        dark = (n * (root + skew) + root) // (2 * root)
        middle = (2 * s1 * spread + skew) // (2 * n * spread)
        return {"threshold": np.abs(np.cumsum(counts) - dark).argmin() + 1, "middle": middle + 1}


@node("seeded_runs")
class SeededRuns(HostTable):
    """The runs, with the value 1, of the blobs in which the first of the blobs' grey maps is anywhere above 0."""

    blobs: Blobs
    runs: BlobRuns

    @property
    def capacity(self) -> int:  # pyright: ignore[reportIncompatibleVariableOverride]
        return self.runs.capacity

    @property
    def columns(self) -> Spans:
        return self.runs.columns | {"value": (1, 1)}

    def compute(self, *inputs: Records) -> dict[str, Any]:
        blobs, runs = inputs
        seeded = blobs["maximum0"][runs["value"] - 1] > 0
        return {name: values[seeded] for name, values in runs.items()}
