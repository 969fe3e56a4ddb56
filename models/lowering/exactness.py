"""Choosing the narrowest widths that keep the float model's decisions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..errors import FlawgateError
from ..inspector import Inspector
from ..progress import task, track
from ..stage import Integers
from .affine import OUT_OF_RANGE
from .feature import Floats
from .form import Form, Lowered, Widths
from .sample import KINDS, Probes

ALLOWED = (0, 0.35e-4, 0.35e-4, 0.85e-4)
"""The share of each kind of probe that may change. With so few, fresh rows keep to 1 in 10,000 too."""
FIRST_BATCH = 256


@dataclass(frozen=True)
class Verdict:
    lowered: Lowered
    widths: dict[str, float]
    bound: float
    changed: Integers
    """Decisions that changed among each kind of probe."""


class Judge:
    """Counts changed decisions, nearest the tie first: no row further from it than the bound can change."""

    def __init__(
        self, form: Form, probes: Probes, sums: Callable[[pd.DataFrame], Floats], predict: Callable[[pd.DataFrame], Any]
    ) -> None:
        self.form, self.probes, self._sums, self._predict = form, probes, sums, predict
        step = max(FIRST_BATCH, 2**21 // probes.table.shape[1])
        batches = np.split(np.arange(len(probes)), range(step, len(probes), step))
        parts = track(batches, "Probing the float model", len(batches))
        margins = np.concatenate([form.rule.margins(sums(probes.take(numbers))) for numbers in parts])
        self.order = np.argsort(margins, kind="stable")
        self.margins = margins[self.order]
        self._batches: dict[int, tuple[pd.DataFrame, Integers]] = {}
        self._allowed = (np.array(ALLOWED) * probes.count).astype(np.int64)
        self._excused = np.zeros(len(probes), bool)

    def verdict(self, lowered: Lowered, widths: dict[str, float]) -> Verdict | None:
        """None if too many change."""
        changed, counted = np.zeros((2, len(KINDS)), np.int64)
        start, bound = 0, None
        while start < len(self.order) and (bound is None or self.margins[start] <= bound):
            stop = start + min(max(FIRST_BATCH, start), 2**13)
            if start not in self._batches:
                rows = self.probes.take(self.order[start:stop])
                self._batches[start] = rows, self._outcomes(rows)
            wrong = self._differs(lowered, *self._batches[start])[0]
            kinds = self.probes.kinds[self.order[start:stop]]
            changed += np.bincount(kinds[wrong], minlength=len(KINDS))
            counted += np.bincount(kinds[wrong & ~self._excused[start:stop]], minlength=len(KINDS))
            if (counted > self._allowed).any():
                return None
            start, bound = stop, lowered.bound if bound is None else bound
        return Verdict(lowered, widths, float(bound or 0), changed)

    def excuse_ties(self, finest: Lowered) -> None:
        """From now on, overlooks the ties that no width can follow.

        Those are the ones that the estimator's own rounding decides, and strays so far from every vector of an SVM
        with no bias that next to nothing does.
        """
        near = self.order[self.margins <= finest.bound][: 2**15]
        if len(near):
            rows, stray = self.probes.take(near), self.probes.kinds[near] == 2
            wrong = self._differs(finest, rows, self._outcomes(rows))[0]
            self._excused[: len(near)] = wrong & (stray | (self.margins[: len(near)] <= self.form.noise))
            self._allowed[2] += np.count_nonzero(wrong & stray)

    def confirm(self, verdict: Verdict) -> bool:
        """Whether rows far from the tie agree too, as they must unless the estimator was misread."""
        rows = self.probes.take(np.unique(np.linspace(0, len(self.probes) - 1, 1000).astype(int)))
        sums = self._sums(rows)
        wrong, found, answered = self._differs(verdict.lowered, rows, self._outcomes(rows))
        near = np.abs(found - sums) <= verdict.bound + 1e-9 * np.abs(sums)
        return bool(near[answered].all() and (self.form.rule.margins(sums)[wrong] <= verdict.bound).all())

    def _outcomes(self, rows: pd.DataFrame) -> Integers:
        places = {label: place for place, label in enumerate(self.form.rule.labels)}
        return np.array([places.get(label, len(places)) for label in self._predict(rows).tolist()])

    def _differs(self, lowered: Lowered, rows: pd.DataFrame, expected: Integers) -> tuple[Any, Any, Any]:
        """For each row: whether its decision changes, its sums, and whether it is within the model's range."""
        inspector = Inspector(lowered.decision, tuple(range(len(lowered.labels))))
        values = inspector.trace(inspector.features(rows))
        outcome, _, reason = values[inspector.decision].T
        answered = np.array(inspector.decision.reasons)[reason] != OUT_OF_RANGE
        return answered & (outcome != expected), values[lowered.machine] * lowered.unit, answered


def narrowest(family: Widths, judge: Judge, most_error: float) -> Verdict:
    """Raises the widths until the decisions hold, then lowers each for as long as they still do."""
    ranges, obstacle = family.ranges, ""
    finest: Lowered | None = None

    def attempt(places: dict[str, int]) -> Verdict | None:
        nonlocal finest, obstacle
        advance(1)
        widths = {name: ranges[name][place] for name, place in places.items()}
        try:
            lowered = family.build(**widths)
        except FlawgateError as error:
            obstacle = obstacle or f": {error}. Scale or thin out its features, or regularise it more"
            return None
        finest = finest if obstacle else lowered
        verdict = judge.verdict(lowered, widths)
        return verdict if verdict and verdict.bound <= most_error else None

    def candidates() -> Iterator[dict[str, int]]:
        """All widths together, and once they are too wide, each at the others' cost."""

        def at(level: int, favoured: str = "", lead: int = 0) -> dict[str, int]:
            places = {name: level + (lead if name == favoured else -lead) for name in ranges}
            return {name: max(0, min(place, len(ranges[name]) - 1)) for name, place in places.items()}

        for level in range(max(map(len, ranges.values()))):
            yield at(level)
            if obstacle:
                yield from (at(level - 1, name, lead) for lead in range(2, 14, 2) for name in ranges)
                return

    with task("Choosing widths") as advance:
        for _ in range(2):
            obstacle = ""
            for places in candidates():
                if best := attempt(places):
                    for name in ranges if len(ranges) > 1 else ():
                        while places[name] and (better := attempt({**places, name: places[name] - 1})):
                            best, places[name] = better, places[name] - 1
                    return best
            if finest:
                judge.excuse_ties(finest)
    wanted = "" if np.isinf(most_error) else f" with scores within {most_error:g}"
    raise FlawgateError(f"no widths keep this model's decisions{wanted}{obstacle}")
