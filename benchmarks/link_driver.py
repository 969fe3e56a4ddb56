"""The driver alone, against a sink on the host that acknowledges every packet and answers every part."""

import sys
import time
import tracemalloc
from collections.abc import Callable
from itertools import repeat
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

import numpy as np
from cobs import cobs
from figures import HOST, Figure, report
from linked import frame_model, frames
from random_inspectors import inspector_of, random_machine, row_of

from flawgate.gateware.link.protocol import RECORD, STATUS, Control, Flag, Identity
from flawgate.gateware.plan import Plan
from flawgate.host import Connection, connect
from flawgate.host.link.packets import seal
from flawgate.host.link.records import ResultReader
from flawgate.models import Inspector

FEATURES = 32
Job = Callable[[Connection], int]


class Sink:
    """Replies as a board does, 32 results a packet. It keeps count of its own CPU time, which is not the driver's."""

    name, window, slowness, now = "sink", 2**17, 0.0, staticmethod(time.monotonic)

    def __init__(self, model: Inspector, element: int) -> None:
        self.identity, self.element = Identity.of(model, Plan(), 16384, False).to_bytes(), element
        self.result, self.frames, self.spent = bytes(ResultReader(model).size), model.takes_frames, 0.0

    def exchange(self, content: bytes, wait: bool) -> bytes:
        start, replies = time.thread_time(), []
        for packet in map(cobs.decode, filter(None, content.split(b"\0"))):
            if packet[0] >> Control.START & 1:
                self.awaited, self.count, self.header, self.left, self.owed = packet[1], 0, b"", 0, 0
                replies.append(self.reply(self.identity, 1 << Flag.IDENTITY))
                continue
            self.awaited = (self.awaited + (len(packet) > 6)) % 256
            finished = self.swallow(memoryview(packet)[2:-4])
            for count in [32] * (finished // 32) + [finished % 32]:
                replies.append(self.reply(self.result * count))
                self.count = (self.count + count) % 2**16
        self.spent += time.thread_time() - start
        return b"".join(replies)

    def swallow(self, payload: memoryview) -> int:
        finished = 0
        while payload:
            if self.left:
                payload, self.left = payload[self.left :], max(0, self.left - len(payload))
                finished += 0 if self.left else self.owed
                continue
            lacking = RECORD.size - len(self.header)
            self.header, payload = self.header + payload[:lacking], payload[lacking:]
            if len(self.header) == RECORD.size:
                _, width, height = RECORD.unpack(self.header)
                self.header, self.left, self.owed = b"", width * height * self.element, 1 if self.frames else width
        return finished

    def reply(self, body: bytes, flags: int = 0) -> bytes:
        flags |= 1 << Flag.REPLY | 1 << Flag.STARTED | 1 << Flag.LOADED
        return seal(STATUS.pack(flags, self.awaited, 0, self.count, 0) + body)

    def close(self) -> None:
        pass


def rate(model: Inspector, element: int, job: Job) -> float:
    """Parts for each second of the driver's CPU time."""
    sink = Sink(model, element)
    with connect(sink, model) as board:
        start = time.process_time()
        parts = job(board)
        spent = time.process_time() - start
    return parts / (spent - sink.spent)


def streaming(item: np.ndarray, times: int) -> Job:
    return lambda board: sum(1 for _ in board.stream(repeat(item, times)))


def peak(model: Inspector, element: int, job: Job) -> float:
    tracemalloc.start()
    rate(model, element, job)
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most / 1e6


def main() -> None:
    rng, frame = np.random.default_rng(0), frames(1, (1024, 1024))[0]
    model = inspector_of(random_machine(rng, "linear", row_of([(0, 255)] * FEATURES), 1, 1))
    table = rng.integers(256, size=(1_000_000, FEATURES), dtype=np.uint8)
    megabytes = rate(frame_model(), 1, streaming(frame, 300)) * frame.size / 1e6
    report(Figure("driver alone, frames", megabytes, "MB/s", HOST, 100))
    for name, job in ("predict", lambda board: len(board.predict(table))), ("stream", streaming(table[:8192], 120)):
        report(Figure(f"driver alone, {name} of 32 features", rate(model, FEATURES, job) / 1e6, "M rows/s", HOST, 1))
    for times in 12, 120:
        most = peak(frame_model(), 1, streaming(frame, times)), peak(model, FEATURES, streaming(table[:8192], times))
        print(f"most memory for {times} frames: {most[0]:.1f} MB; for {times * 8192} rows: {most[1]:.1f} MB")


if __name__ == "__main__":
    main()
