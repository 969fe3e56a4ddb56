"""Accepting or rejecting a claim, such as that a signature is a certain writer's."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..models.errors import PartError, require
from ..models.inspector import Inspector, Label
from ..models.training.digests import out_of_fold
from .data.labels import find_label

WEAKEST = 0.05
"""The share of true claims that is given up to keep out strangers, of whom training sees none."""


def check_claims(
    inspector: Inspector, parts: Any, claims: Sequence[Label], board: Any = None, impostors: float = 0.01
) -> list[bool]:
    """A claim stands if the inspector names that class, with a score that reaches ``least_score``."""
    least, sign = least_score(inspector, impostors), _sign(inspector)
    require(len(claims) == len(parts), f"there are {len(parts)} parts and {len(claims)} claims")
    claimed = [find_label(str(claim), inspector.labels) for claim in claims]
    if None in claimed:
        index = claimed.index(None)
        raise PartError(index, f'the claim "{claims[index]}" names none of the model\'s classes')
    results = (board or inspector).inspect(parts)
    return [each.label == claim and sign * each.score >= least for each, claim in zip(results, claimed, strict=True)]


def least_score(inspector: Inspector, impostors: float = 0.01) -> float:
    """From the held-out results of training: at most ``impostors`` of the claims to be another class would stand."""
    truth, results = out_of_fold(inspector)
    many = inspector.good is None and inspector.decision.rule in ("argmax", "argmin") and len(inspector.labels) > 2
    require(many and results, "claims need a model that was trained here on three or more classes, none of them good")
    require(0 <= impostors <= 1, "the limit on impostors is a rate from 0 to 100%")
    scores = _sign(inspector) * np.array([result.score for result in results])
    named = np.array([not result.reason for result in results])
    right = np.array([str(result.label) == str(label) for result, label in zip(results, truth, strict=True)])
    require(right.any(), "the model named no held-out part rightly")
    wrong, allowed = np.sort(scores[named & ~right])[::-1], int(impostors * len(results) * (len(inspector.labels) - 1))
    above_wrong = np.nextafter(wrong[allowed], np.inf) if allowed < len(wrong) else -np.inf
    return float(max(above_wrong, np.quantile(scores[right], WEAKEST)))


def _sign(inspector: Inspector) -> int:
    return -1 if inspector.decision.prefers_least else 1
