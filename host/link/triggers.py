"""Which of the line's parts a frame shows."""

import warnings
from collections import deque

from .feed import Arrival

CAMERA_DELAY = 0.25


class LineWarning(RuntimeWarning):
    """Something on a running line needs attention."""


class Triggers:
    """Matches frames to the board's triggers, and only where there is no doubt.

    A frame shows a part if that is the only one still waiting for its frame. With two, either a frame was dropped or
    this one is late, and a guess could pass a flawed part on its neighbour's picture. A part stops waiting when the
    source has been listened to for ``camera_delay`` seconds since its trigger.
    """

    def __init__(self, count: int, camera_delay: float) -> None:
        self._count, self._delay, self._in_step = count, camera_delay, True
        self._waiting = deque[tuple[int, float]](maxlen=2**16)

    def observe(self, count: int, now: float) -> None:
        while self._count != count:
            self._count = (self._count + 1) % 2**16
            self._waiting.append((self._count, now))

    def claim(self, frame: Arrival) -> int | None:
        """The number of the part, given a count that was observed after the frame came."""
        waiting = self._waiting
        while waiting and max(waiting[0][1], frame.asked) + self._delay < frame.came:
            waiting.popleft()
        candidates = len(waiting)
        number = waiting.popleft()[0] if waiting else None
        if self._in_step and candidates != 1:
            trouble = (
                f"frames are behind the triggers at part {number}, so parts are rejected until they catch up or the "
                f"line pauses for camera_delay ({self._delay:g} s)"
                if candidates
                else f"a frame came with no trigger after part {self._count}, so its result does not reach the ejector"
            )
            warnings.warn(trouble, LineWarning, stacklevel=1)
        self._in_step = candidates == 1
        return number if self._in_step else None
