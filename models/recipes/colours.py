"""Colour as maps."""

from ..vision import operators as op
from ..vision.map import Map
from ..vision.pixels import Camera, Pixels
from .frame import eight_bits

NAMES = ("red", "green", "blue")
OPPOSITES = ("cyan", "magenta", "yellow")


def channels(camera: Camera) -> dict[str, Map]:
    """Red, green and blue in eight bits. A grey camera has none."""
    return {name: eight_bits(Pixels(camera, k)) for k, name in enumerate(NAMES) if camera.channels == 3}


def tints(colours: dict[str, Map]) -> dict[str, Map]:
    """By how much each channel lies above the other two, and below them. White, grey and black have no tint."""
    found = {}
    for (name, own), opposite in zip(colours.items(), OPPOSITES, strict=False):
        others = [each for each in colours.values() if each != own]
        found[f"{name}ness"] = op.excess(own, op.greatest(others))
        found[f"{opposite}ness"] = op.excess(op.least(others), own)
    return found
