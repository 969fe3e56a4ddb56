"""The guard that an imported model can be given: an envelope around the sample rows that it calls good."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..classify.boxes import Boxes
from ..classify.coding import Coding
from ..classify.decision import REASONS, UNKNOWN, Decision
from ..classify.guard import Guard
from ..classify.kernels import Linear
from ..classify.row import Column, Row
from ..stage import Vector
from .feature import Feature
from .ranks import ranked

MARGIN = 0.25
"""Of each column's range, on either side."""


def enveloped(decision: Decision, row: Row, inside: list[Feature], numeric: set[str]) -> Decision:
    """Each of ``inside`` gets a word of its own, as the machine's words may saturate within the envelope."""
    columns, ends = zip(*(_word(each, each.name in numeric) for each in inside), strict=True)
    wider = Row(row.names, row.columns + columns)
    old, new = slice(row.size), slice(row.size, None)
    least, greatest = wider.bounds
    guards = [
        each.but(source=wider, lows=np.append(each.lows, least[new]), highs=np.append(each.highs, greatest[new]))
        for each in decision.guards
    ]
    lows, highs = np.array(ends, np.int64).T
    guards.append(Guard(wider, np.append(least[old], lows), np.append(greatest[old], highs), REASONS[UNKNOWN]))
    return decision.but(machines=(_reading(decision.machines[0], row, wider),), guards=tuple(guards))


def _word(feature: Feature, numeric: bool) -> tuple[Column, tuple[float, float]]:
    if not numeric:
        seen = pd.unique(feature.sample.astype(object))
        return feature.looked_up(list(seen), np.zeros(len(seen)), 1).category_column(np.asarray), (0, 0)
    low, high = feature.present.min(), feature.present.max()
    margin = MARGIN * (high - low)
    thresholds = np.array([np.nextafter(low - margin, -np.inf), high + margin])
    column, (below, top) = ranked(replace(feature, blank=low if feature.sample.hasnans else np.inf), thresholds)
    return column, (below + 1, top)


def _reading(machine: Vector, row: Row, wider: Row) -> Vector:
    """The same machine on a row with more words, which it ignores."""
    more = wider.size - row.size
    if isinstance(machine, Boxes):
        lows, highs = (
            np.hstack([own, np.tile(ends[row.size :], (len(own), 1))])
            for own, ends in zip((machine.lows, machine.highs), wider.bounds, strict=True)
        )
        return machine.but(source=wider, lows=lows, highs=highs)
    if isinstance(machine, Linear):
        return machine.but(source=wider, weights=np.pad(machine.weights, ((0, more), (0, 0))))
    codes = machine.inputs[0]
    if not isinstance(codes, Coding):
        zeros = np.zeros(row.size, np.int64)
        codes = Coding(row, np.arange(row.size), zeros, zeros + 1, zeros, int(row.bounds[1].max()).bit_length())
    return machine.but(source=codes.but(source=wider))
