"""Parts as the beats that a core takes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..gateware.layouts import beat_layout
from ..models.vision.map import Plane
from ..models.vision.pixels import Camera
from .bench import Run


@dataclass(frozen=True)
class Beats:
    """Some beats of video, and the width and height on the ports during each."""

    payloads: tuple[int, ...]
    widths: tuple[int, ...]
    heights: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.payloads)

    def __getitem__(self, cut: slice) -> "Beats":
        return Beats(self.payloads[cut], self.widths[cut], self.heights[cut])

    def sized(self, width: int, height: int) -> "Beats":
        """The same beats, said to be of another size."""
        return replace(self, widths=(width, *self.widths[1:]), heights=(height, *self.heights[1:]))


def frame_beats(frame: Plane, camera: Camera, pixels: int, chance: np.random.Generator) -> Beats:
    """Whatever a core must ignore is junk: lanes past a row's end, and the size after the first beat."""
    frame, layout = np.atleast_3d(frame), beat_layout(camera, pixels)
    height, width, channels = frame.shape
    per_row = -(-width // pixels)
    samples = chance.integers(2**camera.bits, size=(height, per_row * pixels, channels))
    samples[:, :width] = frame
    places = 1 << np.arange(pixels * channels).astype(object) * camera.bits
    payloads = samples.reshape(height * per_row, -1).astype(object) @ places
    payloads[0] |= 1 << layout["first"].offset
    payloads[per_row - 1 :: per_row] |= 1 << layout["last"].offset
    widths, heights = chance.integers(2**16, size=(2, len(payloads))).tolist()
    return Beats(tuple(payloads), tuple(widths), tuple(heights)).sized(width, height)


def video_run(frames: Sequence[Beats], results: int, gaps: float = 0.0, stalls: float = 0.0) -> Run:
    sides = {
        "width": [w for each in frames for w in each.widths],
        "height": [h for each in frames for h in each.heights],
    }
    return Run([payload for each in frames for payload in each.payloads], results, gaps, stalls, sides)
