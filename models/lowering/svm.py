"""libsvm's models: SVC, NuSVC and OneClassSVM."""

from copy import copy
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from math import log, sqrt
from typing import Any

import numpy as np

from ..classify.kernels import Kernels
from ..classify.sums import blocks
from ..errors import require
from ..stage import require_narrow
from .feature import Feature, Floats
from .form import Lowered, Rule, Sum, Widths
from .grid import Grid
from .linear import LinearSum, dense


@dataclass(frozen=True, kw_only=True)
class KernelSum(Sum):
    """Its terms are exp(−gamma × squared distance) to each of ``vectors``."""

    vectors: Floats
    gamma: float

    def widths(self, features: list[Feature], names: tuple[str, ...]) -> Widths:
        def build(code_bits: int, kernel_bits: int, weight_bits: int) -> Lowered:
            # The kernel halves over a length of 2^code_bits codes. The codes reach to where every kernel is 0.
            step = sqrt(log(2) / self.gamma) / 2**code_bits
            reach = step * (2**code_bits * sqrt(kernel_bits + 1) + 2)
            windows = np.stack([self.vectors.min(axis=0) - reach, self.vectors.max(axis=0) + reach], axis=1)
            grid = Grid.over(features, windows, step, names)
            codes, placed = grid.place(self.vectors)
            per_weight = (2 ** (weight_bits - 1) - 1) / np.abs(self.weights).max()
            weights, scale = np.rint(self.weights * per_weight), per_weight * 2**kernel_bits
            require_narrow(np.abs(self.bias) * scale, "the bias")
            segment_bits = min(12, (kernel_bits - 3) // 2)
            weights, bias = weights.astype(np.int64), np.rint(self.bias * scale).astype(np.int64)
            machine = Kernels(grid.codes, codes, weights, bias, 2 * code_bits, kernel_bits, segment_bits)
            return Lowered(machine, self.rule, scale, partial(self._bound, machine, grid, placed, per_weight))

        return Widths(build, {"code_bits": range(8, 25), "kernel_bits": range(11, 28), "weight_bits": range(10, 27)})

    def _bound(self, machine: Kernels, grid: Grid, placed: Floats, per_weight: float) -> float:
        """A sum of Gaussians never passes its norm in the kernel's space, nor rises faster than √(2γ) times it."""
        weights, half = machine.weights / per_weight, 0.5 / per_weight / 2**machine.kernel_bits
        own, across, theirs = (
            (first[1] * gaussian_sums(first[0], *second, self.gamma)).sum(axis=0)
            for first, second in (
                ((self.vectors, self.weights), (self.vectors, self.weights)),
                ((self.vectors, self.weights), (placed, weights)),
                ((placed, weights), (placed, weights)),
            )
        )
        cancelled = 1e-15 * (weights**2).sum(axis=0) * (1 + self.gamma * placed.var(axis=0).sum())
        rounded_model = np.sqrt(np.abs(own - 2 * across + theirs) + cancelled)
        rounded_row = np.sqrt(2 * self.gamma * np.abs(own)) * grid.error
        # The table's chords lie above the curve; its points, position and shift are each rounded.
        chord = (log(2) / 2**machine.segment_bits) ** 2 / 8
        over, under = chord + 2.2 / 2**machine.kernel_bits, 1.25 / 2**machine.kernel_bits
        gains, losses = np.maximum(weights, 0).sum(axis=0), np.maximum(-weights, 0).sum(axis=0)
        rounded_kernel = np.maximum(over * gains + under * losses, over * losses + under * gains)
        return float((rounded_model + rounded_row + rounded_kernel).max()) + half + self.noise


def gaussian_sums(rows: Floats, vectors: Floats, weights: Floats, gamma: float) -> Floats:
    centre = vectors.mean(axis=0)
    rows, vectors = (rows - centre) * sqrt(gamma), (vectors - centre) * sqrt(gamma)
    lengths, sums = (vectors**2).sum(axis=1), []
    for block in blocks(len(rows), len(vectors)):
        powers = 2 * rows[block] @ vectors.T
        powers -= lengths
        powers -= (rows[block] ** 2).sum(axis=1, keepdims=True)
        sums.append(np.exp(np.clip(powers, -100, 0, out=powers), out=powers) @ weights)
    return np.concatenate(sums)


def support_vectors(estimator: Any) -> Sum:
    name, kernel = type(estimator).__name__, estimator.kernel
    require(kernel in ("rbf", "linear"), f'{name} with the kernel {kernel!r} cannot be compiled: use "rbf" or "linear"')
    vectors, duals = dense(estimator.support_vectors_), dense(estimator.dual_coef_)
    weights, bias = duals.T, np.asarray(estimator.intercept_, np.float64)
    rule = Rule.of(getattr(estimator, "classes_", (-1, 1)), inclusive=name != "OneClassSVM")
    if len(rule.labels) > 2:
        require(not estimator.break_ties, f"{name} with break_ties=True cannot be compiled: set it to False")
        rule, weights = Rule("vote", rule.labels), _pairwise(duals, estimator.n_support_)

    def probability(sums: Floats) -> list[float]:
        constant = copy(estimator)
        vars(constant).pop("feature_names_in_", None)
        constant._dual_coef_ = estimator._dual_coef_ * 0
        answers = []
        for value in sums:
            constant._intercept_ = np.array([-value])
            answers.append(constant.predict_proba(vectors[:1])[0, 1])
        return answers

    shared: dict[str, Any] = {"rule": rule, "bias": bias, "probability": probability}
    if kernel == "linear":
        plane = vectors.T @ weights
        noise = 1e-15 * float(np.abs(weights).sum() * (vectors**2).sum(axis=1).max())
        return LinearSum(weights=plane, sums=lambda rows: dense(rows) @ plane + bias, noise=noise, **shared)
    gamma = float(estimator._gamma)
    require(gamma > 0, f"{name} with gamma=0 cannot be compiled")
    return KernelSum(
        weights=weights,
        vectors=vectors,
        gamma=gamma,
        sums=lambda rows: gaussian_sums(dense(rows), vectors, weights, gamma) + bias,
        **shared,
    )


def _pairwise(duals: Floats, counts: Any) -> Floats:
    """(vectors, pairs). libsvm gives each vector one coefficient for each class but its own."""
    classes = np.repeat(np.arange(len(counts)), counts)
    pairs = combinations(range(len(counts)), 2)
    return np.stack([duals[j - 1] * (classes == i) + duals[i] * (classes == j) for i, j in pairs], axis=1)
