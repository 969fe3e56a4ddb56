"""Reads a live source in a thread of its own, so that waiting for the next part holds up no result."""

import copy
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple


class Arrival(NamedTuple):
    part: Any
    asked: float
    """When the feed began to wait for it."""
    came: float


class Feed:
    """Holds copies of what ``source`` gives, since a camera may fill the same array again, up to ``room`` in weight."""

    def __init__(self, source: Iterable[Any], weight: Callable[[Any], int], room: int) -> None:
        self._weight, self._room = weight, room
        self._held, self._changed = deque[Arrival](), threading.Condition()
        self._ended = self._closed = False
        self._error: BaseException | None = None
        self._thread = threading.Thread(target=self._read, args=[iter(source)], daemon=True)
        self._thread.start()

    def take(self, seconds: float) -> list[Arrival] | None:
        """All that has come, waiting up to ``seconds`` for the first. Then None, or the source's error."""
        with self._changed:
            self._changed.wait_for(lambda: self._held or self._ended, seconds)
            if self._ended and not self._held:
                if self._error:
                    raise self._error
                return None
            taken = list(self._held)
            self._held.clear()
            self._changed.notify_all()
            return taken

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._thread.join(1)  # so that the caller does not release a camera in the middle of a read

    def _read(self, source: Iterable[Any]) -> None:
        try:
            asked, weight = time.monotonic(), 0
            for part in source:
                arrival = Arrival(copy.copy(part), asked, time.monotonic())
                with self._changed:
                    weight = self._weight(part) + (weight if self._held else 0)
                    self._held.append(arrival)
                    self._changed.notify_all()
                    while weight >= self._room and self._held and not self._closed:
                        self._changed.wait()
                    if self._closed:
                        return
                asked = time.monotonic()
        except BaseException as error:
            self._error = error
        finally:
            with self._changed:
                self._ended = True
                self._changed.notify_all()
