"""How well decisions match the truth, and whether that shows a specification to be met."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .errors import require
from .inspector import REJECT, Label, Result

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Limits:
    """The specification, as fractions: good parts that may be rejected, and flawed parts that may pass."""

    far: float = 0.01
    ndr: float = 0.20

    def __post_init__(self) -> None:
        for name, limit in ("FAR", self.far), ("NDR", self.ndr):
            require(1e-9 <= limit < 1, f"the {name} limit must lie above 0% and below 100%, not at {100 * limit:g}%")


@dataclass(frozen=True)
class Rate:
    """``mistakes`` among ``parts``, with exact (Clopper-Pearson) one-sided bounds."""

    mistakes: int
    parts: int
    limit: float

    @property
    def value(self) -> float | None:
        return self.mistakes / self.parts if self.parts else None

    @cached_property
    def lower(self) -> float:
        return 1 - _upper_bound(self.parts - self.mistakes, self.parts)

    @cached_property
    def upper(self) -> float:
        return _upper_bound(self.mistakes, self.parts)

    @cached_property
    def needed(self) -> int:
        """The fewest further parts that would bring the upper bound within the limit, if none were a mistake."""
        plenty = range(self.parts, self.parts + int((3 * self.mistakes + 10) / self.limit))
        return bisect_left(plenty, True, key=lambda parts: _upper_bound(self.mistakes, parts) <= self.limit)

    def text(self, what: str) -> str:
        if self.value is None:
            return f"not measured: there are no {what.rsplit(' ', 1)[0]}"
        bounds = f"{CONFIDENCE:.0%} bounds {self.lower:.2%} and {self.upper:.2%}, limit {100 * self.limit:g}%"
        return f"{self.value:.2%} ({self.mistakes} of {self.parts} {what}; {bounds})"


@dataclass(frozen=True)
class Score:
    """The figures of a set of decisions. One that the parts cannot give, such as NDR with no flawed part, is None."""

    confusion: dict[str, dict[str, int]]
    """For each true label, how often each label was given."""
    rejected: dict[str, int]
    """How many parts were rejected for each reason."""
    far: Rate | None = None
    ndr: Rate | None = None
    auc: float | None = None
    guard_false_alarms: int = 0
    """The good parts among those rejected with a reason."""

    @property
    def rows(self) -> int:
        return sum(sum(given.values()) for given in self.confusion.values())

    @property
    def label_accuracy(self) -> float:
        """The share of parts that were given their own label."""
        return sum(given.get(label, 0) for label, given in self.confusion.items()) / self.rows

    @property
    def accuracy(self) -> float:
        """With a good class, of good against flawed."""
        if self.far and self.ndr:
            return 1 - (self.far.mistakes + self.ndr.mistakes) / self.rows
        return self.label_accuracy

    @property
    def lambda_(self) -> float | None:
        """The worse of FAR and NDR, each over its limit: at most 1 meets the specification."""
        ratios = [rate.value / rate.limit for rate in (self.far, self.ndr) if rate and rate.value is not None]
        return max(ratios) if len(ratios) == 2 else None

    @property
    def verdict(self) -> str | None:
        if not (self.far and self.ndr):
            return None
        if any(rate.lower > rate.limit for rate in (self.far, self.ndr)):
            return "failed"
        return "not yet shown" if self.far.needed or self.ndr.needed else "shown"

    def to_json(self) -> dict[str, Any]:
        figures = {"rows": self.rows, "accuracy": self.accuracy, "confusion": self.confusion, "rejected": self.rejected}
        if self.far and self.ndr:
            figures |= {"auc": self.auc, "lambda": self.lambda_, "verdict": self.verdict}
            figures |= {"label_accuracy": self.label_accuracy, "guard_false_alarms": self.guard_false_alarms}
            for name, kind, rate in ("far", "good", self.far), ("ndr", "flawed", self.ndr):
                figures |= {name: rate.value, f"{name}_bounds": [rate.lower, rate.upper], f"{name}_limit": rate.limit}
                figures |= {f"{kind}_parts": rate.parts, f"{kind}_mistakes": rate.mistakes}
                figures[f"{kind}_parts_needed"] = rate.needed if self.verdict == "not yet shown" else 0
        return figures

    @staticmethod
    def from_json(figures: dict[str, Any]) -> "Score":
        if "verdict" not in figures:
            return Score(figures["confusion"], figures["rejected"])
        far, ndr = _stored_rate(figures, "far", "good"), _stored_rate(figures, "ndr", "flawed")
        return Score(figures["confusion"], figures["rejected"], far, ndr, figures["auc"], figures["guard_false_alarms"])

    def text(self) -> str:
        lines = {"Parts": str(self.rows), "Accuracy": f"{self.accuracy:.2%}"}
        if self.far and self.ndr:
            if len(self.confusion) > 2:
                lines["Accuracy"] += f" (good against flawed; {self.label_accuracy:.2%} with the flaw named)"
            if self.auc is not None:
                lines["AUC"] = f"{self.auc:.3f}"
            lines |= {"FAR": self.far.text("good parts rejected"), "NDR": self.ndr.text("flawed parts passed")}
            if self.lambda_ is not None:
                lines["Lambda"] = f"{self.lambda_:.2f} (at most 1 meets the limits)"
        if self.rejected:
            lines["Rejected"] = ", ".join(f"{count} as {reason}" for reason, count in self.rejected.items())
            lines["Rejected"] += f" ({self.guard_false_alarms} of them good)" if self.far else ""
        if self.far and self.ndr:
            lines["Verdict"] = f"{self.verdict}: {_grounds(self.far, self.ndr)}"
        return "\n".join(f"{name:<9} {line}" for name, line in lines.items())


def score(
    truth: Sequence[Label], results: Sequence[Result], good: Label | None = None, limits: Limits | None = None
) -> Score:
    """Labels are compared as text. A rejected part counts as flawed, and has the top rank in AUC."""
    require(len(truth) == len(results) and len(truth), "scoring needs parts, and a label for each")
    limits = limits or Limits()
    confusion: dict[str, dict[str, int]] = {}
    pairs = Counter((str(label), str(result.label)) for label, result in zip(truth, results, strict=True))
    for (label, given), count in sorted(pairs.items()):
        confusion.setdefault(label, {})[given] = count
    rejected = dict(sorted(Counter(result.reason for result in results if result.reason).items()))
    if good is None:
        return Score(confusion, rejected)
    flawed = np.array([str(label) != str(good) for label in truth])
    passed = np.array([str(result.label) == str(good) for result in results])
    return Score(
        confusion,
        rejected,
        Rate(int(np.sum(~flawed & ~passed)), int(np.sum(~flawed)), limits.far),
        Rate(int(np.sum(flawed & passed)), int(np.sum(flawed)), limits.ndr),
        auc(flawed, [np.inf if result.reason else result.score for result in results]),
        confusion.get(str(good), {}).get(REJECT, 0),
    )


def auc(flawed: ArrayLike, scores: ArrayLike) -> float | None:
    """The chance that a flawed part scores above a good one, with a tie counting half."""
    flawed, scores = np.asarray(flawed, bool), np.asarray(scores)
    if flawed.all() or not flawed.any():
        return None
    good = np.sort(scores[~flawed])
    below = np.searchsorted(good, scores[flawed], "left") + np.searchsorted(good, scores[flawed], "right")
    return float(below.mean() / (2 * len(good)))


def _stored_rate(figures: dict[str, Any], name: str, kind: str) -> Rate:
    rate = Rate(figures[f"{kind}_mistakes"], figures[f"{kind}_parts"], figures[f"{name}_limit"])
    vars(rate)["lower"], vars(rate)["upper"] = figures[f"{name}_bounds"]  # fills the cached properties
    if figures["verdict"] != "failed":
        vars(rate)["needed"] = figures[f"{kind}_parts_needed"]
    return rate


def _upper_bound(mistakes: int, parts: int) -> float:
    from scipy.special import betaincinv  # slow to load, and printing stored figures does without it

    return float(betaincinv(mistakes + 1, parts - mistakes, CONFIDENCE)) if mistakes < parts else 1.0


def _grounds(far: Rate, ndr: Rate) -> str:
    if over := [name for name, rate in (("FAR", far), ("NDR", ndr)) if rate.lower > rate.limit]:
        return f"{' and '.join(over)} {'is above its limit' if len(over) == 1 else 'are above their limits'}"
    if more := [f"{rate.needed} more {kind}" for kind, rate in (("good", far), ("flawed", ndr)) if rate.needed]:
        return f"it needs at least {' and '.join(more)} parts, with no further mistake"
    return f"FAR and NDR are each within the limit, with {CONFIDENCE:.0%} confidence"
