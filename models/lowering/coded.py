"""Lowering an estimator that was fitted on integer words, as training does."""

from typing import Any

import numpy as np

from ..classify.kernels import Templates
from ..errors import FlawgateError
from ..stage import Vector
from .boxes import BoxSum, Forest
from .form import Lowered
from .readers import read
from .templates import Nearest


def lower(estimator: Any, source: Vector, bits: int = 8) -> Lowered:
    """The machine for an estimator whose feature k is word k of ``source``. A tree's leaves get ``bits`` bits."""
    form = read(estimator)
    if isinstance(form, Forest):
        form = form.boxes(source.size)
    if isinstance(form, BoxSum):
        return form.on_words(source, form.lows, form.highs).rounded(bits)
    if isinstance(form, Nearest):
        return Lowered(Templates(source, form.vectors.astype(np.int64), form.classes), form.rule, 1.0, lambda: 0.0)
    raise FlawgateError(f"{type(estimator).__name__} needs codes of its own: use compile_estimator")
