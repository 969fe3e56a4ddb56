"""What lies behind an evaluation's figures: results by kind and by group, the worst mistakes, the deciding features."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...models.inspector import Inspector
from ...models.stage import Integers
from ..evaluation import Evaluation
from ..operating_point import threshold_of

_SHUFFLED_ROWS = 20_000
"""Rows decided in all to weigh the features."""


class Tally(NamedTuple):
    name: str
    parts: int
    passed: int
    """Flawed parts that passed."""
    wrong: int
    """All mistakes. With a good class, the others are false alarms."""
    named: int
    """Parts that were given their own label."""
    guarded: int
    """Parts that a guard rejected."""


def mistakes(evaluation: Evaluation) -> list[bool]:
    """With a good class, giving a flaw another flaw's name is no mistake."""
    good, pairs = evaluation.inspector.good, zip(evaluation.data.true_labels, evaluation.results, strict=True)
    if good is None:
        return [label != result.label for label, result in pairs]
    return [(label == good) != (result.label == good) for label, result in pairs]


def tallies(evaluation: Evaluation, keys: Sequence[Any]) -> list[Tally]:
    """One for each distinct key, those with most mistakes first."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    each = zip(keys, evaluation.data.true_labels, evaluation.results, mistakes(evaluation), strict=True)
    for key, label, result, wrong in each:
        passed = wrong and result.label == evaluation.inspector.good
        counts[str(key)].update(
            parts=1, passed=passed, wrong=wrong, named=label == result.label, guarded=bool(result.reason)
        )
    found = [Tally(name, **{field: int(n) for field, n in count.items()}) for name, count in counts.items()]
    return sorted(found, key=lambda tally: (-tally.wrong, tally.name))


def worst_mistakes(evaluation: Evaluation) -> dict[str, list[int]]:
    """The places of the mistakes under a heading for each kind, the surest first."""
    results, good = evaluation.results, evaluation.inspector.good
    wrong = sorted(np.flatnonzero(mistakes(evaluation)).tolist(), key=lambda place: -results[place].score)
    if good is None:
        return {"Parts given the wrong label": wrong[::-1] if evaluation.inspector.decision.rule == "argmin" else wrong}
    return {
        "Flawed parts that passed": [place for place in reversed(wrong) if results[place].label == good],
        "Good parts that were rejected": [place for place in wrong if results[place].label != good],
    }


def deciding_features(inspector: Inspector, features: Integers) -> list[tuple[str, float]]:
    """Each feature's share in moving the score (or in recognition, the label) when it alone is shuffled."""
    random, names = np.random.default_rng(0), np.array(inspector.source.word_names)
    distinct = list(dict.fromkeys(names.tolist()))
    rows = random.permutation(features)[: max(20, min(500, _SHUFFLED_ROWS // len(distinct)))]
    unguarded = inspector.but(decision=inspector.decision.but(guards=()))
    before, effects = unguarded.decide(rows), {}
    for name in distinct:
        change = unguarded.decide(np.where(names == name, np.roll(rows, 1, axis=0), rows)) - before
        effects[name] = float(np.mean(change[:, 0] != 0 if threshold_of(inspector) is None else abs(change[:, 1])))
    ranked = sorted(effects.items(), key=lambda pair: -pair[1])
    return [(name, effect / sum(effects.values())) for name, effect in ranked if effect]


def guarded_features(inspector: Inspector, words: Integers) -> list[str]:
    """The features of one part that lie outside a guard's bounds."""
    guards = [guard for guard in inspector.decision.guards if guard.source == inspector.source]
    outside = np.any([(words < guard.lows) | (words > guard.highs) for guard in guards], axis=0)
    return list(dict.fromkeys(inspector.source.word_names[place] for place in np.flatnonzero(outside)))
