"""Words for a model that only compares: each keeps a value's side of every threshold, on any input."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..classify.row import Column, IntegerColumn, RankColumn, Row
from ..errors import require
from .boxes import BoxSum, Forest, Tree, WordBoxes
from .feature import LARGEST, Feature, Floats, last_at_most, rounded_to

Subset = tuple[frozenset[int], bool] | None


def settle(forest: Forest, features: list[Feature]) -> tuple[BoxSum, list[Feature]]:
    """The forest as boxes over features with no NaN and no categories.

    A feature whose missing values go left at some nodes and right at others becomes two: in one they are the least
    value and in the other the greatest. Each set of categories that a node asks about becomes a feature of 0 or 1.
    """
    read, thresholds, missing_left = (
        np.concatenate([getattr(tree, name)[tree.splits] for tree in forest.trees])
        for name in ("feature", "threshold", "missing_left")
    )
    require((read < len(features)).all(), "one of the estimator's trees is damaged")
    features = [each.then(rounded_to(forest.precision)) for each in features]
    lacking, crowded = [], []
    for place, feature in enumerate(features):
        both_ways = len(np.unique(missing_left[read == place])) == 2
        if not forest.takes_missing or (both_ways and feature.table is None and feature.type_range):
            features[place] = feature = feature.complete()  # a byte is never empty, and must stay one word
        lacking.append(feature.lacking)
        crowded.append(_crowded(feature, np.unique(thresholds[read == place])))
    places: dict[Any, int] = {}

    def settled(tree: Tree) -> Tree:
        feature, threshold = tree.feature.copy(), np.clip(tree.threshold, -LARGEST, LARGEST)
        for node in tree.splits.tolist():
            own = feature[node]
            key = own, lacking[own] and tree.missing_left[node], tree.subsets.get(node), threshold[node] in crowded[own]
            feature[node] = places.setdefault(key, len(places))
        threshold[list(tree.subsets)] = 0.5
        return replace(tree, feature=feature, threshold=threshold)

    def derived(place: int, missing_left: bool, subset: Subset) -> Feature:
        feature = features[place]
        if subset is not None:
            members, go_left = list(subset[0]), subset[1]
            feature = feature.then(lambda codes: np.where(np.isnan(codes), np.nan, np.isin(codes, members) != go_left))
        return feature.filled(-np.inf if missing_left else np.inf)

    trees = [settled(tree) for tree in forest.trees]
    needed = [derived(*key[:3]) for key in places] or [derived(0, False, None)]
    return replace(forest, trees=trees).boxes(len(needed)), needed


def _crowded(feature: Feature, thresholds: Floats) -> set[float]:
    """Of an integer column, the thresholds with no whole number between them and the one below, as 12.5 after 12.

    They get a word of their own, so that a fraction between the two is still decided exactly.
    """
    if not feature.whole or feature.type_range or feature.table is not None or len(thresholds) < 2:
        return set()
    cuts = last_at_most(feature.of, thresholds)
    return set(thresholds[1:][(np.floor(cuts[1:]) == np.floor(cuts[:-1])) & (cuts[1:] > cuts[:-1])].tolist())


def on_ranks(form: BoxSum, features: list[Feature], names: tuple[str, ...]) -> WordBoxes:
    """Only the features that some box bounds get a word."""
    used = np.flatnonzero((np.isfinite(form.lows) | np.isfinite(form.highs)).any(axis=0)).tolist() or [0]
    used.sort(key=lambda place: names.index(features[place].name))
    columns, bounds = [], np.stack([form.lows[:, used], form.highs[:, used]])
    for word, place in enumerate(used):
        side = bounds[:, :, word]
        closed = np.isfinite(side)
        thresholds, which = np.unique(side[closed], return_inverse=True)
        column, tops = ranked(features[place].complete(), thresholds)
        side[closed] = tops[which]
        columns.append(column)
    return form.on_words(Row(names, tuple(columns)), *bounds)


def ranked(feature: Feature, thresholds: Floats) -> tuple[Column, Floats]:
    """A word for the feature, and for each rising threshold the greatest word that is at or below it."""
    if feature.table is not None:
        return feature.category_column(lambda values: np.searchsorted(thresholds, values)), np.arange(
            len(thresholds), dtype=float
        )
    cuts = last_at_most(feature.of, thresholds)
    distinct, ranks = np.unique(cuts, return_inverse=True)

    def missing_word(tops: Floats, low: int) -> int | None:
        """Any word on the same side of each threshold as an empty cell, and if it can be, one that a value has too."""
        place = np.searchsorted(thresholds, feature.blank)
        above, at_most = np.concatenate([[-np.inf], tops, [np.inf]])[place : place + 2]
        word = min(max(low, above + 1), at_most)
        return None if "missing" in feature.refuses or word <= above else int(word)

    if feature.whole:
        low, high = _whole_range(feature, cuts)
        tops = np.clip(np.floor(cuts), low - 1, high)
        missing = missing_word(tops, low)
        if missing is not None or "missing" in feature.refuses or feature.type_range:
            return IntegerColumn(feature.name, low, high, cuts=distinct.view(np.int64), missing=missing), tops
    tops = ranks.astype(float)
    return RankColumn.at(feature.name, distinct, missing_word(tops, 0)), tops


def _whole_range(feature: Feature, cuts: Floats) -> tuple[int, int]:
    """All that fits in the fewest bits that hold the sample, and a number on each side of every cut."""
    near = np.floor(cuts[np.abs(cuts) < 2**53])
    needed = np.concatenate([feature.type_range or feature.present, near, near + 1])
    low, high = int(needed.min()), int(needed.max())
    bits = max(high, -low - 1, 1).bit_length()
    return -(2**bits) if low < 0 else 0, 2**bits - 1


def cuts_of(row: Row) -> dict[str, Floats]:
    """The values at which some word of each column changes, as far as float32 reaches."""
    found: dict[str, Floats] = {}
    for column in row.columns:
        if isinstance(column, RankColumn | IntegerColumn) and column.cuts is not None:
            cuts = column.cuts.view(np.float64)
            found[column.name] = np.append(found.get(column.name, ()), cuts[np.abs(cuts) < 1e30])
    return found
