"""Weighted sums, which both machines end in."""

import numpy as np
from numpy.typing import NDArray

from ..errors import require
from ..stage import Integers, require_narrow

BLOCK = 2**18
"""Elements in a machine's working array: parts are taken in blocks that stay in the cache."""


def check_weights(weights: Integers, bias: Integers, terms: int, largest: int | Integers) -> None:
    require(terms > 0 and bias.ndim == 1 and len(bias), "a machine needs an entry and an output")
    require(weights.shape == (terms, len(bias)), "a machine needs a weight for each entry and output")
    require_narrow((np.abs(weights.T.astype(float)) * largest).sum(axis=1) + np.abs(bias.astype(float)), "a sum")


def sum_bounds(
    weights: Integers, bias: Integers, low: int | Integers, high: int | Integers
) -> tuple[Integers, Integers]:
    """The range of each output when every term lies anywhere in ``low``..``high``."""
    ends = np.stack([weights.T * low, weights.T * high])
    return bias + ends.min(axis=0).sum(axis=1), bias + ends.max(axis=0).sum(axis=1)


def exact_type(magnitude: float) -> type[np.number]:
    """The fastest type whose matrix product is exact while no partial sum passes ``magnitude``."""
    return np.float32 if magnitude <= 2**24 else np.float64 if magnitude <= 2**53 else np.int64


def exact_weights(weights: Integers, largest: int) -> NDArray[np.number]:
    """In the fastest type whose sums are exact for terms up to ``largest``."""
    return weights.astype(exact_type(np.abs(weights).sum(axis=0, dtype=float).max() * largest))


def weighted_sums(terms: NDArray[np.generic], weights: NDArray[np.number]) -> Integers:
    """``weights`` come from ``exact_weights``."""
    return (terms.astype(weights.dtype, copy=False) @ weights).astype(np.int64)


def blocks(parts: int, entries: int) -> list[slice]:
    step = max(16, BLOCK // entries)
    return [slice(start, start + step) for start in range(0, parts, step)]
