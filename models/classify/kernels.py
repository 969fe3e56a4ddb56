"""The MAC array: Gaussian kernels, distances to templates, or a plain dot product."""

from decimal import Decimal
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import require
from ..stage import Integers, Vector, node, require_narrow
from .sums import blocks, check_weights, exact_type, exact_weights, sum_bounds, weighted_sums

_TABLES: dict[tuple[int, int], Integers] = {}
"""The kernel at every position, by kernel and segment bits. The many trial machines of training share one."""


class Distances(Vector):
    """A machine that starts from the squared distance of the input to each of its (entries, features) vectors."""

    source: Vector
    vectors: Integers

    def check(self) -> None:
        least, greatest = self.source.bounds
        require(self.vectors.shape[1:] == (self.source.size,), "a vector needs a value for each feature")
        require(len(self.vectors) and least.min() >= 0, "distances need a vector, and unsigned codes")
        require(np.all((least <= self.vectors) & (self.vectors <= greatest)), "a vector lies beyond the codes")
        require_narrow(2 * self.farthest, "a distance")

    @cached_property
    def farthest(self) -> int:
        """No distance is greater."""
        return sum(int(greatest) ** 2 for greatest in self.source.bounds[1])

    @cached_property
    def _expanded(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """−2s and s² of (x − s)², in a type that keeps them exact."""
        vectors = self.vectors.astype(exact_type(2 * self.farthest))
        return -2 * vectors.T, (vectors * vectors).sum(axis=1)

    def distances(self, rows: Integers) -> Integers:
        doubled, squares = self._expanded
        x = rows.astype(doubled.dtype)
        distances = x @ doubled
        distances += squares
        distances += (x * x).sum(axis=1, keepdims=True)
        return distances.astype(np.int64)


@node("kernels")
class Kernels(Distances):
    """``bias`` plus the sum of weight × kernel over the vectors. ``weights`` is (entries, outputs).

    The kernel is 2^(kernel_bits − distance / 2^halving), rounded down: it halves every 2^halving of distance, so any
    other γ is set by the scale of the codes. It is linear between 2^segment_bits points in each halving.
    """

    source: Vector
    vectors: Integers
    weights: Integers
    bias: Integers
    halving: int
    kernel_bits: int = 12
    segment_bits: int = 4

    def check(self) -> None:
        super().check()
        require(0 <= self.halving < 56 and 1 <= self.kernel_bits <= 30, "the kernel's width is out of range")
        require(0 <= self.segment_bits <= min(12, self.kernel_bits), "the kernel has too many segments")
        check_weights(self.weights, self.bias, len(self.vectors), 2**self.kernel_bits)

    @cached_property
    def bounds(self) -> tuple[Integers, Integers]:
        return sum_bounds(self.weights, self.bias, 0, 2**self.kernel_bits)

    @property
    def reach(self) -> int:
        """The kernel is 0 from this distance on."""
        return (self.kernel_bits + 1) << self.halving

    @property
    def points(self) -> Integers:
        """The kernel at the ends of the segments of its first halving."""
        return _halving_points(self.kernel_bits, self.segment_bits)

    @property
    def step_bits(self) -> int:
        """Bits of the position within a segment: a finer one could not move the kernel."""
        return self.kernel_bits - self.segment_bits

    def kernel(self, distances: Integers) -> Integers:
        distances = np.minimum(distances, self.reach)
        spare = self.halving - self.kernel_bits
        position = distances >> spare if spare >= 0 else distances << -spare
        if self.kernel_bits > 14:
            return self.interpolate(position)
        if (shape := (self.kernel_bits, self.segment_bits)) not in _TABLES:
            _TABLES[shape] = self.interpolate(np.arange(((self.kernel_bits + 1) << self.kernel_bits) + 1))
        return _TABLES[shape][position]

    def interpolate(self, position: Integers) -> Integers:
        """``position`` counts halvings, with ``kernel_bits`` fractional bits."""
        segment = (position >> self.step_bits) & (2**self.segment_bits - 1)
        step = position & (2**self.step_bits - 1)
        drops = -np.diff(self.points)
        return (self.points[segment] - ((drops[segment] * step) >> self.step_bits)) >> (position >> self.kernel_bits)

    def evaluate(self, *inputs: Integers) -> Integers:
        rows = inputs[0]
        sums = np.empty((len(rows), len(self.bias)), np.int64)
        for block in blocks(len(rows), 4 * len(self.vectors)):
            kernels = self.kernel(self.distances(rows[block]))
            sums[block] = weighted_sums(kernels, self._exact_weights) + self.bias
        return sums

    @cached_property
    def _exact_weights(self) -> NDArray[Any]:
        return exact_weights(self.weights, 2**self.kernel_bits)


@cache
def _halving_points(kernel_bits: int, segment_bits: int) -> Integers:
    # Decimal gives the same digits on every machine, which libm does not promise.
    segments = 2**segment_bits
    return np.array([round(2 ** (kernel_bits - Decimal(k) / segments)) for k in range(segments + 1)], np.int64)


@node("templates")
class Templates(Distances):
    """Output k is the least distance to a vector whose ``classes`` entry is k."""

    source: Vector
    vectors: Integers
    classes: Integers

    def check(self) -> None:
        super().check()
        present = np.unique(self.classes)
        require(self.classes.shape == (len(self.vectors),), "each template needs a class")
        require(np.array_equal(present, np.arange(len(present))), "each class needs a template")

    @cached_property
    def bounds(self) -> tuple[Integers, Integers]:
        outputs = int(self.classes.max()) + 1
        return np.zeros(outputs, np.int64), np.full(outputs, self.farthest, np.int64)

    def evaluate(self, *inputs: Integers) -> Integers:
        rows = inputs[0]
        order = np.argsort(self.classes)
        starts = np.searchsorted(self.classes[order], np.arange(self.size))
        least = np.empty((len(rows), self.size), np.int64)
        for block in blocks(len(rows), len(self.vectors)):
            least[block] = np.minimum.reduceat(self.distances(rows[block])[:, order], starts, axis=1)
        return least


@node("linear")
class Linear(Vector):
    """``bias`` plus the input times the (features, outputs) ``weights``."""

    source: Vector
    weights: Integers
    bias: Integers

    def check(self) -> None:
        check_weights(self.weights, self.bias, self.source.size, np.abs(self.source.bounds).max(axis=0))

    @cached_property
    def bounds(self) -> tuple[Integers, Integers]:
        return sum_bounds(self.weights, self.bias, *self.source.bounds)

    def evaluate(self, *inputs: Integers) -> Integers:
        return weighted_sums(inputs[0], self._exact_weights) + self.bias

    @cached_property
    def _exact_weights(self) -> NDArray[Any]:
        return exact_weights(self.weights, int(np.abs(self.source.bounds).max()))
