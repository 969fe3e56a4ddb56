"""flawgate's own learners."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..stage import Integers
from .boxes import BoxSum
from .form import Floats, Form, Rule


@dataclass(frozen=True, kw_only=True)
class Nearest(Form):
    """Sum k is the least squared distance to a vector of class k."""

    vectors: Floats
    classes: Integers


def box_vote(estimator: Any) -> BoxSum:
    classes = tuple(estimator.classes_)
    rule = Rule("argmax", classes, 0) if estimator.abstains else Rule.of(classes)
    combine = np.array([[-1.0], [1.0]]) if rule.name == "threshold" else np.eye(len(classes))
    return BoxSum(
        lows=estimator.lows_,
        highs=estimator.highs_,
        weights=estimator.votes_ @ combine,
        bias=estimator.bias_ @ combine,
        nearest=estimator.nearest_,
        rule=rule,
        sums=lambda rows: estimator.class_votes(rows) @ combine,
        noise=0,
    )


def nearest_template(estimator: Any) -> Nearest:
    return Nearest(
        vectors=estimator.templates_,
        classes=estimator.template_classes_,
        rule=Rule("argmin", tuple(estimator.classes_), estimator.max_distance),
        sums=estimator.class_distances,
    )
