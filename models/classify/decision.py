"""The decision: from the machines' sums and the guards to a label, a score and a reason."""

from functools import cached_property
from itertools import combinations

import numpy as np

from ..errors import require
from ..stage import Integers, Vector, node
from .guard import Guard

REASONS = ("", "bad frame", "unknown")
"""The reasons that every inspector has. Those of its guards follow."""
BAD_FRAME, UNKNOWN = 1, 2


@node("decision")
class Decision(Vector):
    """Gives (outcome, score, reason). The sums are those of ``machines``, one after another; a tie goes to the first.

    ``rule`` is one of:

    - ``threshold``: outcome 0 unless the first sum, the score, is above ``threshold``. Then it is 1, plus the place of
      the greatest among the other sums if there are any: they name the flaw.
    - ``any``: outcome 0 unless the greatest sum, the score, is above ``threshold``. Then it is 1 plus its place.
    - ``argmax``, ``argmin``: the place of the greatest or least sum, which is the score. With a ``threshold``, a
      greatest sum that is not above it, or a least sum that is, is rejected as unknown.
    - ``vote``: a sum for each pair (0, 1), (0, 2) … (1, 2) … votes for the first if above 0, else for the second.
      The score is the winner's votes.

    The first guard that fires gives the reason, ahead of the rule's own. Any reason but 0 rejects the part: its
    outcome is then ``outcomes``, one past the last, and its score is kept. A bad frame has the score 0.
    """

    machines: tuple[Vector, ...]
    rule: str
    threshold: int | None = None
    guards: tuple[Guard, ...] = ()

    def check(self) -> None:
        require(self.rule in ("threshold", "any", "argmax", "argmin", "vote"), f'"{self.rule}" is no decision rule')
        require(self.machines, "a decision needs a machine")
        require(self.threshold is not None or self.rule not in ("threshold", "any"), "the decision needs a threshold")
        if self.rule == "vote":
            require(len(self.pairs) == self.sum_count and self.threshold is None, "a vote needs a sum for each pair")

    @property
    def sum_count(self) -> int:
        return sum(machine.size for machine in self.machines)

    @property
    def outcomes(self) -> int:
        sums = self.sum_count
        pairwise = round((1 + (1 + 8 * sums) ** 0.5) / 2)
        return {"threshold": max(2, sums), "any": sums + 1, "vote": pairwise}.get(self.rule, sums)

    @property
    def pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(self.outcomes), 2))

    @cached_property
    def reasons(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*REASONS, *(guard.reason for guard in self.guards)]))

    @cached_property
    def bounds(self) -> tuple[Integers, Integers]:
        lows, highs = np.concatenate([machine.bounds for machine in self.machines], axis=1)
        scored = slice(1 if self.rule == "threshold" else None)
        low, high = (0, self.outcomes - 1) if self.rule == "vote" else (lows[scored].min(), highs[scored].max())
        return np.array([0, min(low, 0), 0]), np.array([self.outcomes, max(high, 0), len(self.reasons) - 1])

    def evaluate(self, *inputs: Integers) -> Integers:
        outcome, score = self._choose(np.concatenate(inputs[: len(self.machines)], axis=1))
        reason = np.zeros(len(score), np.int64)
        if self.rule in ("argmax", "argmin") and self.threshold is not None:
            reason[(score > self.threshold) == (self.rule == "argmin")] = UNKNOWN
        for guard, fired in reversed(list(zip(self.guards, inputs[len(self.machines) :], strict=True))):
            reason[fired[:, 0] == 1] = self.reasons.index(guard.reason)
        return np.stack([np.where(reason == 0, outcome, self.outcomes), score, reason], axis=1)

    def _choose(self, sums: Integers) -> tuple[Integers, Integers]:
        if self.rule == "threshold":
            flaw = sums[:, 1:].argmax(axis=1) if sums.shape[1] > 1 else 0
            return np.where(sums[:, 0] > self.threshold, 1 + flaw, 0), sums[:, 0]
        if self.rule == "argmin":
            return sums.argmin(axis=1), sums.min(axis=1)
        if self.rule == "vote":
            votes = np.zeros((len(sums), self.outcomes), np.int64)
            for first_wins, (first, second) in zip(sums.T > 0, self.pairs, strict=True):
                votes[:, first] += first_wins
                votes[:, second] += ~first_wins
            sums = votes
        place, score = sums.argmax(axis=1), sums.max(axis=1)
        return (np.where(score > self.threshold, 1 + place, 0) if self.rule == "any" else place), score
