import numpy as np
import pytest
from random_inspectors import random_machine, row_of, values_of
from scipy.spatial.distance import cdist


@pytest.mark.parametrize(("code_bits", "kernel_bits", "segment_bits"), [(8, 12, 4), (8, 14, 5), (20, 24, 10)])
def test_kernels_follow_the_exponential(code_bits, kernel_bits, segment_bits):
    rng, row = np.random.default_rng(0), row_of([(0, 2**code_bits - 1)] * 6)
    machine = random_machine(rng, "kernels", row, 30, 2, 12, kernel_bits, segment_bits).but(halving=2 * code_bits - 2)
    rows = values_of(rng, row, 200)
    exact = 2.0 ** (kernel_bits - cdist(rows, machine.vectors, "sqeuclidean") / 2**machine.halving)
    chord = np.log(2) ** 2 / 8 * 2.0 ** (kernel_bits - 2 * segment_bits)
    kernels = machine.kernel(machine.distances(rows))
    assert np.abs(kernels - exact).max() <= chord + 2.5
    assert np.array_equal(machine.evaluate(rows), kernels @ machine.weights + machine.bias)


@pytest.mark.parametrize("code_bits", [8, 16, 28])
def test_templates_give_exact_distances_at_any_width(code_bits):
    rng, row = np.random.default_rng(0), row_of([(0, 2**code_bits - 1)] * 6)
    machine, rows = random_machine(rng, "templates", row, 9, 3), values_of(rng, row, 20)
    distances = ((rows[:, None] - machine.vectors) ** 2).sum(axis=2)
    assert machine.evaluate(rows).T.tolist() == [
        distances[:, machine.classes == k].min(axis=1).tolist() for k in range(3)
    ]
