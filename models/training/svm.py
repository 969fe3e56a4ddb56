"""The RBF SVM, trained on the codes and shrunk to a number of vectors."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from sklearn.svm import SVC, OneClassSVM

from ..classify.coding import Coding
from ..classify.decision import Decision
from ..classify.kernels import Kernels
from ..stage import Integers
from .codes import steps_a_deviation
from .examples import Examples, in_turn
from .method import Learned, Method, Setting

Floats = NDArray[np.floating]
Flags = NDArray[np.bool_]
WEIGHT_BITS, KERNEL_BITS, SEGMENT_BITS = 16, 14, 5
MOST_VECTORS = 1024


class Svm(Method):
    """Good against flawed, and each class or flaw against the rest, all over one set of vectors.

    ``gamma`` is relative to 1 / features on standardised features. It moves in factors of 2, as the kernel's
    ``halving`` does.
    """

    entry = "vectors"
    most_rows = 5000
    start = {"gamma": 1, "C": 8}  # noqa: RUF012
    axes = {"gamma": tuple(2**power for power in range(-5, 6)), "C": (0.125, 0.5, 2, 8, 32, 128)}  # noqa: RUF012
    learns_good_alone = True

    def learn(self, coding: Coding, examples: Examples, setting: Setting, entries: int | None) -> Learned:
        codes = coding.evaluate(examples.words)
        width = steps_a_deviation(coding.bits) ** 2 * coding.size * math.log(2)
        halving = max(0, round(math.log2(width / setting["gamma"])))
        offered = self._offered(examples)
        gram = _gram(codes, codes[offered], halving)
        if examples.good_only:
            weights, bias = _around(gram)
        else:
            outputs = [self._separate(gram, offered, *question, setting["C"]) for question in _questions(examples)]
            weights, bias = np.stack([each for each, _ in outputs], axis=1), np.array([each for _, each in outputs])
        kept = np.flatnonzero(weights.any(axis=1))
        weights = weights[kept]
        if entries and len(kept) > entries:
            chosen, weights = shrink(gram[:, kept], weights, entries)
            kept = kept[chosen]
        unit = float(np.abs(weights).max()) / (2 ** (WEIGHT_BITS - 1) - 1) / 2**KERNEL_BITS
        integers = _rounded(weights / (unit * 2**KERNEL_BITS)), _rounded(bias / unit)
        machine = Kernels(coding, codes[offered[kept]], *integers, halving, KERNEL_BITS, SEGMENT_BITS)
        if examples.has_good or machine.size == 1:
            return Learned(Decision((machine,), "threshold", 0), unit)
        return Learned(Decision((machine,), "argmax"), unit)

    def _offered(self, examples: Examples) -> Integers:
        """The parts that may become vectors."""
        return np.arange(len(examples))

    def _separate(
        self, gram: Floats, offered: Integers, rows: Flags, wanted: Flags, cost: float
    ) -> tuple[Floats, float]:
        svm: Any = SVC(C=cost, kernel="precomputed", cache_size=100)
        svm.fit(gram if rows.all() else gram[np.ix_(rows, rows)], wanted[rows])
        weights = np.zeros(len(offered))
        weights[np.flatnonzero(rows)[svm.support_]] = np.ravel(svm.dual_coef_)
        return weights, float(svm.intercept_[0])


class LeastSquaresSvm(Svm):
    """The same machine, fitted to ±1 by least squares over a sample of the parts as vectors.

    The hinge heeds only the parts near the middle. This ranks the others too, which a low FAR limit depends on.
    """

    start = {"gamma": 0.5, "C": 4}  # noqa: RUF012
    axes = {"gamma": (0.125, 0.25, 0.5, 1, 2), "C": (4,)}  # noqa: RUF012

    def _offered(self, examples: Examples) -> Integers:
        if examples.good_only:
            return super()._offered(examples)
        return np.sort(in_turn(examples.classes, self.seed)[:MOST_VECTORS])

    def _separate(
        self, gram: Floats, offered: Integers, rows: Flags, wanted: Flags, cost: float
    ) -> tuple[Floats, float]:
        kernels, targets = gram if rows.all() else gram[rows], np.where(wanted[rows], 1.0, -1.0)
        # The small ridge keeps near twins from huge weights of opposite sign, which magnify the kernel's rounding.
        products = kernels.T @ kernels + gram[offered] / cost
        products[np.diag_indices_from(products)] += 1e-3
        factor = cho_factor(products.T, overwrite_a=True, check_finite=False)
        return cho_solve(factor, (targets - targets.mean()) @ kernels, check_finite=False), float(targets.mean())


def any_of(svms: Sequence[Learned]) -> Learned:
    """One decision from an SVM for each flaw."""
    unit = max(svm.unit for svm in svms)
    machines = []
    for decision, own in svms:
        (machine,) = decision.machines
        assert isinstance(machine, Kernels)
        weights, bias = (_rounded(each * (own / unit)) for each in (machine.weights, machine.bias))
        machines.append(machine.but(weights=weights, bias=bias))
    return Learned(Decision(tuple(machines), "any", 0), unit)


def shrink(kernels: Floats, weights: Floats, count: int) -> tuple[Integers, Floats]:
    """At most ``count`` of the vectors, and new weights with which they best give the old sums.

    ``kernels`` is (parts, vectors). Each step takes the vector that removes most of the squared error left.
    """
    products = kernels.T @ kernels
    wanted = products @ weights
    # Without the ridge, near twins get huge weights of opposite sign, which magnify the kernel's rounding.
    products[np.diag_indices_from(products)] += 1e-6 * np.trace(products) / len(products)
    unexplained, novelty = wanted.copy(), products.diagonal().copy()
    basis, chosen = np.zeros((count, len(products))), []
    for step in range(count):
        best = int(np.argmax(np.square(unexplained).sum(axis=1) / novelty))
        length = math.sqrt(novelty[best])
        basis[step] = (products[best] - basis[:step, best] @ basis[:step]) / length
        unexplained -= np.outer(basis[step], unexplained[best] / length)
        novelty -= basis[step] ** 2
        novelty[best] = np.inf
        chosen.append(best)
    chosen = np.unique(chosen)
    return chosen, np.linalg.solve(products[np.ix_(chosen, chosen)], wanted[chosen])


def _questions(examples: Examples) -> list[tuple[Flags, Flags]]:
    """For each output: the parts that it learns from, and those among all that it should score high."""
    everything, present = np.ones(len(examples), bool), examples.present
    if len(present) == 2:
        return [(everything, examples.classes == present[1])]
    if examples.has_good:
        return [(everything, examples.flawed), *((examples.flawed, examples.classes == flaw) for flaw in present[1:])]
    return [(everything, examples.classes == each) for each in present]


def _around(gram: Floats) -> tuple[Floats, Floats]:
    """A one-class SVM whose score is 0 on its boundary, and 1 far from every good part."""
    svm: Any = OneClassSVM(kernel="precomputed", nu=0.1, cache_size=100).fit(gram)
    weights = np.zeros((len(gram), 1))
    weights[svm.support_, 0] = np.ravel(svm.dual_coef_) / svm.intercept_[0]
    return weights, np.ones(1)


def _gram(codes: Integers, vectors: Integers, halving: int) -> Floats:
    gram = codes.astype(float) @ (2.0 * vectors.T)
    gram -= np.square(vectors).sum(axis=1)
    gram -= np.square(codes).sum(axis=1)[:, None]
    gram *= math.log(2) / 2**halving
    return np.exp(np.maximum(gram, -30, out=gram), out=gram)


def _rounded(values: Floats) -> Integers:
    return np.rint(values).astype(np.int64)
