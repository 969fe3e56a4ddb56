"""Trees, rules and hyperrectangles as the boxes of the comparator array."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import lcm
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..classify.boxes import Boxes
from ..errors import require
from ..stage import Integers, Vector
from .feature import Floats
from .form import Form, Lowered, Rule, Sum, Widths
from .rounding import Rounding

MOST_BOUNDS = 2**24
"""Boxes × words. Beyond this no chip could hold the model, and its arrays would fill the memory."""
MOST_TUNED = 1024
"""Leaves whose rounding is worth a search."""


@dataclass(frozen=True)
class Tree:
    """Node 0 is the root, and a leaf has ``left`` −1. A value at or below the node's threshold goes left."""

    left: Integers
    right: Integers
    feature: Integers
    threshold: Floats
    missing_left: NDArray[np.bool_]
    values: Floats
    """(nodes, outputs): what a leaf adds to each sum."""
    subsets: Mapping[int, tuple[frozenset[int], bool]] = field(default_factory=dict)
    """For a node that splits categories: some of them, and whether they are the ones that go left."""

    def __post_init__(self) -> None:
        # A tree from a damaged file could loop, or send the estimator's own compiled code out of bounds.
        children = np.concatenate([self.left[self.splits], self.right[self.splits]])
        inside = (children > 0) & (children < len(self.left))
        sound = inside.all() and len(np.unique(children)) == len(children) and (self.feature[self.splits] >= 0).all()
        require(sound and len(self.left) and (self.left >= -1).all(), "one of the estimator's trees is damaged")

    @cached_property
    def splits(self) -> Integers:
        return np.flatnonzero(self.left >= 0)

    def leaves(self, features: int) -> tuple[Floats, Floats, Floats]:
        """The lows, highs and values of its leaves."""
        nodes, lows, highs = np.zeros(1, int), np.full((1, features), -np.inf), np.full((1, features), np.inf)
        found = []
        while len(nodes):
            leaf = self.left[nodes] < 0
            found.append((lows[leaf], highs[leaf], self.values[nodes[leaf]]))
            nodes = nodes[~leaf]
            lows, highs = np.tile(lows[~leaf], (2, 1)), np.tile(highs[~leaf], (2, 1))
            lefts, feature, threshold = np.arange(len(nodes)), self.feature[nodes], self.threshold[nodes]
            highs[lefts, feature] = np.minimum(highs[lefts, feature], threshold)
            lows[lefts + len(nodes), feature] = np.maximum(lows[lefts, feature], threshold)
            nodes = np.concatenate([self.left[nodes], self.right[nodes]])
        lows, highs, values = (np.concatenate(part) for part in zip(*found, strict=True))
        return lows, highs, values


@dataclass(frozen=True, kw_only=True)
class BoxSum(Sum):
    """``bias`` plus the weights of the boxes with ``lows < row <= highs``."""

    lows: Floats
    highs: Floats
    trees: Integers | None = None
    """Each box's tree, in which one box alone holds any row. Without trees the weights are whole numbers."""
    grain: float | None = None
    """The weight of a pure leaf, where leaves are shares of it and so can add up to an exact tie."""
    nearest: bool = False

    def on_words(self, source: Vector, lows: Floats, highs: Floats) -> "WordBoxes":
        """``lows`` and ``highs`` are the bounds in the words of ``source``."""
        least, greatest = source.bounds
        first = np.clip(np.floor(lows) + 1, least, greatest + 1).astype(np.int64)
        last = np.clip(np.floor(highs), least - 1, greatest).astype(np.int64)
        kept = (first <= last).all(axis=1)
        require(kept.all() or not self.nearest, "a box holds no whole number: compile the model with float rows")
        trees = None if self.trees is None else self.trees[kept]
        return WordBoxes(self, source, first[kept], last[kept], self.weights[kept], trees)


@dataclass(frozen=True, kw_only=True)
class Forest(Form):
    """``bias`` plus a leaf of each tree."""

    trees: Sequence[Tree]
    bias: Floats
    precision: type[np.floating] = np.float32
    """What the estimator rounds a value to before it compares."""
    takes_missing: bool = True
    grain: float | None = None

    def boxes(self, features: int) -> BoxSum:
        count = sum(len(tree.splits) + 1 for tree in self.trees)
        most = MOST_BOUNDS // features
        require(count <= most, f"the model has {count:,} leaves, and at most {most:,} fit: use fewer or smaller trees")
        # Trees that read one feature become one tree of its intervals, which is rounded once and added once.
        alike: dict[Any, list[tuple[Floats, Floats, Floats]]] = defaultdict(list)
        for place, tree in enumerate(self.trees):
            read = np.unique(tree.feature[tree.splits])
            alike[tuple(read) if len(read) < 2 else place].append(tree.leaves(features))
        groups = [_intervals(key, group) if len(group) > 1 else group[0] for key, group in alike.items()]
        lows, highs, weights = (np.concatenate(part) for part in zip(*groups, strict=True))
        trees = np.repeat(np.arange(len(groups)), [len(group[0]) for group in groups])
        shared = {name: getattr(self, name) for name in ("rule", "sums", "noise", "bias", "grain")}
        return BoxSum(lows=lows, highs=highs, weights=weights, trees=trees, **shared)


def _intervals(read: tuple[int, ...], group: list[tuple[Floats, Floats, Floats]]) -> tuple[Floats, Floats, Floats]:
    lows, highs, values = (np.concatenate(part) for part in zip(*group, strict=True))
    feature = read[0] if read else 0
    ends = np.unique(highs[:, feature])
    holds = (lows[:, feature] < ends[:, None]) & (ends[:, None] <= highs[:, feature])
    lows, highs = (np.full((len(ends), lows.shape[1]), end) for end in (-np.inf, np.inf))
    lows[1:, feature], highs[:, feature] = ends[:-1], ends
    return lows, highs, holds.astype(np.float64) @ values


@dataclass(frozen=True)
class WordBoxes:
    """Boxes whose bounds are final, and whose weights are still to be rounded."""

    form: BoxSum
    source: Vector
    lows: Integers
    highs: Integers
    weights: Floats
    trees: Integers | None

    def widths(self, near_tie: Integers | None = None) -> Widths:
        """``near_tie`` holds the words of rows that the rounding should suit."""
        if self.trees is None or not self.trees.any():
            return Widths(self.rounded, {"bits": range(8, 41)}, exact=True)
        if len(self.lows) > MOST_TUNED or self.form.grain or near_tie is None:
            return Widths(self.rounded, {"bits": [*range(8, 16), *range(16, 41, 2)]})
        count = len(self.lows)
        rounding = Rounding(self._machine(np.eye(count), np.zeros(count)).evaluate(near_tie) == 1)

        def tuned(bits: float) -> Lowered:
            if bits >= 16:  # plain rounding keeps exact ties
                return self.rounded(bits)
            scale = self._scale(bits)
            return self._lowered(*rounding(self.weights * scale, self.form.bias * scale), scale)

        return Widths(tuned, {"bits": [*(quarters / 4 for quarters in range(32, 64)), *range(16, 41, 2)]})

    def rounded(self, bits: float) -> Lowered:
        """With leaf weights that are unsigned and about ``bits`` wide."""
        if self.trees is None:
            return Lowered(self._machine(self.weights, self.form.bias), self.form.rule, 1.0, lambda: 0.0)
        scale = self._scale(bits)
        weights, bias = np.rint(self.weights * scale), np.rint(self.form.bias * scale)
        if len(self._starts) == 1:
            weights = _on_their_side(weights + bias, self.weights + self.form.bias, self.form.rule, scale) - bias
        return self._lowered(weights, bias, scale)

    def _scale(self, bits: float) -> float:
        widest = float((self._each(np.maximum, self.weights) - self._each(np.minimum, self.weights)).max())
        scale = (2**bits - 1) / (widest or float(np.abs(self.weights).max()) or 1.0)
        grain = self.form.grain
        if grain is None:
            return scale
        pure = np.isin(np.abs(self.weights), (0, grain)).all()
        return (1 if pure else _divisible(max(1, int(scale * grain + 1e-9)))) / grain

    def _lowered(self, weights: Floats, bias: Floats, scale: float) -> Lowered:
        """From whole ``weights`` and ``bias`` that stand for ``scale`` times the float ones."""
        errors, offset = weights - self.weights * scale, bias - self.form.bias * scale
        worst = max(np.abs(self._each(end, errors).sum(axis=0) + offset).max() for end in (np.minimum, np.maximum))
        least = self._each(np.minimum, weights)
        weights = weights - np.repeat(least, np.diff(self._starts, append=len(weights)), axis=0)
        machine = self._machine(weights, bias + least.sum(axis=0))
        return Lowered(machine, self.form.rule, scale, lambda: float(worst / scale) + self.form.noise)

    @cached_property
    def _starts(self) -> Integers:
        return np.flatnonzero(np.diff(np.asarray(self.trees), prepend=-1))

    def _each(self, reduction: np.ufunc, values: Floats) -> Floats:
        return reduction.reduceat(values, self._starts)

    def _machine(self, weights: Floats, bias: Floats) -> Boxes:
        whole = (array.astype(np.int64) for array in (weights, bias))
        return Boxes(self.source, self.lows, self.highs, *whole, nearest=self.form.nearest)


def _divisible(most: int) -> int:
    """A number above ``most / 2`` that many small numbers divide, so that shares such as a third stay exact."""
    number = max(each for each in (lcm(*range(1, top)) for top in range(2, 30)) if each <= most)
    return number * (most // number)


def _on_their_side(whole: Floats, exact: Floats, rule: Rule, scale: float) -> Floats:
    """The sums of a lone tree's leaves, moved by 1 where rounding would change the leaf's decision."""
    level = rule.level(scale)
    if level is not None:
        lead = exact - (rule.threshold or 0)
        above = lead >= -1e-13 if rule.inclusive else lead > 1e-13
        return np.where(above, np.maximum(whole, level + 1), np.minimum(whole, level))
    wrong = np.flatnonzero(whole.argmax(axis=1) != exact.argmax(axis=1))
    whole[wrong, exact[wrong].argmax(axis=1)] = whole[wrong].max(axis=1) + 1
    return whole
