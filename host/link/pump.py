"""Keeps many parts under way, and gives each one's result once and in order."""

from collections import deque

import numpy as np

from ...gateware.link.protocol import Kind
from ...models.stage import Integers
from .channel import Channel
from .records import Batch, ResultReader, pack_bytes
from .transport import LinkError

MOST_PARTS = 2**15
"""Parts under way before the pump takes no more. The board's count of results has 16 bits."""
BATCH = 2**13
_NONE = np.zeros((0, 3), np.int64)


class Pump:
    """The board stores no results. When some are lost, the pump starts afresh and sends their parts again."""

    def __init__(self, channel: Channel, read: ResultReader) -> None:
        self.channel, self.read = channel, read
        self.waiting = 0
        """Parts that have no result yet."""
        self.number: int | None = None
        """The line's number for the oldest of them."""
        self._batches, self._answered = deque[Batch](), 0

    @property
    def hungry(self) -> bool:
        return self.channel.hungry and self.waiting < MOST_PARTS

    def start(self, serving: bool = False, number: int | None = None) -> None:
        """Forgets the parts under way."""
        self._batches.clear()
        self.waiting, self._answered, self.number = 0, 0, number
        self.channel.start(self.read.size, serving)
        self._send_again()

    def send(self, batch: Batch) -> None:
        self._batches.append(batch)
        self.waiting += batch.parts
        self.channel.send(batch.records())

    def turn(self) -> Integers:
        """Sends and receives once, and returns what was decided."""
        channel = self.channel
        if channel.results_lost:
            channel.resume()
            self._send_again()
        content = channel.turn(wait=self.waiting > 0 or not channel.delivered)
        if not content:
            return _NONE
        if len(content) % self.read.size or len(content) // self.read.size > self.waiting:
            raise LinkError(f"{channel.transport.name}: the board sent results that belong to no part")
        decided = self.read(content)
        self.waiting -= len(decided)
        self._answered += len(decided)
        while self._batches and self._answered >= self._batches[0].parts:
            self._answered -= self._batches.popleft().parts
        if self.number is not None:
            self.number = (self.number + len(decided)) % 2**16
        return decided

    def _send_again(self) -> None:
        channel = self.channel
        if self.number is not None:
            channel.send(pack_bytes(Kind.NUMBER, self.number.to_bytes(2, "little"), channel.identity.plan))
        for place, batch in enumerate(self._batches):
            channel.send(batch.records(0 if place else self._answered))
