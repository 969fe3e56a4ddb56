"""A stand-in for the SVM that is quick enough to judge thousands of sets of features.

It is the least-squares SVM: ridge regression of the classes on Gaussian kernels around a few of the parts.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from .examples import Examples

Floats = NDArray[np.float32]
MOST_ROWS = 4000
RIDGE = 0.1


class Proxy:
    def __init__(self, examples: Examples, seed: int) -> None:
        examples = examples.sample(MOST_ROWS, seed)
        held = [rows for _, rows in examples.inner_folds(seed)]
        examples = examples.rows(np.concatenate(held))
        ends = np.cumsum([0, *map(len, held)])
        self._folds = [slice(start, stop) for start, stop in pairwise(ends)]
        self._values = standardised(examples)
        self._targets = (examples.classes[:, None] == examples.present).astype(np.float32)
        self._random = np.random.default_rng(seed)
        self._centres = self._draw(64)

    def loss(self, places: Sequence[int]) -> float:
        """The cross-validated squared error with these features."""
        kernels = _kernels(self._values[:, places] / np.float32(max(1, len(places)) ** 0.5), self._centres)
        kernels -= kernels.mean(axis=0)
        shares = self._targets.mean(axis=0)
        targets = self._targets - shares
        grams = np.array([kernels[fold].T @ kernels[fold] for fold in self._folds], float)
        moments = np.array([kernels[fold].T @ targets[fold] for fold in self._folds], float)
        weights = np.linalg.solve(grams.sum(0) - grams + RIDGE * np.eye(len(self._centres)), moments.sum(0) - moments)
        held = [kernels[fold] @ each.astype(np.float32) for fold, each in zip(self._folds, weights, strict=True)]
        return float(np.square(np.clip(np.concatenate(held) + shares, 0, 1) - self._targets).sum(axis=1).mean())

    def slopes(self, places: Sequence[int], scales: NDArray[np.float64]) -> NDArray[np.float64]:
        """How the error changes with each feature's scale. New centres each time keep it from fitting any."""
        values, centres = self._values[:, places] * scales.astype(np.float32), self._draw(128)
        kernels = _kernels(values, centres)
        centred, targets = kernels - kernels.mean(axis=0), self._targets - self._targets.mean(axis=0)
        weights = np.linalg.solve(centred.T @ centred + RIDGE * np.eye(len(centres)), centred.T @ targets)
        weights = weights.astype(np.float32)
        pulls, points = ((centred @ weights - targets) @ weights.T) * kernels, values[centres]
        across = ((pulls @ points) * values).sum(axis=0)
        return (2 * across - pulls.sum(axis=1) @ values**2 - pulls.sum(axis=0) @ points**2) / scales

    def _draw(self, count: int) -> NDArray[np.int64]:
        return self._random.choice(len(self._values), min(count, max(2, len(self._values) // 4)), replace=False)


def standardised(examples: Examples) -> Floats:
    """The words in standard deviations, saturated as the codes will be."""
    spread = examples.words.std(axis=0)
    return np.clip((examples.words - examples.words.mean(axis=0)) / np.where(spread, spread, 1), -4, 4).astype("f4")


def _kernels(values: Floats, centres: NDArray[np.int64]) -> Floats:
    halves = np.einsum("ij,ij->i", values, values) / 2
    exponents = values @ values[centres].T
    exponents -= halves[:, None]
    exponents -= halves[centres]
    return np.exp(np.maximum(exponents, -30, out=exponents), out=exponents)  # denormal numbers are slow
