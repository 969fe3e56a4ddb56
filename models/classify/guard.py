"""Guards: bounds that a part must keep, whatever the machine says."""

from functools import cached_property

import numpy as np

from ..errors import require
from ..stage import Integers, Vector, node


@node("guard")
class Guard(Vector):
    """1 when any feature lies outside its inclusive bounds, else 0. The part is then rejected with ``reason``.

    With ``passes_only`` it rejects only a part that the rule calls good, so that a plain flaw keeps its name.
    """

    source: Vector
    lows: Integers
    highs: Integers
    reason: str
    passes_only: bool = False

    def check(self) -> None:
        require(self.lows.shape == self.highs.shape == (self.source.size,), "a guard needs bounds for each feature")
        require(self.reason, "a guard needs a reason")

    @cached_property
    def bounds(self) -> tuple[Integers, Integers]:
        return np.zeros(1, np.int64), np.ones(1, np.int64)

    def evaluate(self, *inputs: Integers) -> Integers:
        words = inputs[0]
        if len(words) > 64 and np.all((words.min(axis=0) >= self.lows) & (words.max(axis=0) <= self.highs)):
            return np.zeros((len(words), 1), np.int64)  # the usual case, and quicker to see for all parts at once
        outside = (words < self.lows) | (words > self.highs)
        return np.asarray(outside.any(axis=1, keepdims=True), np.int64)
