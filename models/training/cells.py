"""The first stage in each fold: a score for every cell, whose measures join the part's features.

A stage scores the parts that taught it too well. So the classifier learns from scores that each part got from a stage
which never saw it, nor any part that the fold holds out.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from ..cell_recipe import pooled
from ..progress import track
from ..stage import Integers, in_order
from ..vision.cells import CellScore
from ..vision.map import Map, Plane
from ..vision.measure import Measure, Tally
from ..vision.measures import Measures
from ..workers import affordable_jobs, from_disk, spread
from .cell_file import CELLS_AT_ONCE, CellFile
from .cell_trees import Bags, boost
from .choosing import stand_in
from .examples import Examples, Split, in_turn
from .features import Features
from .options import Options, Room

FEWEST = 4
"""Good parts, and flawed ones, that a stage needs to learn from."""
FEWEST_TREES, MOST_TREES = 16, 96
INNER_FOLDS = 4
SHARE_OF_BOARD = 0.7
"""What the cells' maps may take. The rest is for the trees and the classifier."""
TELLING = 0.65
"""The AUC from which a stage is of use. It is then kept for its map, even where other features would do."""
WORKER_BYTES = 350 * 2**20
FEW_CELLS = 50_000
"""Below this, starting worker processes takes longer than the work."""


@dataclass(frozen=True)
class Lesson:
    """What one fit learns from and is tested on."""

    features: Features
    examples: Examples
    words: Integers
    """The words as the finished inspector gives them. For the parts that it learned from, they are too kind."""


def lessons(
    features: Features, examples: Examples, splits: list[Split], options: Options, room: Room, cells: CellFile | None
) -> list[Lesson]:
    """One for each fold, and last that of all parts."""
    plain = [Lesson(features, examples, examples.words)] * (len(splits) + 1)
    if not (cells and examples.has_good and not options.good_only and _fits(features, examples, room, cells)):
        return plain
    usable = features.meet_demands(examples.words) & (cells.counts > 0)
    if min(len(np.unique(examples.groups[usable & (examples.flawed == kind)])) for kind in (0, 1)) < 2 * FEWEST:
        return plain
    everything = np.arange(len(examples))
    plans = [[(learn, held), *_inner(examples, learn, splits, options.seed)] for learn, held in splits]
    plans.append([(everything, everything), *splits])

    wanted: dict[bytes, Split] = {}
    for learn, held in (split for plan in plans for split in plan):
        _, scored = wanted.get(learn.tobytes(), (learn, held))
        wanted[learn.tobytes()] = learn[usable[learn]], np.union1d(scored, held)
    if any(np.bincount(examples.flawed[learn], minlength=2).min() < FEWEST for learn, _ in wanted.values()):
        return plain
    stages = dict(zip(wanted, _stages(cells, examples.flawed, list(wanted.values()), options), strict=True))

    def lesson(plan: list[Split]) -> Lesson:
        measures, own = stages[plan[0][0].tobytes()]
        unseen = own.copy()
        for learn, held in plan[1:]:
            unseen[held] = stages[learn.tobytes()][1][held]
        honest, true = (np.hstack([examples.words, each]) for each in (unseen, own))
        learn = plan[0][0]
        telling = float(roc_auc_score(examples.flawed[learn], unseen[learn, 0])) >= TELLING
        return Lesson(_offering(features, measures, telling), replace(examples, words=honest), true)

    return [lesson(plan) for plan in plans]


def _fits(features: Features, examples: Examples, room: Room, cells: CellFile) -> bool:
    source: Any = features.source
    measured = {each.source: place for place, each in enumerate(source.measures) if isinstance(each, Measure)}
    picks = sorted({measured[each] for each in cells.recipe.cells if each in measured})
    return room.share(stand_in(features, examples, [picks or [0]], 8, None)) <= SHARE_OF_BOARD


def _inner(examples: Examples, learn: Integers, splits: list[Split], seed: int) -> list[Split]:
    """Splits of one fold's parts. Where the other folds can serve, each pair of folds shares one stage."""
    if 2 <= len(splits) - 1 <= INNER_FOLDS:
        return [(np.setdiff1d(learn, held), held) for _, held in splits if np.isin(held, learn).all()]
    return [(learn[taught], learn[held]) for taught, held in examples.rows(learn).split(INNER_FOLDS, seed)]


def _stages(
    cells: CellFile, flawed: Any, splits: list[Split], options: Options
) -> list[tuple[tuple[Measure, ...], Integers]]:
    """For each split, the measures of a stage that learns from its first parts, and their words for the second."""
    jobs = affordable_jobs(options.jobs, WORKER_BYTES) if cells.counts.sum() > FEW_CELLS else 1
    maps, area = cells.recipe.cells, cells.recipe.area
    trees = int(np.clip(flawed.sum() // 2, FEWEST_TREES, MOST_TREES))  # as many in every fold, so that scores compare

    def bags(parts: Integers) -> Callable[[], Bags]:
        return from_disk(partial(cells.read, parts))

    samples = (_sample(learn, flawed, cells.counts, options.seed) for learn, _ in splits)
    boosts = (partial(_boost, maps, bags(parts), flawed[parts], trees, options.seed) for parts in samples)
    stages = [pooled(score, area) for score in track(spread(boosts, jobs), "Learning to score cells", len(splits))]

    batches = [(place, parts) for place, (_, scored) in enumerate(splits) for parts in cells.batches(scored)]
    scoring = spread((partial(_words, stages[place], maps, bags(parts)) for place, parts in batches), jobs)
    words = [np.zeros((len(flawed), len(measures)), np.int64) for measures in stages]
    for (place, parts), rows in zip(batches, track(scoring, "Scoring cells", len(batches)), strict=True):
        words[place][parts] = rows
    return list(zip(stages, words, strict=True))


def _boost(maps: Sequence[Map], read: Callable[[], Bags], flawed: Any, trees: int, seed: int) -> CellScore:
    return boost(maps, read(), flawed, trees, seed)


def _sample(parts: Integers, flawed: Any, counts: Integers, seed: int) -> Integers:
    """As many parts as memory allows, good and flawed ones in turn."""
    ordered = parts[in_turn(flawed[parts], seed)]
    return np.sort(ordered[: max(2 * FEWEST, np.sum(np.cumsum(counts[ordered]) <= CELLS_AT_ONCE))])


def _words(measures: Sequence[Measure], maps: Sequence[Map], read: Callable[[], Bags]) -> list[list[int]]:
    """What the golden model gives. No stage behind the maps has a window, so all cells can go through as one row."""
    bags = read()
    planes: dict[Any, Plane] = dict(zip(maps, bags.values[:, None], strict=True))
    for stage in in_order([each.source for each in measures], stop=lambda stage: stage in maps):
        if stage not in planes and isinstance(stage, Map):
            planes[stage] = stage.evaluate(*(planes[source] for source in stage.inputs))
    spans = zip(bags.starts.tolist(), bags.counts.tolist(), strict=True)
    rows = [planes[each.source] for each in measures]
    return [
        [each.of(Tally([row[:, at : at + count]])) for each, row in zip(measures, rows, strict=True)]
        for at, count in spans
    ]


def _offering(features: Features, measures: Sequence[Measure], telling: bool) -> Features:
    source: Any = features.source
    places = tuple(range(source.size, source.size + len(measures)))
    wider = replace(features, source=Measures((*source.measures, *measures)), favoured=places[:1] * telling)
    return replace(wider, candidates=features.candidates + places * telling)
