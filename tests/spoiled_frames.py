"""What a failing lamp, lens or camera makes of a good part, and plain flaws at its very edge. None may pass."""

import numpy as np
from scipy.ndimage import gaussian_filter


def spoiled(frame, seed=0):
    """By name, spoiled versions of an 8-bit frame."""
    random = np.random.default_rng(seed)
    blurred = gaussian_filter(frame.astype(float), max(3, max(frame.shape) / 50), axes=(0, 1))
    return {
        "black": np.zeros_like(frame),
        "white": np.full_like(frame, 255),
        "noise": random.integers(0, 256, frame.shape, np.uint8),
        "dimmed": frame // 4,
        "blurred": np.rint(blurred).astype(np.uint8),
        "edge": _marked(frame, random),
    }


def _marked(frame, random):
    """A patch 6 pixels deep and a quarter of a side long against any one edge: black on light, white on dark."""
    marked = frame.copy()
    turned = np.rot90(marked, random.integers(4))
    length = turned.shape[1] // 4
    start = random.integers(length, 2 * length)
    patch = turned[:6, start : start + length]
    patch[...] = 0 if patch.mean() >= 128 else 255
    return marked
