"""Takes frames through a model that needs several passes, or tables read back from the board."""

from collections import deque
from collections.abc import Generator
from typing import Any

import numpy as np

from ...gateware.link.protocol import WORD_BYTES, Kind
from ...gateware.survey_protocol import Receive, Surveyed, conversation
from ...models.inspector import Inspector
from ...models.stage import Integers
from ...models.vision.measures import Measures
from .channel import Channel
from .records import Batch, Frame, pack_bytes, pack_frame
from .transport import LinkError


class SurveyPump:
    """Stands in for the ``Pump``, a part at a time.

    When words are lost it says everything of that part again, and listens from the first word that it lacks.
    """

    number = None

    def __init__(self, channel: Channel, inspector: Inspector) -> None:
        self.channel, self._inspector = channel, inspector
        self.latest: Surveyed
        """All that was found out about the last part."""
        self._frames = deque[Frame]()

    @property
    def waiting(self) -> int:
        return len(self._frames)

    @property
    def hungry(self) -> bool:
        return not self._frames

    def start(self, serving: bool = False, number: int | None = None) -> None:
        self._frames.clear()
        self._talk: Generator[Any, Any, Surveyed] | None = None
        self.channel.start(WORD_BYTES)

    def send(self, batch: Batch) -> None:
        assert isinstance(batch, Frame)
        self._frames.append(batch)

    def turn(self) -> Integers:
        channel = self.channel
        if self._frames and not self._talk:
            self._talk = conversation(self._inspector, self._frames[0].picture)
            self._said, self._heard, self._used, self._wanted = list[bytes](), bytearray(), 0, None
        if channel.results_lost:
            channel.resume(known=len(self._heard) // WORD_BYTES if self._talk else 0)
            channel.send(b"".join(self._said) if self._talk else b"")
        words = channel.turn(wait=bool(self._frames))
        if self._talk:
            self._heard += words
            try:
                self._converse(self._talk)
            except StopIteration as end:
                self.latest, self._talk, words = end.value, None, self._heard[self._used :]
                self._frames.popleft()
                if not words:
                    return np.array([self.latest.decided], np.int64)
        if words and not self._talk:
            raise LinkError(f"{channel.transport.name}: the board sent words that belong to no part")
        return np.zeros((0, 3), np.int64)

    def _converse(self, talk: Generator[Any, Any, Surveyed]) -> None:
        source, plan = self._inspector.source, self.channel.identity.plan
        assert isinstance(source, Measures)
        while self._wanted is None or len(self._heard) >= self._used + self._wanted:
            answer = None
            if self._wanted is not None:
                answer = np.frombuffer(self._heard[self._used : self._used + self._wanted], "<u4")
                self._used, self._wanted = self._used + self._wanted, None
            step = talk.send(answer)
            if isinstance(step, Receive):
                self._wanted = step.words * WORD_BYTES
                continue
            frame = b"" if step.frame is None else pack_frame(source.camera, plan, step.frame).records()
            self._said.append(pack_bytes(Kind.SETUP, step.setup, plan) + frame)
            self.channel.send(self._said[-1])
