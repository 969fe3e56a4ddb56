"""How a folded machine goes through its entries."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...models.classify.kernels import Distances, Linear
from ...models.stage import Integers
from ..plan import Plan

_TABLED_BITS = 9
"""The squares of all differences of such codes fill one block RAM."""


@dataclass(frozen=True)
class Folding:
    """In each of ``rounds``, each of ``lanes`` takes one entry, ``span`` features and ``outputs`` weights a clock."""

    lanes: int
    rounds: int
    span: int
    chunks: int
    outputs: int
    beats: int
    """Clocks that an entry's weights take."""
    paired: bool
    """Whether one multiplier serves two features, by Winograd's inner product."""
    tabled: int
    """The last lanes, which have no such multipliers."""
    soft: int
    """The lanes before those, which square in logic."""
    at_once: bool
    """Whether the machine takes its whole input in one clock."""

    @classmethod
    def of(cls, machine: Any, entries: int, plan: Plan) -> "Folding":
        rounds = _parts(entries, plan.lanes)
        lanes = _parts(entries, rounds)
        features = 1 if isinstance(machine, Linear) else machine.source.size
        most = plan.span or max(features, machine.size)
        span = _parts(features, _parts(features, most))
        narrow = isinstance(machine, Distances) and machine.source.bounds[1].max() < 2**_TABLED_BITS
        tabled = max(0, lanes - (plan.lanes - plan.tabled)) if narrow else 0
        soft = max(0, lanes - tabled - (plan.lanes - plan.tabled - plan.soft)) if narrow else 0
        paired = isinstance(machine, Distances) and span > 1 and (lanes - tabled - soft) * span >= 8
        span += paired and span % 2
        chunks = _parts(features, span)
        outputs = _parts(machine.size, max(chunks, _parts(machine.size, most)))
        at_once = (rounds if isinstance(machine, Linear) else chunks) == 1
        return cls(lanes, rounds, span, chunks, outputs, _parts(machine.size, outputs), paired, tabled, soft, at_once)

    @property
    def multiplying(self) -> int:
        """The lanes that square in DSPs."""
        return self.lanes - self.tabled - self.soft

    @property
    def period(self) -> int:
        """Clocks in a round."""
        return max(self.chunks, self.beats)

    @property
    def clocks(self) -> int:
        return self.rounds * self.period

    def by_lane(self, entries: Integers, repeat_last: bool) -> Integers:
        """From (entries, clocks, columns) to a table with a row for each busy clock, and each lane's columns in turn.

        Spare entries are zeros, or copies of the last.
        """
        spare = self.rounds * self.lanes - len(entries)
        full = np.pad(entries, [(0, spare), (0, 0), (0, 0)], "edge" if repeat_last else "constant")
        by_clock = full.reshape(self.rounds, self.lanes, *full.shape[1:]).swapaxes(1, 2)
        return by_clock.reshape(-1, self.lanes * full.shape[2])

    def by_beat(self, values: Integers) -> Integers:
        """From (rows, sums) to (rows, beats, outputs). Spare sums are copies of the last, so they lose every tie."""
        spare = self.beats * self.outputs - values.shape[1]
        return np.pad(values, [(0, 0), (0, spare)], "edge").reshape(len(values), self.beats, self.outputs)


def _parts(whole: int, size: int) -> int:
    return -(-whole // size)
