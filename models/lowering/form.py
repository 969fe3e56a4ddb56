"""A fitted estimator as plain floats, and what it becomes in integers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import ceil, floor
from typing import Any, Self

import numpy as np

from ..classify.decision import Decision
from ..classify.guard import Guard
from ..stage import Vector
from .feature import Feature, Floats


@dataclass(frozen=True)
class Rule:
    """How float sums become a label: a ``Decision`` rule, and the label of each outcome."""

    name: str
    labels: tuple[Any, ...]
    threshold: float | None = None
    inclusive: bool = False
    """Whether a sum that equals the threshold counts as above it."""

    @classmethod
    def of(cls, classes: Any, threshold: float = 0.0, inclusive: bool = False) -> "Rule":
        """scikit-learn's usual way: one sum for two classes, else a sum for each."""
        labels = tuple(classes)
        return cls("threshold", labels, threshold, inclusive) if len(labels) == 2 else cls("argmax", labels)

    def level(self, scale: float) -> int | None:
        """The threshold for integer sums that are ``scale`` times the float ones."""
        if self.threshold is None:
            return None
        exact = self.threshold * scale
        if abs(exact - round(exact)) <= 1e-13 * abs(exact):  # 0.3 of 100 trees is 30, whatever the floats say
            exact = round(exact)
        return ceil(exact) - 1 if self.inclusive else floor(exact)

    def margins(self, sums: Floats) -> Floats:
        """How far each row's sums must move, each by itself, before its decision can change."""
        if self.name == "threshold":
            return np.abs(sums[:, 0] - (self.threshold or 0))
        if self.name == "vote":
            least = np.full((len(self.labels), len(sums)), np.inf)
            for lead, (first, second) in zip(sums.T, combinations(range(len(least)), 2), strict=True):
                least[first], least[second] = np.minimum(least[first], lead), np.minimum(least[second], -lead)
            return np.maximum(least.max(axis=0), np.abs(sums).min(axis=1))  # a class that wins every pair stays ahead
        sign = -1 if self.name == "argmin" else 1
        ranked = np.sort(sign * sums, axis=1)
        lead = (ranked[:, -1] - ranked[:, -2]) / 2 if sums.shape[1] > 1 else np.full(len(sums), np.inf)
        return lead if self.threshold is None else np.minimum(lead, np.abs(sign * ranked[:, -1] - self.threshold))


@dataclass(frozen=True)
class Lowered:
    """A machine whose sums are ``scale`` times the float model's, give or take ``bound``."""

    machine: Vector
    rule: Rule
    scale: float
    error: Callable[[], float]
    """Works out ``bound``, which can be slow."""
    guards: tuple[Guard, ...] = ()

    @property
    def decision(self) -> Decision:
        lows, highs = self.machine.bounds
        level = self.rule.level(self.scale)
        level = None if level is None else min(max(level, int(lows.min()) - 1), int(highs.max()))
        return Decision((self.machine,), self.rule.name, level, self.guards)

    @property
    def labels(self) -> tuple[Any, ...]:
        return self.rule.labels

    @property
    def unit(self) -> float:
        return 1 / self.scale

    @property
    def bound(self) -> float:
        """On no input that the guards let through is a sum further than this from the float model's."""
        return self.error()


@dataclass(frozen=True, kw_only=True)
class Form:
    """One of the few shapes that every estimator is read into."""

    rule: Rule
    sums: Callable[[Any], Any]
    """The float sums for rows as the estimator takes them."""
    noise: float = 1e-12
    """How far the estimator's own rounding can move a sum."""
    probability: Callable[[Floats], Any] | None = None
    """With two classes, the second's probability for each value of the sum."""
    encode: Callable[[list[Feature]], list[Feature]] = list
    """The estimator's own handling of categories, ahead of all else."""


@dataclass(frozen=True, kw_only=True)
class Sum(Form):
    """``bias`` plus terms times the (terms, outputs) ``weights``."""

    weights: Floats
    bias: Floats

    def reversed(self, total: float = 0.0) -> Self:
        """The same two-class model with its classes swapped: its sum is ``total`` less this one's."""
        labels, threshold = self.rule.labels[::-1], total - (self.rule.threshold or 0)
        return replace(
            self,
            weights=-self.weights,
            bias=total - self.bias,
            rule=Rule("threshold", labels, threshold, not self.rule.inclusive),
            sums=lambda rows: total - self.sums(rows),
        )


@dataclass(frozen=True)
class Widths:
    """The lowerings of one model. ``build`` takes a value from each range, and the later ones are finer."""

    build: Callable[..., Lowered]
    ranges: Mapping[str, Sequence[float]]
    exact: bool = False
    """Whether every one of them is known to keep every decision."""
