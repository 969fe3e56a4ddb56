"""Judging a classifier on held-out parts, and searching for its best setting."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from ..classify.coding import Coding
from ..inspector import Inspector
from .examples import Examples
from .method import Learned, Method, Setting
from .options import Options
from .threshold import above_good, operating_point

TUNING_ROWS = 2500
JUDGING_ROWS = 30_000


class Judgement(NamedTuple):
    loss: float
    """With a good class λ, else the share of wrong labels."""
    threshold: float | None = None


def judge(learn: Callable[[Examples], Learned], examples: Examples, options: Options) -> Judgement:
    """Cross-validates the integer machine."""
    examples = examples.sample(JUDGING_ROWS, options.seed)
    scores, wrong = np.zeros(len(examples)), 0
    for taught, held in examples.inner_folds(options.seed):
        decision, unit = learn(examples.rows(taught))
        decided = Inspector(decision, tuple(range(decision.outcomes))).decide(examples.words[held])
        scores[held] = decided[:, 1] * unit
        wrong += int(np.sum(decided[:, 0] != examples.classes[held]))
    if examples.good_only:
        return Judgement(0, above_good(scores, options.limits))
    if examples.has_good:
        threshold, loss = operating_point(scores, examples.flawed, options.limits)
        return Judgement(loss, threshold)
    return Judgement(wrong / len(examples))


def trial(
    method: Method, coding: Coding, examples: Examples, setting: Setting, options: Options, entries: int | None = None
) -> float:
    """The loss of one setting."""
    examples = examples.sample(TUNING_ROWS, options.seed).pooled()
    return judge(lambda taught: method.learn(coding, taught, setting, entries), examples, options).loss


def tune(method: Method, coding: Coding, examples: Examples, options: Options, entries: int | None) -> Setting:
    """Climbs from the method's start, one step along one axis at a time, until no step lowers the loss."""
    if examples.good_only or not method.axes:
        return method.start

    @cache
    def loss(values: tuple[object, ...]) -> float:
        return trial(method, coding, examples, dict(zip(method.axes, values, strict=True)), options, entries)

    best = tuple(method.start[name] for name in method.axes)
    while True:
        steps = [
            (*best[:index], axis[place], *best[index + 1 :])
            for index, axis in enumerate(method.axes.values())
            for place in (axis.index(best[index]) - 1, axis.index(best[index]) + 1)
            if 0 <= place < len(axis)
        ]
        # A loss this small is no mistake at all, and not worth leaving a moderate setting for.
        if loss(best) < 1e-4 or loss(step := min(steps, key=loss)) >= loss(best):
            return dict(zip(method.axes, best, strict=True))
        best = step
