"""What the host and the board agree on. docs/protocol.md tells the whole story."""

import struct
from enum import IntEnum
from typing import NamedTuple

from ...models.inspector import Inspector
from ..plan import Plan

VERSION = 1
CRC_BYTES = 4
SMALLEST_BUFFER = 512
WORD_BYTES = 4
"""What a model with tables sends in place of results."""
RUN = 255
"""The most rows or bytes in one record."""
HASH_BYTES, SHAPE_BYTES = 12, 6

USB_VENDOR, USB_PRODUCT, USB_PRODUCT_NAME = 0x1209, 0x0001, "flawgate"
"""The numbers that pid.codes keeps for testing. A device that is sold needs its own."""
USB_OUT, USB_IN, USB_PACKET = 0x01, 0x81, 512


class Control(IntEnum):
    """The bits of a request's first byte. Its second is the sequence number."""

    ATTEMPT = 0
    """Flips each time that the host goes back."""
    START = 1
    """Drops all work, resets the core and asks for the identity."""
    SERVING = 2
    """The host is inspecting a live line."""


class Flag(IntEnum):
    """The bits of a reply's first byte."""

    ATTEMPT = 0
    """That of the last sound request."""
    IDENTITY = 1
    """The identity follows the status, instead of results."""
    GAP = 2
    """The last sound request was out of sequence."""
    STARTED = 3
    """A START has come since the board's reset."""
    LOADED = 4
    """The model is whole."""
    REPLY = 7
    """Always set, and never in a request, so that an echo is no reply."""


STATUS = struct.Struct("<BBBHH")
"""How every reply begins: flags, the sequence number awaited, the buffer's use, results sent before, triggers."""
USE_BITS = 7
"""The buffer's use is counted in 128ths, rounded down. The bit above is set while any record is unfinished."""
RECORD = struct.Struct("<BHH")
"""How every record begins: its kind, a width and a height."""


class Kind(IntEnum):
    PARTS = 0
    """A frame, or a run of rows."""
    LOAD = 1
    """The start of a model's load image."""
    LOAD_MORE = 2
    NAME = 3
    """The hash that the identity is to report."""
    NUMBER = 4
    """The line's number of the next part. Later parts count up from it."""
    MARK = 5
    """Does nothing. Its acknowledgement shows that a status is fresh."""
    SETUP = 6
    """Bytes that prepare a pass of a model with tables."""


_IDENTITY = struct.Struct(f"<B{HASH_BYTES}s{SHAPE_BYTES}sBBBHHHHH")
NO_GOOD = 0xFFFF


class Identity(NamedTuple):
    """What a board says of itself. In every version of the protocol the version comes first."""

    version: int
    hash: bytes
    shape: bytes
    """Equal for the models that a reloadable board can take."""
    buffer_bits: int
    pixels: int
    options: int
    """Bit 0: reloadable. Bit 1: it drives a line."""
    max_width: int
    max_height: int
    lanes: int
    span: int
    good: int
    """The outcome that passes."""

    @classmethod
    def of(cls, inspector: Inspector, plan: Plan, buffer: int, line: bool) -> "Identity":
        return cls(
            VERSION,
            inspector.hash[:HASH_BYTES],
            short_shape(inspector) if plan.reloadable else bytes(SHAPE_BYTES),
            buffer.bit_length() - 1,
            plan.pixels if inspector.takes_frames else 1,
            plan.reloadable | line << 1,
            *plan.max_frame,
            plan.lanes,
            plan.span or 0,
            good_outcome(inspector),
        )

    @classmethod
    def from_bytes(cls, content: bytes) -> "Identity":
        return cls(*_IDENTITY.unpack(content))

    def to_bytes(self) -> bytes:
        return _IDENTITY.pack(*self)

    @property
    def line(self) -> bool:
        return bool(self.options & 2)

    @property
    def plan(self) -> Plan:
        """All of the plan that the host needs to pack frames and load images."""
        frame, reloadable = (self.max_width, self.max_height), bool(self.options & 1)
        return Plan(self.pixels, frame, lanes=self.lanes, span=self.span or None, reloadable=reloadable)


def has_tables(inspector: Inspector) -> bool:
    return bool(getattr(inspector.source, "tables", ()))


def good_outcome(inspector: Inspector) -> int:
    return NO_GOOD if inspector.good is None else inspector.labels.index(inspector.good)


def short_shape(inspector: Inspector) -> bytes:
    from ...models.classify.room import shape_hash

    return shape_hash(inspector)[:SHAPE_BYTES]


def whole_bytes(bits: int) -> int:
    return -(-bits // 8)
