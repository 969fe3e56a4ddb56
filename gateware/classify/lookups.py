"""Terms of a sum that depend on a few bits each, and so cost a look-up table for each of their own bits."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...models.stage import Integers
from ..pipeline import Timed
from .logic import INPUTS, Bit, Logic
from .trees import Split, Tree


@dataclass(frozen=True)
class Lookup:
    """``values[k]``, where ``wires`` spell k, the first of them its lowest bit."""

    wires: tuple[Timed, ...]
    values: Integers

    @classmethod
    def of(cls, keys: Sequence[Bit], values: Sequence[int]) -> "Lookup":
        wires = tuple(dict.fromkeys(key.wire for key in keys if key.wire))
        return cls(wires, np.array(values, np.int64)[_spelled(keys, wires)])

    def __add__(self, other: "Lookup") -> "Lookup":
        wires = tuple(dict.fromkeys(self.wires + other.wires))
        mine, theirs = (each.values[_spelled([Bit(wire) for wire in each.wires], wires)] for each in (self, other))
        return Lookup(wires, mine + theirs)


def tree_lookup(logic: Logic, tree: Tree, x: list[Timed]) -> Lookup:
    """The key is the path to the leaf, a bit for each level."""

    def turn(node: Tree, level: int) -> Bit | None:
        """Which way the path goes, ``level`` splits below ``node``. None if it has ended."""
        if not isinstance(node, Split):
            return None
        here = logic.above(x[node.feature], node.cut)
        if not level:
            return here
        left, right = turn(node.up_to, level - 1), turn(node.above, level - 1)
        if left is None or right is None:
            return right if left is None else left
        return logic.choice(here, left, right)

    def leaf(node: Tree, path: int) -> int:
        return leaf(node.above if path & 1 else node.up_to, path >> 1) if isinstance(node, Split) else node

    keys: list[Bit] = []
    while key := turn(tree, len(keys)):
        keys.append(key)
    return Lookup.of(keys, [leaf(tree, path) for path in range(2 ** len(keys))])


def lookup_terms(logic: Logic, lookups: list[Lookup]) -> tuple[list[Timed], int]:
    """Unsigned terms, and a constant, that add up to the sum of ``lookups``."""
    # A table with one input too many costs twice as much, which is still less than a second one and an adder.
    terms, offset = [], 0
    for lookup in _packed(_packed(lookups, INPUTS), INPUTS + 1):
        offset += int(lookup.values.min())
        values = lookup.values - lookup.values.min()
        if high := int(values.max()):
            truths = (values >> np.arange(high.bit_length())[:, None] & 1) @ (1 << np.arange(len(values)))
            keys = [Bit(wire) for wire in lookup.wires]
            terms.append(
                logic.number([logic.of(truth, keys, inverse_is_free=False) for truth in truths.tolist()], high)
            )
    return terms, offset


def _packed(lookups: list[Lookup], most: int) -> list[Lookup]:
    """Adds up lookups while they need at most ``most`` wires together."""
    done: list[Lookup] = []
    open_: list[Lookup] = []
    for lookup in sorted(lookups, key=lambda each: (-len(each.wires), -int(np.ptp(each.values)))):
        wires = set(lookup.wires)
        fits = [(len(wires.difference(o.wires)), k) for k, o in enumerate(open_) if len(wires.union(o.wires)) <= most]
        if fits:
            open_[min(fits)[1]] += lookup
            continue
        open_.append(lookup)
        if len(open_) > 64:  # so that the time grows no faster than the model
            done.append(open_.pop(0))
    return done + open_


def _spelled(keys: Sequence[Bit], wires: tuple[Timed, ...]) -> Integers:
    """For each setting of ``wires``, the number that ``keys`` spell."""
    cases = np.arange(2 ** len(wires))
    number = np.zeros_like(cases)
    for place, key in enumerate(keys):
        number |= ((cases >> wires.index(key.wire) & 1 if key.wire else 0) ^ key.inverted) << place
    return number
