"""The sizes of blobs, for checking against a drawing."""

from typing import Any

from ..stage import node
from ..vision.blobs import Blobs
from ..vision.pixels import LONGEST_SIDE
from ..vision.runs import AREA, PLACE
from ..vision.table import HostTable, Records, Spans


@node("sizes")
class Sizes(HostTable):
    """Each blob's area, the width and height of its box, and its centroid to the nearest pixel."""

    blobs: Blobs

    @property
    def capacity(self) -> int:  # pyright: ignore[reportIncompatibleVariableOverride]
        return self.blobs.capacity

    @property
    def columns(self) -> Spans:
        return {"area": AREA, "width": (0, LONGEST_SIDE), "height": (0, LONGEST_SIDE), "x": PLACE, "y": PLACE}

    def compute(self, *inputs: Records) -> dict[str, Any]:
        (blobs,) = inputs
        area = blobs["area"]
        box = {"width": blobs["right"] - blobs["left"] + 1, "height": blobs["bottom"] - blobs["top"] + 1}
        return {"area": area, **box, **{axis: (2 * blobs[axis] + area) // (2 * area) for axis in "xy"}}
