"""Parts with which to try an exported core, a netlist or a board when the user gives none."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..models.classify.row import CategoryColumn, Column, RankColumn
from ..models.corner_cases import corner_features, corner_frames
from ..models.inspector import Inspector
from ..models.stage import Integers
from ..models.vision.measures import Measures
from ..models.vision.pixels import LONGEST_SIDE


def trial_parts(inspector: Inspector, largest: tuple[int, int] | None, rows: int = 200) -> Any:
    """A few small frames within ``largest``, or a table of rows on and beside the model's own bounds."""
    source, chance = inspector.source, np.random.default_rng(0)
    if isinstance(source, Measures):
        return corner_frames(source.camera, largest or (LONGEST_SIDE, LONGEST_SIDE), chance)
    words = corner_features(inspector, rows, chance)
    return pd.DataFrame({column.name: _values(column, words[:, k], chance) for k, column in enumerate(source.columns)})


def _values(column: Column, words: Integers, chance: np.random.Generator) -> NDArray[Any]:
    """Values that the column codes as about these words."""
    inside = np.clip(words, *column.span)
    if isinstance(column, CategoryColumn):
        values = np.array(column.categories, object)[chance.integers(len(column.categories), size=len(words))]
    elif isinstance(column, RankColumn):
        last = column.thresholds[-1:] if len(column.cuts) else np.zeros(1)
        values = np.clip(np.concatenate([column.thresholds, last + np.abs(last) + 1]), -1e38, 1e38)[inside]
    else:
        values = np.array([column.value_of(word) for word in inside.tolist()])  # pyright: ignore
    return values if column.missing is None else np.where(words == column.missing, np.nan, values)
