"""The comparator array."""

from collections import Counter

import numpy as np
from amaranth.hdl import Mux

from ...models.classify.boxes import Boxes
from ...models.stage import Integers
from ..pipeline import Timed
from .arithmetic import add, least, total
from .chunks import Chunks
from .circuit import Circuit, bits, constant, width_of
from .folding import Folding
from .logic import INPUTS, TRUE, Bit, Logic
from .lookups import Lookup, lookup_terms, tree_lookup
from .sums import Sums, entry_table, first_round, over_chunks, weighted_sums
from .trees import merged_stumps, tree_of

_ONES = [sum((k.bit_count() >> place & 1) << k for k in range(2**INPUTS)) for place in range(INPUTS.bit_length())]
"""The truth table of each bit of the number of ones."""


def baked_boxes(logic: Logic, boxes: Boxes, x: list[Timed]) -> list[Timed]:
    """One comparator for each distinct bound, and one term of the sum for each tree, or each feature's stumps."""
    if boxes.nearest:
        return _baked_nearest(logic, boxes, x)
    bounded = boxes.closed.sum(axis=1)
    stumps = np.concatenate([np.zeros(0, np.int64), *(run for run in boxes.runs if np.all(bounded[run] == 1))])
    trees = [run for run in boxes.runs if np.any(bounded[run] != 1)]
    sums = []
    for weights, bias in zip(boxes.weights.T, boxes.bias.tolist(), strict=True):
        shallow, terms = list(merged_stumps(boxes, stumps, weights, INPUTS)), []
        for run in (run for run in trees if weights[run].any()):
            if (tree := tree_of(boxes, run, weights, INPUTS + 1)) is not None:
                shallow.append(tree)
            else:
                terms.append(_selected(logic, boxes, run, weights, x))
        sums.append(_summed(logic, [tree_lookup(logic, tree, x) for tree in shallow], bias, terms))
    return sums


def folded_boxes(c: Circuit, boxes: Boxes, fold: Folding, chunks: Chunks) -> Sums:
    """Each lane has two comparators for each feature of its span."""
    x, logic = chunks.read(fold.period), Logic(c)
    bounds = np.concatenate([chunks.laid_out(boxes.lows), chunks.laid_out(boxes.highs)], axis=2)
    parts = []
    for lane in entry_table(c, fold, x[0].time, bounds, chunks.spans * 2):
        outside = [
            Bit(c.flag(lambda v, low, high: (v < low) | (v > high), [v, low, high], 2 * bits(v) + 4))
            for v, low, high in zip(x, lane[: fold.span], lane[fold.span :], strict=True)
        ]
        parts.append(_count(logic, outside) if boxes.nearest else logic.timed(logic.any(outside)))
    missed = over_chunks(c, fold, parts)
    if not boxes.nearest:
        return weighted_sums(c, fold, boxes, [c.flag(lambda m: m == 0, [m], 1) for m in missed], boxes.weights)

    fewest = least(c, missed)
    first, due = first_round(c, fold, fewest.time), c.tick(fewest.time, fold.period)
    span, width = (0, fewest.high), bits(fewest)
    best = c.gather(lambda old, f, new: Mux(f | (new < old), new, old), [first, fewest], span, 2 * width, due)
    anew = c.flag(lambda f, new: f | (new < best.value), [first, fewest], width)
    counted = [c.flag(lambda m, b: m == b, [m, best], width / 2) for m in missed]
    return weighted_sums(c, fold, boxes, counted, boxes.weights, anew)


def _baked_nearest(logic: Logic, boxes: Boxes, x: list[Timed]) -> list[Timed]:
    c = logic.c
    missed = [
        _count(logic, [~logic.all(pair) for pair in _sides(logic, boxes, box, x)]) for box in range(len(boxes.lows))
    ]
    fewest = least(c, missed)
    counted = [Bit(c.flag(lambda m, b: m == b, [m, fewest], bits(m) / 2)) for m in missed]
    return [
        _summed(logic, [Lookup.of([bit], [0, w]) for bit, w in zip(counted, weights, strict=True) if w], bias)
        for weights, bias in zip(boxes.weights.T.tolist(), boxes.bias.tolist(), strict=True)
    ]


def _sides(logic: Logic, boxes: Boxes, box: int, x: list[Timed]) -> list[list[Bit]]:
    lows, highs = boxes.lows[box].tolist(), boxes.highs[box].tolist()
    return [logic.between(x[k], lows[k], highs[k]) for k in np.flatnonzero(boxes.closed[box])]


def _selected(logic: Logic, boxes: Boxes, run: Integers, weights: Integers, x: list[Timed]) -> Timed:
    """The weight of the one box of ``run`` that holds the input: each bit is an OR over the boxes that set it."""
    run = run[weights[run] != 0]
    paths = [[bit for pair in _sides(logic, boxes, box, x) for bit in pair if bit != TRUE] for box in run]
    ranks = {wire: k for k, (wire, _) in enumerate(Counter(bit.wire for path in paths for bit in path).most_common())}
    holds = []
    for path in paths:  # from the commonest bound to the rarest, so that leaves share the logic of their branch
        path.sort(key=lambda bit: ranks[bit.wire])
        while len(path) > INPUTS:
            path[:INPUTS] = [logic.all(path[:INPUTS])]
        holds.append(logic.all(path))
    low, high = min(0, int(weights[run].min())), max(0, int(weights[run].max()))
    width = width_of(low, high)
    digits = [logic.any([holds[k] for k in np.flatnonzero(weights[run] >> place & 1)]) for place in range(width)]
    number = logic.number(digits, high)
    return Timed(number.value.as_signed() if low < 0 else number.value, number.time, low, high)


def _summed(logic: Logic, lookups: list[Lookup], bias: int, others: list[Timed] | None = None) -> Timed:
    terms, offset = lookup_terms(logic, lookups)
    return add(logic.c, total(logic.c, [*terms, *(others or [])] or [constant(0)]), constant(bias + offset))


def _count(logic: Logic, flags: list[Bit]) -> Timed:
    """How many are set."""
    terms = []
    for start in range(0, len(flags), INPUTS):
        group = flags[start : start + INPUTS]
        digits = [logic.of(truth, group, inverse_is_free=False) for truth in _ONES[: len(group).bit_length()]]
        terms.append(logic.number(digits, len(group)))
    return total(logic.c, terms or [constant(0)])
