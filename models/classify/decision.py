"""The decision: from the machines' sums and the guards to a label, a score and a reason."""

from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from ..errors import require
from ..stage import Integers, Vector, node
from .guard import Guard

REASONS = ("", "bad frame", "unknown")
"""The reasons that every inspector has. Those of its guards follow."""
BAD_FRAME, UNKNOWN = 1, 2
TWO_WAY = ("threshold", "any", "nearest")
"""The rules that call a part good unless its score is above the threshold."""


@node("decision")
class Decision(Vector):
    """Gives (outcome, score, reason). The sums are those of ``machines``, one after another; a tie goes to the first.

    ``rule`` is one of:

    - ``threshold``: outcome 0 unless the first sum, the score, is above ``threshold``. Then it is 1, plus the place of
      the greatest among the other sums if there are any: they name the flaw.
    - ``any``: outcome 0 unless the greatest sum, the score, is above ``threshold``. Then it is 1 plus its place.
    - ``nearest``: the score is the first sum minus the least of the others. Outcome 0 unless that is above
      ``threshold``. Then it is the place of that least sum.
    - ``argmax``, ``argmin``: the place of the greatest or least sum, which is the score. With a ``threshold``, a
      greatest sum that is not above it, or a least sum that is, is rejected as unknown.
    - ``vote``: a sum for each pair (0, 1), (0, 2) … (1, 2) … votes for the first if above 0, else for the second.
      The score is the winner's votes.

    The last three may name a ``good`` outcome. The score is then by how much the best other sum, or count of votes,
    beats that outcome's.

    The first guard that fires gives the reason, ahead of the rule's own. Any reason but 0 rejects the part: its
    outcome is then ``outcomes``, one past the last, and its score is kept. A bad frame has the score 0.
    """

    machines: tuple[Vector, ...]
    rule: str
    threshold: int | None = None
    guards: tuple[Guard, ...] = ()
    good: int | None = None
    room: tuple[Any, ...] = ()
    """What a reloadable circuit reserves for a retrained model: see ``Room``. It changes no result."""

    def check(self) -> None:
        require(self.rule in (*TWO_WAY, "argmax", "argmin", "vote"), f'"{self.rule}" is no decision rule')
        require(self.machines, "a decision needs a machine")
        require(self.threshold is not None or self.rule not in TWO_WAY, "the decision needs a threshold")
        if self.good is not None:
            require(self.rule not in TWO_WAY and 0 <= self.good < self.outcomes, "the good outcome does not exist")
        require(self.apart is None or self.rule == "threshold" or self.outcomes > 1, "the decision needs two classes")
        if self.rule == "vote":
            require(len(self.pairs) == self.sum_count and self.threshold is None, "a vote needs a sum for each pair")
        if self.room:
            require(len(self.room) == 7, "the room that the decision keeps is damaged")
            fits = self.room[0] <= self.score_span[0] and self.score_span[1] <= self.room[1]
            require(fits, "the model's scores have a wider range than there is room for")

    @cached_property
    def sum_count(self) -> int:
        return sum(machine.size for machine in self.machines)

    @cached_property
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

    @property
    def apart(self) -> int | None:
        """The place of the sum, or of the votes, that the score sets against the others."""
        return 0 if self.rule in ("threshold", "nearest") else self.good

    @property
    def prefers_least(self) -> bool:
        return self.rule in ("argmin", "nearest")

    @cached_property
    def score_span(self) -> tuple[int, int]:
        """The least and greatest score, a bad frame's included."""
        lows, highs = np.concatenate([machine.bounds for machine in self.machines], axis=1)
        low, high = (0, self.outcomes - 1) if self.rule == "vote" else (lows.min(), highs.max())
        if self.rule == "threshold":
            low, high = lows[0], highs[0]
        elif self.apart is not None:
            low, high = low - high, high - low
        return min(int(low), 0), max(int(high), 0)

    @cached_property
    def bounds(self) -> tuple[Integers, Integers]:
        low, high = self.room[:2] or self.score_span
        return np.array([0, low, 0]), np.array([self.outcomes, high, len(self.reasons) - 1])

    def evaluate(self, *inputs: Integers) -> Integers:
        sums = np.concatenate(inputs[: len(self.machines)], axis=1) if len(self.machines) > 1 else inputs[0]
        if self.rule == "vote":
            sums = self._votes(sums)
        outcome, score = self._best(sums)
        decided = np.zeros((3, len(sums)), np.int64)
        reason = decided[2]
        if self.rule in ("argmax", "argmin") and self.threshold is not None:
            reason[(score > self.threshold) == self.prefers_least] = UNKNOWN
        if self.apart is not None:
            own = sums[:, self.apart]
            place, rival = self._best(np.delete(sums, self.apart, axis=1)) if sums.shape[1] > 1 else (0, own)
            score = own if self.rule == "threshold" else own - rival if self.prefers_least else rival - own
            outcome = outcome if self.good is not None else place
        if self.rule in TWO_WAY and self.threshold is not None:
            outcome = (score > self.threshold) * (1 + outcome)
        for guard, fired in reversed(list(zip(self.guards, inputs[len(self.machines) :], strict=True))):
            concerned = outcome == (self.good or 0) if guard.passes_only else True
            reason[(fired[:, 0] == 1) & concerned] = self.reasons.index(guard.reason)
        decided[0], decided[1] = outcome, score
        decided[0, reason != 0] = self.outcomes
        return decided.T

    def _best(self, sums: Integers) -> tuple[Integers, Integers]:
        if sums.shape[1] == 1:
            return np.zeros(len(sums), np.int64), sums[:, 0]
        place = sums.argmin(axis=1) if self.prefers_least else sums.argmax(axis=1)
        return place, sums[np.arange(len(sums)), place]

    def _votes(self, sums: Integers) -> Integers:
        votes = np.zeros((len(sums), self.outcomes), np.int64)
        for first_wins, (first, second) in zip(sums.T > 0, self.pairs, strict=True):
            votes[:, first] += first_wins
            votes[:, second] += ~first_wins
        return votes
