"""One inspector from one set of parts. Everything is learned here, so a fold sees nothing of what it holds out."""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from ..cell_recipe import cell_score
from ..classify.guard import Guard
from ..errors import require
from ..inspector import Inspector
from ..vision.measures import Measures
from .choosing import RESERVED_ENTRIES, choose
from .codes import fit_coding
from .envelope import Envelope
from .examples import Examples
from .features import Features, Picks
from .method import Learned, Method, Setting, TooLarge
from .options import Options, Room
from .sizing import shrunk
from .svm import any_of
from .tuning import judge, tune

SAMPLE = 20_000
"""Parts that are enough to choose features and their codes."""


@dataclass(frozen=True)
class Fitted:
    inspector: Inspector
    unshrunk: Inspector | None
    """What it was before it was cut down to size, if it had to be."""
    kept: list[int]
    """The places of its words among the wide source's."""
    loss: float
    """From cross-validation among its own parts: good for choosing, too kind for reporting."""
    settings: dict[str, Any]


def fit(method: Method, features: Features, examples: Examples, options: Options, room: Room) -> Fitted:
    examples = examples.rows(features.meet_demands(examples.words) & ~(examples.flawed & options.good_only))
    bits = options.code_bits or method.bits
    tried = []

    def attempt(ceiling: float, fewest: int) -> Fitted:
        picks = features.settled or choose(
            features, examples.sample(SAMPLE, options.seed), options, room, bits, ceiling
        )
        if (picks, fewest) in tried:
            raise TooLarge
        tried.append((picks, fewest))
        picks = _whole_columns(features, picks, bits) if method.takes_nominal else picks
        return _fit(method, features, picks, examples, options, room, fewest)

    # Selection goes by a stand-in. If the real machine then has no decent size, it gets more of the board.
    for ceiling in 0.98, 0.93, 0.8, 0.5:
        with suppress(TooLarge):
            return attempt(ceiling, RESERVED_ENTRIES // 2)
    return attempt(1, 2)


def _fit(
    method: Method, features: Features, picks: Picks, examples: Examples, options: Options, room: Room, fewest: int
) -> Fitted:
    bits = options.code_bits or method.bits
    kept = features.needed(picks)
    source, examples = features.only(kept), examples.columns(kept)
    guards, margins = _guards(features, kept, picks, examples, options)

    flaws = examples.present[1:] if options.flaws == "each" and not examples.good_only else [None]
    nominal = [kept.index(place) for place in features.categories]
    typical = examples.sample(SAMPLE, options.seed).words
    codings = [fit_coding(source, typical, np.searchsorted(kept, each).tolist(), bits, nominal) for each in picks]
    lessons = [examples if flaw is None else examples.against(flaw) for flaw in flaws]

    @cache
    def settings(entries: int | None) -> list[Setting]:
        """A machine of few entries does best with a smoother setting than a large one."""
        return [tune(method, coding, lesson, options, entries) for coding, lesson in zip(codings, lessons, strict=True)]

    def learn(taught: Examples, entries: int | None) -> Learned:
        taught = taught.sample(method.most_rows, options.seed)
        if flaws == [None]:
            return method.learn(codings[0], taught, settings(entries)[0], entries)
        each = zip(codings, flaws, settings(entries), strict=True)
        return any_of([method.learn(c, taught.against(f), s, entries) for c, f, s in each if f in taught.present])

    def inspector(entries: int | None) -> Inspector:
        decision, unit = learn(examples, entries)
        labels = tuple(examples.labels[each] for each in examples.present)
        labels += ("flawed" if labels != ("flawed",) else "other",) * examples.good_only
        good = labels[0] if examples.has_good else None
        return Inspector(
            decision.but(guards=guards), labels, good, unit, board=room.board, frame_size=features.frame_size
        )

    def at_threshold(model: Inspector, entries: int | None) -> tuple[Inspector, float]:
        if not examples.has_good and options.method != "auto":
            return model, math.nan
        loss, threshold = judge(lambda taught: learn(taught, entries), examples, options)
        if threshold is not None:
            low, high = (int(ends[1]) for ends in model.decision.bounds)
            threshold = min(max(math.floor(threshold / model.score_unit), low - 1), high - 1)
            model = model.but(decision=model.decision.but(threshold=threshold))
        return model, loss

    whole = inspector(None)
    model, entries = shrunk(whole, inspector, fewest, options.entries, room)
    model, loss = at_threshold(model, entries)
    unshrunk = None if entries is None else at_threshold(whole, None)[0]
    made = {
        "features": len({place for each in picks for place in each}),
        "bits": bits,
        "tuned": [*map(dict, settings(entries))],
    }
    return Fitted(model, unshrunk, kept, loss, made | margins)


def _guards(
    features: Features, kept: list[int], picks: Picks, examples: Examples, options: Options
) -> tuple[tuple[Guard, ...], dict[str, float]]:
    source, guards = features.only(kept), []
    for demand in features.demands:
        lows, highs = (ends.copy() for ends in source.bounds)
        lows[kept.index(demand.place)], highs[kept.index(demand.place)] = demand.low, demand.high
        guards.append(Guard(source, lows, highs, demand.reason))
    if not examples.has_good:
        return tuple(guards), {}
    watched = [kept.index(place) for place in sorted({*features.guarded, *(p for each in picks for p in each)})]
    if isinstance(source, Measures):  # each fold's cell scores have a range of their own, which would trip a guard
        watched = [place for place in watched if not cell_score(source.measures[place])]
    vital = [kept.index(place) for place in features.guarded if features.frame_size]
    good = examples.rows(~examples.flawed)
    envelope = Envelope.tuned(source, good, watched, vital, options.limits.far, options.seed)
    margins = envelope.margins[watched].tolist()
    guards.append(envelope.around(examples.words))
    if not examples.good_only:  # a plain flaw lies outside the good parts' envelope too, and should keep its name
        guards.append(envelope.around(good.words).but(passes_only=True))
    return tuple(guards), {"least_margin": min(margins), "greatest_margin": max(margins)}


def _whole_columns(features: Features, picks: Picks, bits: int) -> Picks:
    """With each nominal column's own word in place of those for its values."""
    names = features.source.word_names
    whole = {names[place]: place for place in features.categories}
    for name, place in whole.items():
        require(features.source.bounds[1][place] < 2**bits, f'column "{name}" has too many values for {bits} bits')
    return [sorted({whole.get(names[place], place) for place in places}) for places in picks]
