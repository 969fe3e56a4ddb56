"""Hyperrectangles and RULES-3, whose votes are whole numbers already."""

from typing import Any

import numpy as np

from .boxes import BoxSum
from .feature import Feature
from .form import Rule


def box_vote(estimator: Any) -> BoxSum:
    classes = tuple(estimator.classes_)
    rule = Rule("argmax", classes, 0) if estimator.abstains else Rule.of(classes)
    combine = np.array([[-1.0], [1.0]]) if rule.name == "threshold" else np.eye(len(classes))

    def encode(features: list[Feature]) -> list[Feature]:
        nominal = getattr(estimator, "categories_", {})
        return [each.looked_up(nominal[k], other=-1) if k in nominal else each for k, each in enumerate(features)]

    return BoxSum(
        lows=estimator.lows_,
        highs=estimator.highs_,
        weights=estimator.votes_ @ combine,
        bias=estimator.bias_ @ combine,
        nearest=estimator.nearest_,
        rule=rule,
        sums=lambda rows: estimator.class_votes(rows) @ combine,
        noise=0,
        encode=encode,
    )
