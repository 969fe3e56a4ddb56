"""The driver for the virtual board, which shares a list of frames among copies of the board, one for each core."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import Any

import numpy as np
from joblib import cpu_count

from ...gateware.plan import Plan
from ...models.errors import PartError
from ...models.inspector import Inspector
from ...models.progress import Advance
from ...models.stage import Integers
from ...sim.virtual_board import VirtualBoard
from .connection import Connection, Measured

_LEAST_SHARE = 4


class VirtualConnection(Connection):
    def __init__(self, inspector: Inspector, plan: Plan, timeout: float) -> None:
        self._built, self._timeout, self._copies_clocks = (inspector, plan), timeout, 0
        super().__init__(VirtualBoard(inspector, plan), inspector, timeout, load=False)

    @property
    def clocks(self) -> int:
        """Of the board and its copies together."""
        return (super().clocks or 0) + self._copies_clocks

    def _send_all(self, parts: Any, measured: Measured | None, advance: Advance) -> Integers:
        listed = self.inspector.takes_frames and isinstance(parts, Sequence) and self.inspector is self._built[0]
        count = min(cpu_count(), len(parts) // _LEAST_SHARE) if listed and self._open else 1
        if count < 2:
            return super()._send_all(parts, measured, advance)
        stopping = Event()

        def run(places: list[int]) -> tuple[Integers, list[Integers], int]:
            def frames() -> Iterator[Any]:
                return (parts[place] for place in places if not stopping.is_set())

            features: list[Integers] = []
            with Connection(VirtualBoard(*self._built), self.inspector, self._timeout, load=False) as copy:
                try:
                    decided = copy._send_all(frames(), features.append if measured else None, advance)
                except PartError as error:
                    raise PartError(places[error.index], error.cause) from None
                return decided, features, copy.clocks or 0

        with ThreadPoolExecutor(count) as pool:
            try:
                shares = list(pool.map(run, (share.tolist() for share in np.array_split(range(len(parts)), count))))
            finally:
                stopping.set()
        for _, features, clocks in shares:
            self._copies_clocks += clocks
            if measured:
                measured(np.concatenate(features))
        return np.concatenate([decided for decided, _, _ in shares])
