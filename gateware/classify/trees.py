"""Finds the trees in a comparator array, so that a baked circuit selects one leaf instead of adding them all."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...models.classify.boxes import Boxes
from ...models.stage import Integers


class Split(NamedTuple):
    feature: int
    cut: int
    up_to: "Tree"
    above: "Tree"


Tree = Split | int
"""A leaf is its weight."""


def tree_of(boxes: Boxes, run: Integers, weights: Integers, depth: int) -> Tree | None:
    """A tree of at most ``depth`` levels with these exclusive boxes as leaves and 0 elsewhere, if one is found."""
    if len(run) > 2**depth:
        return None
    used = np.flatnonzero(boxes.closed[run].any(axis=0)).tolist()
    lows, highs = (dict(zip(used, ends[run][:, used].T.tolist(), strict=True)) for ends in (boxes.lows, boxes.highs))

    def grow(leaves: list[int], region: dict[int, tuple[int, int]], depth: int) -> Tree | None:
        if not leaves:
            return 0
        choices = []
        for feature, (low, high) in region.items():
            for cut in {end for k in leaves for end in (lows[feature][k] - 1, highs[feature][k]) if low <= end < high}:
                below = sum(highs[feature][k] <= cut for k in leaves)
                if below + sum(lows[feature][k] > cut for k in leaves) == len(leaves):
                    choices.append((max(below, len(leaves) - below), feature, cut))
        if not choices:
            return int(weights[run[leaves[0]]]) if len(leaves) == 1 else None
        if not depth:
            return None
        _, feature, cut = min(choices)
        low, high = region[feature]
        left = grow([k for k in leaves if highs[feature][k] <= cut], {**region, feature: (low, cut)}, depth - 1)
        right = grow([k for k in leaves if highs[feature][k] > cut], {**region, feature: (cut + 1, high)}, depth - 1)
        return None if left is None or right is None else left if left == right else Split(feature, cut, left, right)

    least, greatest = boxes.source.bounds
    return grow(list(range(len(run))), {k: (int(least[k]), int(greatest[k])) for k in used}, depth)


def merged_stumps(boxes: Boxes, stumps: Integers, weights: Integers, depth: int) -> Iterator[Tree]:
    """The sum of boxes that each bound one feature, as balanced trees of at most ``depth`` levels for each feature."""
    features = boxes.closed[stumps].argmax(axis=1)
    for feature in np.unique(features).tolist():
        own = stumps[features == feature]
        least, greatest = (int(ends[feature]) for ends in boxes.source.bounds)
        lows, highs = boxes.lows[own, feature], boxes.highs[own, feature]
        cuts, places = np.unique(np.concatenate([lows - 1, highs]), return_inverse=True)
        jumps = np.zeros(len(cuts), np.int64)
        np.add.at(jumps, places, np.concatenate([weights[own], -weights[own]]))
        yield int(jumps[cuts < least].sum())
        kept = (least <= cuts) & (cuts < greatest) & (jumps != 0)
        cuts, jumps, most = cuts[kept], jumps[kept], 2**depth - 1
        for start in range(0, len(cuts), most):
            levels = [0, *np.cumsum(jumps[start : start + most]).tolist()]
            yield _balanced(feature, cuts[start : start + most].tolist(), levels)


def _balanced(feature: int, cuts: list[int], levels: list[int]) -> Tree:
    if not cuts:
        return levels[0]
    k = 2 ** (len(cuts).bit_length() - 1) - 1
    halves = _balanced(feature, cuts[:k], levels[: k + 1]), _balanced(feature, cuts[k + 1 :], levels[k + 1 :])
    return Split(feature, cuts[k], *halves)
