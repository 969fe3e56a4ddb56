"""A vector that passes a word at a time."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...models.stage import Integers
from ..pipeline import Timed


@dataclass(frozen=True)
class Steps:
    """The clocks on which a part's words pass. There may be gaps between them, and the last is the circuit's start."""

    index: Timed
    valid: Timed
    first: Timed
    count: int


@dataclass(frozen=True)
class Words:
    """A vector's elements in order: element k is ``word`` on step ``places[k]``, when ``present`` is set."""

    word: Timed
    present: Timed
    places: Integers
    steps: Steps

    def by_step(self, columns: list[Any], idle: list[int], places: Integers | None = None) -> Integers:
        """A table with a row for each step: ``columns`` at ``places``, and ``idle`` on the other steps."""
        table = np.tile(np.array(idle, np.int64), (self.steps.count, 1))
        table[self.places if places is None else places] = np.stack(columns, axis=1)
        return table
