"""The first stage in each fold: a score for every cell, whose measures join the part's features.

A stage scores the parts that taught it too well. So the classifier learns from scores that each part got from a stage
which never saw it, nor any part that the fold holds out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from ..cell_recipe import pooled
from ..progress import track
from ..stage import Integers, in_order
from ..vision.map import Map, Plane
from ..vision.measure import Measure, Tally
from ..vision.measures import Measures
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
MOST_JOBS = 4
"""Unless the user asks for more: each takes up to 300 MB."""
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
    work = [delayed(_stage)(cells, examples.flawed, *split, options.seed) for split in wanted.values()]
    jobs = options.jobs if options.jobs > 0 else min(effective_n_jobs(options.jobs), MOST_JOBS)
    done: Any = Parallel(jobs if cells.counts.sum() > FEW_CELLS else 1, return_as="generator")(work)
    stages = dict(zip(wanted, track(done, "Learning to score cells", len(work)), strict=True))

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


def _stage(
    cells: CellFile, flawed: Any, learn: Integers, scored: Integers, seed: int
) -> tuple[tuple[Measure, ...], Integers]:
    """The measures of a stage, and their words in the rows of the ``scored`` parts."""
    learn = _sample(learn, flawed, cells.counts, seed)
    trees = int(np.clip(flawed.sum() // 2, FEWEST_TREES, MOST_TREES))  # as many in every fold, so that scores compare
    with threadpool_limits(1):  # so that sums are added in one order on any machine
        score = boost(cells.recipe.cells, cells.read(learn), flawed[learn], trees, seed)
    measures = pooled(score, cells.recipe.area)
    words = np.zeros((len(flawed), len(measures)), np.int64)
    words[scored] = [row for bags in cells.batches(scored) for row in _words(measures, cells.recipe.cells, bags)]
    return measures, words


def _sample(parts: Integers, flawed: Any, counts: Integers, seed: int) -> Integers:
    """As many parts as memory allows, good and flawed ones in turn."""
    ordered = parts[in_turn(flawed[parts], seed)]
    return np.sort(ordered[: max(2 * FEWEST, np.sum(np.cumsum(counts[ordered]) <= CELLS_AT_ONCE))])


def _words(measures: Sequence[Measure], maps: Sequence[Map], bags: Bags) -> list[list[int]]:
    """What the golden model gives. No stage behind the maps has a window, so all cells can go through as one row."""
    planes: dict[Any, Plane] = dict(zip(maps, bags.values, strict=True))
    for stage in in_order([each.source for each in measures], stop=lambda stage: stage in maps):
        if stage not in planes and isinstance(stage, Map):
            planes[stage] = stage.evaluate(*(planes[source] for source in stage.inputs))
    spans = zip(bags.starts.tolist(), bags.counts.tolist(), strict=True)
    return [[each.of(Tally([planes[each.source][at : at + count]])) for each in measures] for at, count in spans]


def _offering(features: Features, measures: Sequence[Measure], telling: bool) -> Features:
    source: Any = features.source
    places = tuple(range(source.size, source.size + len(measures)))
    wider = replace(features, source=Measures((*source.measures, *measures)), favoured=places[:1] * telling)
    return replace(wider, candidates=features.candidates + places * telling)
