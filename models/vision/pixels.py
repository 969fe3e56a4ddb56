"""Where pictures enter the graph."""

from functools import lru_cache
from typing import Any

import numpy as np

from ..errors import FlawgateError, require
from ..stage import Stage, node
from .map import Map, Plane

LONGEST_SIDE = 16384
"""Pixels along either side of a frame."""


@node("camera")
class Camera(Stage):
    """The frames that a model takes: bits a sample, channels (1, or 3 for RGB) and the shortest side."""

    bits: int = 8
    channels: int = 1
    smallest: int = 1
    size: tuple[int, int] | None = None
    """The one width and height that it takes, for a recipe that holds a picture of its own."""

    def check(self) -> None:
        require(8 <= self.bits <= 16, f"pictures have 8 to 16 bits, not {self.bits}")
        require(self.channels in (1, 3), f"pictures have 1 or 3 channels, not {self.channels}")
        require(1 <= self.smallest <= LONGEST_SIDE, "the smallest frame is out of range")

    def accept(self, picture: Any) -> Plane:
        """The picture as a (height, width, channels) array, if it is one that this camera could give."""
        frame = np.asarray(picture)
        _check_form(self, frame.shape, frame.dtype)
        frame = frame if frame.ndim == 3 else frame[:, :, None]
        kind = np.uint8 if self.bits == 8 else np.uint16
        if frame.dtype != kind or self.bits not in (8, 16):
            low, high = frame.min(), frame.max()
            require(low >= 0 and high < 2**self.bits, f"the picture spans {low} to {high}, beyond {self.bits} bits")
        return frame.astype(kind, copy=False)


@lru_cache(16)  # for a small frame, the checks take as long as an operator
def _check_form(camera: Camera, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    require(len(shape) in (2, 3), f"a frame is a 2- or 3-dimensional array, not one of shape {shape}")
    require(dtype.kind in "iu", f"a frame holds integers, not {dtype}")
    height, width, channels = (*shape, 1)[:3]
    require(
        channels == camera.channels, f"the picture has {channels} channel(s), and the model takes {camera.channels}"
    )
    size = f"the picture is {width} × {height}"
    require(min(height, width) >= camera.smallest, f"{size}, and the model needs {camera.smallest} × {camera.smallest}")
    require(max(height, width) <= LONGEST_SIDE, f"{size}, beyond the limit of {LONGEST_SIDE} a side")
    if camera.size:
        require((width, height) == camera.size, f"{size}, and the model takes {camera.size[0]} × {camera.size[1]} only")
    if dtype == (np.uint16 if camera.bits == 8 else np.uint8):
        raise FlawgateError(f"the picture has {8 * dtype.itemsize} bits, and the model takes {camera.bits}")


@node("pixels")
class Pixels(Map):
    """One channel of the frame."""

    camera: Camera
    channel: int = 0

    def check(self) -> None:
        require(0 <= self.channel < self.camera.channels, f"the pictures have no channel {self.channel}")

    @property
    def span(self) -> tuple[int, int]:
        return 0, 2**self.camera.bits - 1

    def evaluate(self, *planes: Plane) -> Plane:
        return np.ascontiguousarray(planes[0][:, :, self.channel], self.dtype)
