"""An RBF SVM of 512 vectors and 32 features: the gateware beside scikit-learn and a matrix product on one thread.

The rows are synthetic. The circuit's size and speed do not depend on their values.
"""

import argparse
from collections.abc import Callable
from itertools import count

import numpy as np
from figures import HOST, PLACED, Figure, report
from placing import placed
from row_rates import host_rate, simulated_clocks
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from flawgate.boards import choose_plan, estimate, find_board
from flawgate.gateware.core import Core
from flawgate.gateware.plan import Plan
from flawgate.models import Inspector
from flawgate.models.classify.decision import Decision
from flawgate.models.classify.kernels import Kernels
from flawgate.models.classify.row import FixedColumn, Row, unnamed

NAME = "SVM of 512 vectors and 32 features"
VECTORS, FEATURES, HALVING, KERNEL_BITS, WEIGHT_BITS = 512, 32, 15, 14, 16


def rows_of(count: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).normal(128, 40, (count, FEATURES)).clip(0, 255).round()


def fitted() -> SVC:
    """On as many 8-bit rows as give 512 support vectors."""
    for size in count(VECTORS):
        rows = rows_of(size, 0)
        flawed = np.abs(rows[:, :4] - 128).sum(axis=1) + rows[:, 4] > 255
        svm = SVC(C=10, gamma=np.log(2) / 2**HALVING).fit(rows, flawed)
        if len(svm.support_) == VECTORS:
            return svm
    raise AssertionError


def lowered(svm: SVC) -> Inspector:
    """With the widths that `flawgate train` uses."""
    row = Row(unnamed(FEATURES), tuple(FixedColumn(name, 0, 255) for name in unnamed(FEATURES)))
    scale = (2 ** (WEIGHT_BITS - 1) - 1) / np.abs(svm.dual_coef_).max()
    constants = svm.support_vectors_, svm.dual_coef_.T * scale, svm.intercept_ * scale * 2**KERNEL_BITS
    machine = Kernels(row, *(np.rint(each).astype(int) for each in constants), HALVING, KERNEL_BITS, 5)
    return Inspector(Decision((machine,), "threshold", 0), (False, True), score_unit=2.0**-KERNEL_BITS / scale)


def matrix_product(svm: SVC) -> Callable[[np.ndarray], np.ndarray]:
    vectors, weights = svm.support_vectors_.astype(np.float32), svm.dual_coef_[0].astype(np.float32)
    gamma, bias = np.float32(svm.gamma), np.float32(svm.intercept_[0])
    doubled, own = np.ascontiguousarray(2 * gamma * vectors.T), gamma * (vectors**2).sum(axis=1)

    def predict(rows: np.ndarray) -> np.ndarray:
        scores = []
        for block in np.split(rows, range(512, len(rows), 512)):
            exponents = block @ doubled
            exponents -= own
            exponents -= gamma * (block**2).sum(axis=1, keepdims=True)
            scores.append(np.exp(exponents, out=exponents) @ weights)
        return np.concatenate(scores) + bias > 0

    return predict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lanes", type=int, help="instead of the layout that `flawgate export` chooses")
    parser.add_argument("--tabled", type=int, default=0, help="lanes that look their squares up in block RAM")
    parser.add_argument("--keep", help="a folder for the netlist and the logs")
    options = parser.parse_args()
    svm, rows, board = fitted(), rows_of(20_480, 1), find_board()
    inspector = lowered(svm)
    plan = (
        Plan(lanes=options.lanes, tabled=options.tabled) if options.lanes else choose_plan(inspector, board, "export")
    )
    changed = np.count_nonzero(inspector.predict(rows) != svm.predict(rows))
    print(f"{plan}\nthe integer model changes {changed} of {len(rows)} decisions")

    clocks = simulated_clocks(inspector, plan, rows[:12])
    mhz = placed(NAME, Core(inspector, plan), estimate(inspector, plan, board), options.keep).fmax_mhz
    with threadpool_limits(1):
        product, library = host_rate(matrix_product(svm), rows.astype(np.float32)), host_rate(svm.predict, rows)
    print(f"{HOST}: scikit-learn {library / 1e6:.3f} M decisions/s")
    peer = product / 1e6
    report(Figure(NAME, mhz / clocks, "M decisions/s", PLACED, max(4, 2 * peer), "float32 matrix product", peer))


if __name__ == "__main__":
    main()
