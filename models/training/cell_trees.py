"""Boosting the trees that score cells, from whole parts.

A part's log-odds of being flawed is ``softness`` × the log of the mean of exp(score) over its cells. So a few high
cells make a part flawed, and the trees find those cells by themselves. A mask says which cells they are.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from ..cell_recipe import STEPS
from ..stage import Integers, Node, in_order
from ..vision.cells import CellScore, answers
from ..vision.map import Map

Floats = NDArray[np.floating]

GREATEST_LEAF = 31
DEPTH = 4
RANKS = 32
DRAWN = 8000
"""Cells on which a tree's questions are chosen."""
MAPS_A_TREE = 8
RATE = 0.25
STRICTNESS = 1.5
"""How much more a good part is judged by its highest cells. No cell of it is flawed, not even in an odd corner."""
STAGE_PRICE = 0.02
"""The share of a question's gain that it loses for each stage that would have to be built for it."""


@dataclass(frozen=True)
class Bags:
    """The cells of some parts, part after part."""

    values: NDArray[Any]
    """(maps, cells)."""
    cover: NDArray[np.uint8]
    """How much of each cell a mask marks as flawed, of 255."""
    counts: Integers
    """Cells in each part."""

    @property
    def starts(self) -> Integers:
        return np.cumsum(self.counts) - self.counts


def boost(maps: Sequence[Map], bags: Bags, flawed: NDArray[np.bool_], count: int, seed: int) -> CellScore:
    random, starts = np.random.default_rng(seed), bags.starts
    cuts, ranks = _ranked(maps, bags.values, random)
    pooling, balance = _Pooling(bags, flawed), 0.5 / np.where(flawed, flawed.mean(), 1 - flawed.mean())
    firsts = np.repeat(np.arange(len(flawed), dtype=np.int32) << DEPTH, bags.counts)
    needs = [set(in_order([each])) for each in maps]
    built: set[Node] = set()
    scores, trees = np.zeros(len(firsts), np.float32), []
    for _ in range(count):
        shares, odds = pooling.of(scores)
        chance = expit(odds)
        slopes, curves = (flawed - chance) * balance, chance * (1 - chance) * balance

        # Cells are drawn by what they can change: their share of their part, and how wrong that part still is.
        stakes = np.abs(slopes) + curves + 1e-9
        reach = np.cumsum(shares * np.repeat(stakes.astype(np.float32), bags.counts), dtype=float)
        marks, stride = np.linspace(0, reach[-1], min(DRAWN, len(reach)), endpoint=False, retstep=True)
        drawn = np.searchsorted(reach[:-1], marks + random.random() * stride)
        parts, offered = firsts[drawn] >> DEPTH, random.permutation(len(maps))[:MAPS_A_TREE]
        pulls = [(each / stakes * stride)[parts] for each in (slopes, curves)]
        worth = np.array([(1 - STAGE_PRICE) ** len(needs[pick] - built) for pick in offered])
        picks, places = _questions(ranks[drawn][:, offered], *pulls, worth)
        picks = offered[picks]
        built.update(*(needs[pick] for pick in picks))

        # A Newton step for all leaves together, since the cells of one part act as one.
        reached = answers(bags.values, picks[None], cuts[picks, places][None])[0]
        held = np.bincount(firsts + reached, shares, len(starts) << DEPTH).reshape(len(starts), -1)
        steps = np.linalg.solve((held.T * curves) @ held + pooling.ridge * np.eye(2**DEPTH), held.T @ slopes)
        leaves = np.rint(steps * RATE * STEPS / pooling.softness).clip(-GREATEST_LEAF, GREATEST_LEAF)
        scores += (leaves / STEPS).astype(np.float32).take(reached)
        trees.append((picks, cuts[picks, places], leaves))
    picks, chosen, leaves = (np.array(each, np.int64) for each in zip(*trees, strict=True))
    used, picks = np.unique(picks, return_inverse=True)
    return CellScore(tuple(maps[pick] for pick in used), picks.reshape(chosen.shape), chosen, leaves)


class _Pooling:
    """From the scores of cells to each one's share in its part, and each part's log-odds."""

    def __init__(self, bags: Bags, flawed: NDArray[np.bool_]) -> None:
        self._starts, self._counts = bags.starts, bags.counts
        self._sharpness = np.where(flawed, 1, STRICTNESS)
        self._cell_sharpness = np.repeat(self._sharpness.astype(np.float32), bags.counts)
        self._masked = flawed & (np.maximum.reduceat(bags.cover, self._starts) > 0)
        inside = np.repeat(self._masked, bags.counts)
        self._marked, self._unmarked = (
            np.flatnonzero(inside & (bags.cover > 0)),
            np.flatnonzero(inside & (bags.cover == 0)),
        )
        self._cover = np.sqrt(bags.cover[self._marked] / 255)
        self._parts = np.searchsorted(self._starts, self._marked, "right") - 1
        self._extent = np.log(np.bincount(self._parts, self._cover, len(flawed)).clip(1) / bags.counts) / 2
        # Without masks, a sharp maximum would learn each flawed part by heart from one odd cell.
        self.softness, self.ridge = (1, 2.0) if 2 * self._masked.sum() > flawed.sum() else (3, 0.3)

    def of(self, scores: Floats) -> tuple[Floats, Floats]:
        weights = np.exp(scores * self._cell_sharpness)
        weights[self._unmarked] = 0
        weights[self._marked] = self._cover * np.sqrt(weights[self._marked])  # all of a mask counts, not just its peak
        totals = np.add.reduceat(weights, self._starts)
        weights /= np.repeat(totals, self._counts)
        inside = np.bincount(self._parts, weights[self._marked] * scores[self._marked], len(totals))
        overall = np.log(totals / self._counts) / self._sharpness
        return weights, self.softness * np.where(self._masked, inside + self._extent, overall)


def _ranked(
    maps: Sequence[Map], values: NDArray[Any], random: np.random.Generator
) -> tuple[NDArray[Any], NDArray[np.uint8]]:
    """The cuts on offer for each map, closest among the rare high values, and each cell's (cells, maps) ranks."""
    sample = values[:, random.integers(values.shape[1], size=min(values.shape[1], 50_000))]
    cuts = np.quantile(sample, expit(np.linspace(-4, 7, RANKS - 1)), axis=1, method="lower").T
    cuts = np.minimum(cuts, [[each.span[1] - 1] for each in maps]).astype(values.dtype)
    tables = (
        np.searchsorted(own, np.arange(each.span[1] + 1)).astype(np.uint8) for own, each in zip(cuts, maps, strict=True)
    )
    return cuts, np.stack([table.take(row) for table, row in zip(tables, values, strict=True)], axis=1)


def _questions(ranks: NDArray[np.uint8], slopes: Floats, curves: Floats, worth: Floats) -> tuple[Integers, Integers]:
    """A tree's maps and the places of their cuts. Each question is the one that gains most over all branches."""
    maps, chosen = ranks.shape[1], []
    bins = ranks + np.arange(maps) * RANKS
    pulls = [np.repeat(each, maps) for each in (slopes, curves)]
    for level in range(DEPTH):
        sums = (np.bincount(bins.ravel(), each, maps * RANKS << level).reshape(-1, maps, RANKS) for each in pulls)
        slope, curve = (each.cumsum(axis=2) for each in sums)
        below, above = slope**2 / (curve + 20), (slope[..., -1:] - slope) ** 2 / (curve[..., -1:] - curve + 20)
        gains = (below + above - below[..., -1:]).sum(axis=0)[:, :-1] * worth[:, None]
        chosen.append(np.unravel_index(gains.argmax(), gains.shape))
        bins += (ranks[:, chosen[-1][0], None] > chosen[-1][1]) * (maps * RANKS << level)
    picks, places = np.array(chosen).T
    return picks, places
