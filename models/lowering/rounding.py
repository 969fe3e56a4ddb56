"""Rounding leaf weights so that their errors cancel where it matters: on rows near a tie."""

import numpy as np
from numpy.typing import NDArray

from .feature import Floats


class Rounding:
    """Leaves of different trees often hold the same rows, so one that is rounded up can make good one rounded down."""

    def __init__(self, holds: NDArray[np.bool_]) -> None:
        """``holds`` is (rows, leaves)."""
        self.share = holds.mean(axis=0)
        centred = holds - self.share
        # The small diagonal keeps leaves that none of these rows reach at their nearest whole number.
        self.covariance = centred.T @ centred / len(holds) + 0.01 * np.eye(holds.shape[1])

    def __call__(self, weights: Floats, bias: Floats) -> tuple[Floats, Floats]:
        """Whole (leaves, outputs) weights and biases whose sums on those rows are near the given ones'."""
        whole, cost = np.rint(weights), np.diag(self.covariance)
        for own, exact in zip(whole.T, weights.T, strict=True):
            slope = self.covariance @ (own - exact)
            while True:
                steps = -np.sign(slope)
                gains = np.where(np.abs(own + steps - exact) < 1, 2 * np.abs(slope) - cost, 0)
                leaf = gains.argmax()
                if gains[leaf] < 1e-6:
                    break
                own[leaf] += steps[leaf]
                slope += steps[leaf] * self.covariance[leaf]
        return whole, np.rint(bias - self.share @ (whole - weights))
