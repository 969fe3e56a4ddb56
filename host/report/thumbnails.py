"""Pictures inside the page."""

import base64
import io
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ...models.ignoring import ignored
from ...models.vision.measures import Measures

SIDE = 400
_SHADE = np.array([235, 104, 52])


def thumbnail(frame: NDArray[Any], bits: int, shaded: NDArray[np.bool_] | None = None) -> str:
    """A data URL. Brightness follows the camera's range and never the picture's own, so that parts compare."""
    shown = (frame >> (bits - 8)).astype(np.uint8)
    if shaded is not None:
        shown = np.array(np.broadcast_to(np.atleast_3d(shown), (*shaded.shape, 3)))
        shown[shaded] = shown[shaded] // 2 + _SHADE // 2
    image, packed = Image.fromarray(shown), io.BytesIO()
    image.thumbnail((SIDE, SIDE))
    image.save(packed, "PNG")
    return "data:image/png;base64," + base64.b64encode(packed.getvalue()).decode()


def uninspected(source: Measures, frame: NDArray[Any]) -> NDArray[np.bool_]:
    """The pixels that lie in the zone of no measure, or under the mask."""
    left_out = np.ones(frame.shape[:2], np.uint8)
    for zone in {measure.zone for measure in source.tallied}:
        for piece in zone.cut(left_out):
            piece[:] = 0
    mask = ignored(source)
    return left_out.astype(bool) if mask is None else mask | left_out.astype(bool)
