"""The payloads of the streams that enter, join and leave the core."""

from amaranth.hdl import Shape
from amaranth.lib import data
from amaranth.utils import bits_for

from ..models.classify.decision import Decision
from ..models.stage import Vector
from ..models.vision.pixels import Camera

SIDE_BITS = 16
"""Bits of a frame's width or height, enough to tell one that is too large."""


def shape_of(low: int, high: int) -> Shape:
    """The narrowest shape, of at least one bit, that holds ``low``..``high``."""
    signed = bool(low < 0)
    return Shape(max(1, bits_for(int(low), signed), bits_for(int(high), signed)), signed)


def vector_layout(vector: Vector) -> data.StructLayout:
    """A whole vector in one beat: fields ``x0``, ``x1`` …, each as wide as its own range."""
    return data.StructLayout({f"x{k}": shape_of(*ends) for k, ends in enumerate(zip(*vector.bounds, strict=True))})


def word_layout(vector: Vector) -> data.StructLayout:
    """A vector a word at a time, in order. ``bad`` is set on every word of a bad frame, whose values mean nothing."""
    lows, highs = vector.bounds
    return data.StructLayout({"word": shape_of(lows.min(), highs.max()), "bad": 1})


def beat_layout(camera: Camera, pixels: int) -> data.StructLayout:
    """``pixels`` pixels of a row, leftmost first. A row starts on a new beat, and its last beat may be partial.

    ``first`` marks the first beat of a frame and ``last`` the last of each row, as in AXI4-Stream video.
    """
    samples = data.ArrayLayout(data.ArrayLayout(camera.bits, camera.channels), pixels)
    return data.StructLayout({"pixels": samples, "first": 1, "last": 1})


def result_layout(decision: Decision) -> data.StructLayout:
    shapes = (shape_of(*ends) for ends in zip(*decision.bounds, strict=True))
    return data.StructLayout(dict(zip(("outcome", "score", "reason"), shapes, strict=True)))
