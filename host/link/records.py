"""Parts as the bytes of records, and results from theirs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...gateware.layouts import result_layout, vector_layout
from ...gateware.link.protocol import RECORD, RUN, Kind, whole_bytes
from ...gateware.plan import Plan
from ...models.errors import require
from ...models.inspector import Inspector
from ...models.stage import Integers
from ...models.vision.pixels import Camera

_WORD = 64


class Rows(NamedTuple):
    """Rows that are ready to send, as (rows, bytes)."""

    content: NDArray[np.uint8]

    @property
    def parts(self) -> int:
        return len(self.content)

    def records(self, skipped: int = 0) -> bytes:
        return _runs(Kind.PARTS, Kind.PARTS, self.content[skipped:], 1)


class Frame(NamedTuple):
    """A frame that is ready to send."""

    record: bytes
    picture: NDArray[Any]
    parts: int = 1

    def records(self, skipped: int = 0) -> bytes:
        return self.record


Batch = Rows | Frame


def pack_rows(inspector: Inspector, words: Integers) -> Rows:
    """Each row's words side by side, as ``vector_layout`` has them."""
    layout = vector_layout(inspector.source)
    lanes = np.zeros((layout.size // _WORD + 1, len(words)), np.uint64)
    for (_, field), column in zip(layout, words.T, strict=True):
        lane, shift = divmod(field.offset, _WORD)
        bits = (column & (1 << field.width) - 1).view(np.uint64)
        lanes[lane] |= bits << shift
        if shift + field.width > _WORD:
            lanes[lane + 1] |= bits >> _WORD - shift
    return Rows(np.ascontiguousarray(lanes.T, "<u8").view(np.uint8)[:, : whole_bytes(layout.size)])


def pack_frame(camera: Camera, plan: Plan, picture: Any) -> Frame:
    frame = camera.accept(picture)
    (height, width, _), (widest, highest) = frame.shape, plan.max_frame
    require(
        width <= widest and height <= highest,
        f"the picture is {width} × {height}, and the board takes up to {widest} × {highest}: "
        f"give --max-frame {max(width, widest)}x{max(height, highest)} to build it larger",
    )
    padded = np.pad(frame, ((0, 0), (0, -width % plan.pixels), (0, 0))) if width % plan.pixels else frame
    samples = np.ascontiguousarray(padded, frame.dtype.newbyteorder("<"))
    record = b"".join([RECORD.pack(Kind.PARTS, width, height), samples.data])
    # A view of the record, since the caller may fill its own array again.
    picture = np.frombuffer(record, samples.dtype, offset=RECORD.size).reshape(samples.shape)[:, :width]
    return Frame(record, picture)


def pack_bytes(kind: Kind, content: bytes, plan: Plan) -> bytes:
    further = Kind.LOAD_MORE if kind == Kind.LOAD else kind
    return _runs(kind, further, np.frombuffer(content, np.uint8)[:, None], plan.pixels)


def _runs(first: Kind, further: Kind, elements: NDArray[np.uint8], pixels: int) -> bytes:
    pieces = []
    for start in range(0, len(elements), RUN):
        run = elements[start : start + RUN]
        pieces += [RECORD.pack(further if start else first, len(run) * pixels, 1), run.tobytes()]
    return b"".join(pieces)


class ResultReader:
    def __init__(self, inspector: Inspector) -> None:
        layout = result_layout(inspector.decision)
        self.size = whole_bytes(layout.size)
        self._fields: Sequence[Any] = [field for _, field in layout]

    def __call__(self, content: bytes) -> Integers:
        """(parts, 3), as ``Inspector.decide`` gives them."""
        padded = np.zeros((len(content) // self.size, (self.size // 8 + 2) * 8), np.uint8)
        padded[:, : self.size] = np.frombuffer(content, np.uint8).reshape(-1, self.size)
        lanes, decided = padded.view("<u8"), np.empty((len(padded), len(self._fields)), np.int64)
        for place, field in enumerate(self._fields):
            lane, shift = divmod(field.offset, _WORD)
            bits = lanes[:, lane] >> shift | lanes[:, lane + 1] << _WORD - shift
            topmost = bits << _WORD - field.width
            decided[:, place] = (topmost.view(np.int64) if field.shape.signed else topmost) >> _WORD - field.width
        return decided
