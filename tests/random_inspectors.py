"""Seeded random inspectors of every shape, and features that probe their corners."""

from math import comb

import numpy as np

from flawgate.models.classify.boxes import Boxes
from flawgate.models.classify.coding import Coding
from flawgate.models.classify.decision import TWO_WAY, Decision
from flawgate.models.classify.guard import Guard
from flawgate.models.classify.kernels import Kernels, Linear, Templates
from flawgate.models.classify.row import FixedColumn, Row
from flawgate.models.inspector import Inspector
from flawgate.models.vision.measures import Measure, Measures
from flawgate.models.vision.pixels import Camera, Pixels

KINDS = ("kernels", "templates", "linear", "boxes", "nearest boxes", "trees")
RULES = (*TWO_WAY, "argmax", "argmin", "vote")


def row_of(spans):
    columns = tuple(FixedColumn(f"x{k}", int(low), int(high)) for k, (low, high) in enumerate(spans))
    return Row(tuple(column.name for column in columns), columns)


def measures_of(count):
    pixels, statistics = Pixels(Camera()), ("mean", "maximum", "share", "deviation")
    return Measures(tuple(Measure(f"m{k}", pixels, statistics[k % 4]) for k in range(count)))


def inspector_of(*machines, rule="threshold", threshold=0, **more):
    decision = Decision(machines, rule, threshold, **more)
    return Inspector(decision, tuple(range(decision.outcomes)))


def values_of(rng, vector, count):
    """Values all over each element's range, many of them at its ends, then all at their least and greatest."""
    lows, highs = vector.bounds
    values = rng.integers(lows, highs + 1, (count, vector.size))
    ends = rng.random(values.shape)
    return np.vstack([np.where(ends < 0.08, lows, np.where(ends > 0.92, highs, values)), lows, highs])


def random_coding(rng, source, size, bits):
    picks = np.sort(rng.choice(source.size, size, replace=size > source.size))
    lows, highs = (ends[picks] for ends in source.bounds)
    widths = (highs - lows + 1) * rng.uniform(0.3, 1.3, size)
    shifts = np.maximum(0, np.log2(widths).astype(int) + rng.integers(2, 8, size) - bits)
    offsets = lows + ((highs - lows) * rng.uniform(-0.2, 0.3, size)).astype(int)
    return Coding(source, picks, offsets, np.ceil(2.0 ** (bits + shifts) / widths).astype(int), shifts, bits)


def random_guard(rng, source, reason="unknown", passes_only=False):
    lows, highs = source.bounds
    margins = ((highs - lows) * rng.uniform(-0.3, 0.06, (2, source.size))).astype(int)
    return Guard(source, lows + margins[0], highs - margins[1], reason, passes_only)


def random_machine(rng, kind, source, entries, outputs, weight_bits=8, kernel_bits=12, segment_bits=4):
    def weights(count):
        top = 2 ** (weight_bits - 1)
        return rng.integers(-top, top, (count, outputs)), rng.integers(-top, top, outputs)

    if kind == "linear":
        return Linear(source, *weights(source.size))
    if kind == "trees":
        leaves = [leaf for _ in range(entries) for leaf in _leaves(rng, *source.bounds, rng.integers(1, 8))]
        return Boxes(source, *np.array(leaves).swapaxes(0, 1), *weights(len(leaves)))
    if kind.endswith("boxes"):
        lows, highs = np.sort([values_of(rng, source, entries)[:entries] for _ in range(2)], axis=0)
        free = rng.random((2, *lows.shape)) > (0.6 if kind == "nearest boxes" else 1.5 / source.size)
        lows, highs = np.where(free[0], source.bounds[0], lows), np.where(free[1], source.bounds[1], highs)
        return Boxes(source, lows, highs, *weights(entries), nearest=kind == "nearest boxes")
    if kind == "templates":
        classes = rng.permutation(np.arange(max(entries, outputs)) % outputs)
        return Templates(source, values_of(rng, source, len(classes))[: len(classes)], classes)
    halving = max(0, int((source.bounds[1] ** 2).sum()).bit_length() - int(rng.integers(3, 9)))
    vectors = values_of(rng, source, entries)[:entries]
    return Kernels(source, vectors, *weights(entries), halving, kernel_bits, segment_bits)


def random_inspector(rng, kinds=None, rule=None, frames=None):
    kinds = kinds or rng.choice(KINDS, rng.integers(1, 3))
    rule = rule or rng.choice(RULES)
    size = int(rng.integers(1, 8))
    if rng.random() < 0.3 if frames is None else frames:
        source = measures_of(size)
    else:
        lows = rng.choice([0, 0, 0, 3, -40], size)
        source = row_of(zip(lows, lows + rng.choice([0, 1, 5, 100, 255, 5000], size), strict=True))
    sums = comb(int(rng.integers(3, 6)), 2) if rule == "vote" else int(rng.choice([1, 2, 3, 7, 11]))
    sums = max(sums, len(kinds), 1 + (rule == "nearest"))
    machines = []
    for kind, outputs in zip(kinds, np.array_split(np.arange(sums), len(kinds)), strict=True):
        read = source
        if rng.random() < 0.6 or (kind in ("kernels", "templates") and source.bounds[0].min() < 0):
            read = random_coding(rng, source, int(rng.integers(1, size + 3)), int(rng.choice([1, 4, 8, 8, 13])))
        kernel_bits = int(rng.choice([3, 8, 12, 20]))
        widths = int(rng.choice([2, 8, 16])), kernel_bits, int(rng.integers(0, min(kernel_bits, 7) + 1))
        machines.append(random_machine(rng, kind, read, int(rng.integers(1, 8)), len(outputs), *widths))
    guards = tuple(
        random_guard(rng, rng.choice([source, source, machines[0].source]), reason, bool(rng.integers(2)))
        for reason in ("too wide", "unknown")[: rng.integers(3)]
    )
    two_way = rule in TWO_WAY
    good = None if two_way or sums == 1 or rng.random() < 0.5 else int(rng.integers(min(sums, 3)))
    more = {"rule": str(rule), "guards": guards}
    threshold = None
    if two_way or (rule != "vote" and rng.random() < 0.5):
        scores = inspector_of(*machines, **more).decide(values_of(rng, source, 9))[:, 1]
        threshold = int(np.sort(scores)[len(scores) // 2])
    return inspector_of(*machines, threshold=threshold, good=good, **more)


def _leaves(rng, lows, highs, depth):
    feature = rng.integers(len(lows))
    if not depth or lows[feature] == highs[feature]:
        return [(lows, highs)]
    cut, here = rng.integers(lows[feature], highs[feature]), np.arange(len(lows)) == feature
    halves = (lows, np.where(here, cut, highs)), (np.where(here, cut + 1, lows), highs)
    return [leaf for half in halves for leaf in _leaves(rng, *half, (depth - 1) * (rng.random() < 0.8))]
