"""Evaluates boxes on 64 parts at a time: whether a part keeps a bound, or lies in a box, is one bit of a word."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..stage import Integers

Bits = NDArray[np.uint64]
"""(sets, words): each row is a set of parts."""

LONGEST_RUN = 255
"""So that a byte can name any box of a run, or none."""
_CUTS = 32
"""Comparisons whose results stay in the cache together."""
_BATCH = 512
"""Boxes whose sets stay in the cache together."""


class Sides:
    """The closed sides of some boxes. Each distinct one is compared once."""

    def __init__(self, lows: Integers, highs: Integers, least: Integers, greatest: Integers) -> None:
        boxes, sides = np.nonzero(np.hstack([lows > least, highs < greatest]))
        upper, features = np.divmod(sides, len(least))
        cuts = np.where(upper, highs[boxes, features], lows[boxes, features] - 1)
        # Sorted by the width that they compare in, so that many are compared in one call.
        kinds = [narrowest(low, high) for low, high in zip(least, greatest, strict=True)]
        codes = np.array([kind.num for kind in kinds])
        distinct, numbers = np.unique(np.stack([codes[features], features, cuts]), axis=1, return_inverse=True)
        numbers, count = numbers.ravel(), distinct.shape[1]
        self._cuts: list[tuple[Any, Any, list[tuple[Any, Any]]]] = []
        for code in np.unique(distinct[0]):
            _, own, values = distinct[:, distinct[0] == code]
            (read, places), kind = np.unique(own, return_inverse=True), kinds[own[0]]
            values = values.astype(kind)[:, None]
            sets = [(places[at : at + _CUTS], values[at : at + _CUTS]) for at in range(0, len(own), _CUTS)]
            self._cuts.append((read, kind, sets))
        _, self._features, self._values = distinct
        self._count, self._numbers = count, numbers + upper * count
        self._counts = np.bincount(boxes, minlength=len(lows))
        self._starts = np.cumsum(self._counts) - self._counts

    def kept(self, rows: Integers) -> Bits:
        """For each distinct side, the parts that keep it."""
        kept = np.zeros((2 * self._count, -(-len(rows) // 64) * 8), np.uint8)
        start = 0
        for read, kind, sets in self._cuts:
            columns = np.ascontiguousarray(rows.T[read], kind)
            for places, cuts in sets:
                above = np.packbits(columns[places] > cuts, axis=1)
                kept[start : start + len(cuts), : above.shape[1]] = above
                start += len(cuts)
        np.invert(kept[:start], out=kept[start:])
        return kept.view(np.uint64)

    def misses(self, row: Integers) -> NDArray[Any]:
        """For one part, how many sides of each box it misses."""
        above = row[self._features] > self._values
        missed = np.concatenate([~above, above, [False]]).view(np.uint8)
        return missed.take(self._by_box).sum(axis=0, dtype=np.min_scalar_type(len(self._by_box)))

    @cached_property
    def _by_box(self) -> Integers:
        """(sides, boxes) numbers, filled up with that of a side which no part misses."""
        table = np.full((len(self._counts), self._counts.max()), 2 * self._count)
        table[np.arange(table.shape[1]) < self._counts[:, None]] = self._numbers
        return np.ascontiguousarray(table.T)

    def layers(self, boxes: Integers) -> tuple[Integers, list[Integers]]:
        """An order of ``boxes``, most sides first; and for each k, the k-th side of all those that have one."""
        order = np.argsort(-self._counts[boxes], kind="stable")
        counts, starts = self._counts[boxes[order]], self._starts[boxes[order]]
        return order, [self._numbers[starts[counts > k] + k] for k in range(counts[0])]


class Batch(NamedTuple):
    """Runs of exclusive boxes. Several runs share a byte, which names the box that counts in each of them."""

    boxes: Integers
    slots: Integers
    """(runs, 2^bits): places in ``boxes``. Slot 0, and a spare one, is one past the last box."""
    outputs: Any
    tables: Any
    """(bytes, 256, outputs): what each value of each byte adds."""

    def add_to(self, sums: Integers, counted: Bits) -> None:
        """``counted`` has a row for each box, and then an empty one."""
        sets, planes = counted[self.slots], []
        while (half := sets.shape[1] // 2) > 0:
            planes.append(np.bitwise_or.reduce(sets[:, half:], axis=1))
            sets = sets[:, :half] | sets[:, half:]
        digits = np.stack(planes, axis=1).reshape(len(self.tables), -1, counted.shape[1]).view(np.uint8)
        named = np.zeros((len(self.tables), digits.shape[2] * 8), np.uint8)
        for place in range(digits.shape[1]):
            named += named
            named += np.unpackbits(digits[:, place], axis=1)
        added = np.zeros((len(sums), self.tables.shape[2]), self.tables.dtype)
        for table, names in zip(self.tables, named, strict=True):
            added += table.take(names[: len(sums)], axis=0)
        sums[:, self.outputs] += added


class BoxArray:
    """The sums of the boxes that hold each part or, if ``nearest``, miss the fewest of its features."""

    def __init__(self, sides: Sides, runs: list[Integers], weights: Integers, nearest: bool) -> None:
        self._sides, self._outputs, self._boxes = sides, weights.shape[1], len(weights)
        self._batches = list(_batches(runs, weights))
        self._nearest = sides.layers(np.arange(len(weights))) if nearest else None
        self._layers = [] if nearest else [sides.layers(batch.boxes) for batch in self._batches]

    def sums(self, rows: Integers) -> Integers:
        sums = np.zeros((len(rows), self._outputs), np.int64)
        step = 64 * min(128, max(1, 2**16 // self._boxes)) if self._nearest else 8192
        for start in range(0, len(rows), step):
            kept, block = self._sides.kept(rows[start : start + step]), sums[start : start + step]
            nearest = self._nearest and _fewest_missed(kept, *self._nearest)
            for number, batch in enumerate(self._batches):
                counted = (
                    _inside(kept, *self._layers[number]) if nearest is None else nearest[np.append(batch.boxes, -1)]
                )
                batch.add_to(block, counted)
        return sums


def narrowest(low: Any, high: Any) -> np.dtype[Any]:
    return np.min_scalar_type(int(high) if low >= 0 else min(int(low), ~int(high)))


def exclusive_runs(lows: Integers, highs: Integers) -> Iterator[Integers]:
    """Runs of consecutive boxes of which no two overlap, such as the leaves of a tree."""
    kind = narrowest(lows.min(), highs.max())
    lows, highs = (np.ascontiguousarray(ends.T, kind) for ends in (lows, highs))
    first, count = 0, lows.shape[1]
    while first < count:
        window = slice(first, first + LONGEST_RUN)
        low, high = lows[:, window], highs[:, window]
        reaches = np.ones((low.shape[1],) * 2, bool)
        for feature in np.flatnonzero(low.max(axis=1) > high.min(axis=1)):
            reaches &= low[feature, :, None] <= high[feature]
        overlapped = (np.tril(reaches & reaches.T, -1) * np.arange(1, len(reaches) + 1, dtype=np.uint8)).max(axis=1)
        start = 0
        for end, latest in enumerate(overlapped.tolist()):
            if latest > start:
                yield np.arange(first + start, first + end)
                start = end
        if not start:  # otherwise the last run may go on in the next window
            yield np.arange(first, first + (start := len(reaches)))
        first += start


def _batches(runs: list[Integers], weights: Integers) -> Iterator[Batch]:
    weighs, alike = weights != 0, defaultdict(list)
    for run in runs:
        outputs = np.flatnonzero(weighs[run].any(axis=0))
        if len(run := run[weighs[run].any(axis=1)]):
            alike[len(run).bit_length(), int(outputs[0]) if len(outputs) == 1 else None].append(run)
    for (bits, output), group in alike.items():
        outputs, shared = slice(None) if output is None else slice(output, output + 1), 8 // bits
        size = shared * max(1, _BATCH // (shared << bits))
        for some in (group[start : start + size] for start in range(0, len(group), size)):
            boxes, lengths = np.concatenate(some), np.array([len(run) for run in some])
            slots = np.full((-(-len(some) // shared) * shared, 2**bits), len(boxes))
            slots[: len(some), 1:][np.arange(2**bits - 1) < lengths[:, None]] = np.arange(len(boxes))
            values = np.pad(weights[boxes, outputs], [(0, 1), (0, 0)])[slots]
            reach = int(np.abs(values).max(axis=1).sum(axis=0).max())
            values = values.astype(narrowest(-reach, reach)).reshape(-1, shared, *values.shape[1:])
            tables = values[:, 0]
            for place in range(1, shared):
                tables = (tables[:, :, None] + values[:, None, place]).reshape(len(values), -1, values.shape[3])
            yield Batch(boxes, slots, outputs, tables)


def _inside(kept: Bits, order: Integers, layers: list[Integers]) -> Bits:
    inside = np.full((len(order), kept.shape[1]), ~np.uint64(0))
    for sides in layers:
        inside[: len(sides)] &= kept[sides]
    return _unsorted(inside, order)


def _fewest_missed(kept: Bits, order: Integers, layers: list[Integers]) -> Bits:
    """A part can miss only one side of a feature, so it is the sides that are counted, in binary."""
    digits = np.zeros((len(layers).bit_length(), len(order), kept.shape[1]), np.uint64)
    for count, sides in enumerate(layers, 1):
        carry = ~kept[sides]
        for digit in digits[: count.bit_length(), : len(sides)]:
            digit ^= carry
            carry &= ~digit
    left = np.full((len(order), kept.shape[1]), ~np.uint64(0))
    for digit in digits[::-1]:
        left &= ~(digit & np.bitwise_or.reduce(left & ~digit))
    return _unsorted(left, order)


def _unsorted(sets: Bits, order: Integers) -> Bits:
    unsorted = np.zeros((len(order) + 1, sets.shape[1]), np.uint64)
    unsorted[order] = sets
    return unsorted
