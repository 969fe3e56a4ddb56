"""Choosing a coding, so that a standard deviation of any feature is the same number of code steps."""

from collections.abc import Collection, Sequence

import numpy as np

from ..classify.coding import Coding
from ..stage import Integers, Vector

GAIN_BITS = 8


def steps_a_deviation(bits: int) -> float:
    """Codes span eight standard deviations. Very short ones span fewer, or most parts would share one code."""
    return 2**bits / min(8, bits + 2)


def fit_coding(
    source: Vector, words: Integers, picks: Sequence[int], bits: int, unscaled: Collection[int] = ()
) -> Coding:
    """``unscaled`` words number a nominal column's values, and keep their numbers."""
    values = words[:, picks].astype(float)
    low, high, mean = values.min(axis=0), values.max(axis=0), values.mean(axis=0)
    scales = steps_a_deviation(bits) / np.where(high > low, values.std(axis=0), 1)
    scales = np.minimum(scales, 2**bits - 1)  # one step of a nearly constant word can do no more than fill the code
    shifts = np.maximum(0, GAIN_BITS - 1 - np.floor(np.log2(scales))).astype(np.int64)
    gains = np.floor(scales * 2.0**shifts).astype(np.int64)
    reach = (2**bits - 1) * 2.0**shifts / gains
    # Centred on the parts if all fit, else on their mean, but never spent on a side where no part lies.
    offsets = np.where(high - low <= reach, (low + high - reach) / 2, np.clip(mean - reach / 2, low, high - reach))
    kept = np.isin(picks, list(unscaled))
    constants = np.ceil(offsets).astype(np.int64) * ~kept, np.where(kept, 1, gains), shifts * ~kept
    return Coding(source, np.array(picks), *constants, bits)
