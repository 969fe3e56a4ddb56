"""Training as a whole: the same fit once for each fold, to score it, and once on all parts, to keep."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..classify.room import keep_room
from ..errors import FlawgateError, require
from ..inspector import Inspector, Result
from ..progress import shown_by, track
from ..scoring import Score, score
from ..stage import Integers
from ..workers import affordable_jobs, spread
from .cell_file import CellFile
from .cells import Lesson, lessons
from .choosing import stand_in
from .digests import remember
from .envelope import SHARE_OF_FAR
from .examples import Examples, Split
from .features import Features
from .fitting import Fitted, fit
from .method import Unable
from .methods import BY_NAME
from .options import METHODS, Options, Room
from .reloading import seen_by_stage
from .sizing import sizes
from .svm import LeastSquaresSvm

SMALL = 20_000
"""Words below which starting worker processes takes longer than the work."""


@dataclass(frozen=True)
class Fold:
    """A fit, and its results for the parts that it held out, with scores counted from its threshold."""

    fitted: Fitted
    results: list[Result]
    unshrunk: list[Result]


def train(
    features: Features,
    examples: Examples,
    options: Options,
    room: Room,
    like: Inspector | None = None,
    cells: CellFile | None = None,
) -> Inspector:
    """The record of the inspector holds its out-of-fold figures, and all else that ``summary`` prints.

    With ``like`` it loads into that model's circuit, whose features and options the caller takes from ``reloading``.
    """
    alone = examples.rows(features.meet_demands(examples.words)).good_only
    options = replace(options, good_only=options.good_only or alone)
    features = _affordable(features, examples, options, room)
    splits = _splits(features, examples, options)
    taught = lessons(features, examples, splits, options, room, cells)
    runs = _run(taught, splits, options, room)

    def scored(results: list[Result]) -> Score:
        return score(truth, results, examples.labels[0] if examples.has_good else None, options.limits)

    truth = [examples.labels[each] for each in examples.classes]
    able = {name: run for name, run in runs.items() if isinstance(run, list)}
    if not able:
        raise next(run for run in runs.values() if isinstance(run, FlawgateError))
    figures = {name: scored(_held_out(run[:-1], splits)) for name, run in able.items()}
    winner = min(able, key=lambda name: (figures[name].lambda_ or 0, -figures[name].accuracy))
    final = able[winner][-1].fitted
    # The winner's own figure is the best of several, and so too kind. Each fold chooses for itself instead.
    folds = [min((run[at] for run in able.values()), key=lambda fold: fold.fitted.loss) for at in range(len(splits))]

    results = _held_out(folds, splits, _threshold(final.inspector))
    result, inspector = scored(results), final.inspector
    record: dict[str, Any] = {
        "method": winner,
        "options": {name: value for name, value in asdict(options).items() if name not in ("jobs", "limits")},
        "limits": asdict(options.limits),
        "folds": len(splits),
        "settings": final.settings,
        "guarded": [final.kept.index(place) for place in features.guarded],
        "scores": result.to_json(),
        "notes": _notes(winner, examples, result, options) + (seen_by_stage(like, examples) if like else []),
        "parts": remember(taught[-1].words[:, final.kept], truth, results),
    }
    if final.unshrunk:
        before = scored(_held_out(folds, splits, unshrunk=True))
        counts = {"from": sum(sizes(final.unshrunk)), "to": sum(sizes(inspector))}
        record["shrunk"] = {**counts, "entries": BY_NAME[winner].entry, **_headline(before)}
    if options.method == "auto":
        record["methods"] = {name: {"refused": str(run)} for name, run in runs.items()} | {
            name: {**_headline(figures[name]), **asdict(room.cost(run[-1].fitted.inspector))}
            for name, run in able.items()
        }
    largest = max(sizes(inspector))
    capacity = largest if final.unshrunk else options.entries or largest + largest // 4 + 8
    return keep_room(inspector, like, capacity).but(record=record)


def _affordable(features: Features, examples: Examples, options: Options, room: Room) -> Features:
    """A table keeps all its columns unless they crowd out the classifier. Unguarded frames need no vital signs."""
    if features.settled:
        return features
    if features.frame_size:
        return features if examples.has_good else replace(features, guarded=())
    least = stand_in(features, examples, [[features.candidates[0]]], options.code_bits or 8, options.entries)
    return features if room.share(least) <= 0.75 else replace(features, guarded=())


def _splits(features: Features, examples: Examples, options: Options) -> list[Split]:
    """The folds, once it is sure that the parts that are learned from can fill them."""
    if options.good_only:
        require(examples.has_good, "learning from good parts alone needs a good class: name it with --good")
        able = " or ".join(name for name, method in BY_NAME.items() if method.learns_good_alone)
        fitting = options.method in BY_NAME and BY_NAME[options.method].learns_good_alone
        require(fitting, f'"{examples.labels[0]}" is the only class to learn from, and that needs --method {able}')
    require(options.flaws == "together" or examples.has_good, "--flaws needs a good class: name it with --good")
    taught = examples.rows(features.meet_demands(examples.words) & ~(examples.flawed & options.good_only))
    if features.demands:
        for each in [0] if examples.has_good else examples.present:
            kind = f'parts labelled "{examples.labels[each]}"'
            require(each in taught.present, f"the guards reject all {kind}, which leaves none to learn from")
    apart = options.flaws != "together"
    for lesson in [taught, *(taught.against(flaw) for flaw in taught.present[1:] if apart)]:
        lesson.check_size(options.folds, " within the guards" if features.demands else "")
    return examples.split(options.folds, options.seed)


def _run(
    taught: list[Lesson], splits: list[Split], options: Options, room: Room
) -> dict[str, list[Fold] | FlawgateError]:
    """For each method its folds and, last, its fit on all parts; or why it has no model."""
    names = METHODS if options.method == "auto" else (options.method,)
    examples = taught[-1].examples
    splits = [*splits, (np.arange(len(examples)), np.arange(0))]
    fits = [(each.features, each.examples, split) for each, split in zip(taught, splits, strict=True)]
    work = [partial(_fold, name, *each, options, room) for name in names for each in fits]
    jobs = _jobs(examples, options) if examples.words.size * len(names) > SMALL else 1
    done: list[Any] = list(track(spread(work, jobs), "Training", len(work)))
    runs = {name: done[at * len(splits) : (at + 1) * len(splits)] for at, name in enumerate(names)}
    return {name: next((each for each in run if isinstance(each, Unable)), run) for name, run in runs.items()}


def _jobs(examples: Examples, options: Options) -> int:
    gram = 8 * min(len(examples), BY_NAME["svm"].most_rows) ** 2
    return affordable_jobs(options.jobs, 200 * 2**20 + gram + 4 * examples.words.nbytes)


def _fold(name: str, features: Features, examples: Examples, split: Split, options: Options, room: Room) -> Any:
    with shown_by(lambda title, total: nullcontext(lambda steps: None)):
        try:
            method = LeastSquaresSvm if (name, options.loss) == ("svm", "squared") else BY_NAME[name]
            fitted = fit(method(options.seed), features, examples.rows(split[0]), options, room)
        except Unable as error:
            return error
        held = examples.words[split[1]][:, fitted.kept]
        results = _inspect(fitted.inspector, held)
        return Fold(fitted, results, _inspect(fitted.unshrunk, held) if fitted.unshrunk else results)


def _inspect(inspector: Inspector, words: Integers) -> list[Result]:
    threshold = _threshold(inspector)
    return [result._replace(score=result.score - threshold) for result in inspector.results(inspector.decide(words))]


def _threshold(inspector: Inspector) -> float:
    threshold = inspector.decision.threshold
    return 0 if threshold is None else (threshold + 0.5) * inspector.score_unit


def _held_out(folds: Sequence[Fold], splits: list[Split], threshold: float = 0, unshrunk: bool = False) -> list[Result]:
    """The folds' results in the parts' order, with every fold's threshold moved onto ``threshold``."""
    results = [result for fold in folds for result in (fold.unshrunk if unshrunk else fold.results)]
    ordered = (results[place] for place in np.argsort(np.concatenate([held for _, held in splits])))
    return [result._replace(score=result.score + threshold) for result in ordered]


def _headline(result: Score) -> dict[str, Any]:
    return {
        name: value for name, value in result.to_json().items() if name in ("accuracy", "auc", "far", "ndr", "lambda")
    }


def _notes(method: str, examples: Examples, result: Score, options: Options) -> list[str]:
    notes = []
    if examples.good_only:
        notes.append(
            f'There is only one class, "{examples.labels[0]}", so the model learned from good parts alone. '
            "How many flawed parts it passes is unknown until it is evaluated on some."
        )
    elif options.good_only:
        notes.append("The model learned from good parts alone. The flawed ones only measure NDR.")
    if len(examples) > (most := BY_NAME[method].most_rows):
        notes.append(f"The classifier learned from a sample of about {most} parts. The guard and the figures use all.")
    if result.far and result.guard_false_alarms > max(2, 2 * SHARE_OF_FAR * result.far.limit * result.far.parts):
        notes.append(
            f"Guards rejected {result.guard_false_alarms} of {result.far.parts} good parts, well over their share of "
            "the FAR limit. More good parts, from more lots, would widen the envelope."
        )
    return notes
