"""The MAC array: Gaussian kernels, distances to templates, or a plain dot product."""

import numpy as np
from amaranth.hdl import Mux

from ...models.classify.kernels import Distances, Kernels, Linear, Templates
from ...models.stage import Integers
from ..pipeline import Timed
from .arithmetic import add, dot, least, saturated, shifted_down, subtract
from .chunks import Chunks
from .circuit import Circuit, bits, constant
from .folding import Folding
from .squares import soft_squares, tabled_squares
from .sums import Sums, entry_table, for_each_beat, over_chunks, over_rounds, weighted_sums
from .tables import row_at

_LISTED = 6
"""With no more bits of fraction than this, a table of every kernel value is cheaper than a multiplier."""


def baked_kernels(c: Circuit, machine: Kernels, x: list[Timed]) -> list[Timed]:
    """A multiplier for each feature and each vector's interpolation. Constants multiply by shifts and adders."""
    kernels = [_kernel(c, machine, distance) for distance in _baked_distances(c, machine, x)]
    return _baked_products(c, machine, kernels)


def baked_templates(c: Circuit, machine: Templates, x: list[Timed]) -> list[Timed]:
    distances = _baked_distances(c, machine, x)
    return [least(c, [distances[k] for k in np.flatnonzero(machine.classes == each)]) for each in range(machine.size)]


def baked_linear(c: Circuit, machine: Linear, x: list[Timed]) -> list[Timed]:
    return _baked_products(c, machine, x)


def folded_kernels(c: Circuit, machine: Kernels, fold: Folding, chunks: Chunks) -> Sums:
    """Each lane has a multiplier for each feature or pair of its span, one to interpolate, and one for each output."""
    halving = row_at(c, constant(0), np.array([[machine.halving]]), (0, 55))[0] if c.room else None
    kernels = [_kernel(c, machine, distance, halving) for distance in _folded_distances(c, machine, fold, chunks)]
    return weighted_sums(c, fold, machine, kernels, machine.weights)


def folded_templates(c: Circuit, machine: Templates, fold: Folding, chunks: Chunks) -> Sums:
    """Like a weighted sum, with the least in place of the sum, and membership of the class in place of a weight."""
    distances, time = for_each_beat(c, fold, _folded_distances(c, machine, fold, chunks))
    members = (machine.classes[:, None] == np.arange(machine.size)).astype(np.int64)
    lanes = entry_table(c, fold, time, fold.by_beat(members), (0, 1))
    beyond = 2 ** machine.farthest.bit_length() - 1

    def counted(distance: Timed, member: Timed) -> Timed:
        return c.step(lambda d, is_member: Mux(is_member, d, beyond), [distance, member], 0, beyond, 1)

    totals = [
        least(c, [counted(distance, lane[output]) for distance, lane in zip(distances, lanes, strict=True)])
        for output in range(fold.outputs)
    ]
    c.spend(luts=fold.outputs * beyond.bit_length())
    farthest = np.full(machine.size, machine.farthest)
    return over_rounds(c, fold, totals, lambda old, new: Mux(new < old, new, old), farthest, (0, machine.farthest))


def folded_linear(c: Circuit, machine: Linear, fold: Folding, chunks: Chunks) -> Sums:
    """The entries are the features, so each lane takes one of a chunk."""
    weights = chunks.laid_out(machine.weights.T).reshape(machine.size, -1).T
    return weighted_sums(c, fold, machine, chunks.read(fold.rounds, fold.period), weights)


def _baked_products(c: Circuit, machine: Kernels | Linear, terms: list[Timed]) -> list[Timed]:
    outputs = zip(machine.weights.T.tolist(), machine.bias.tolist(), strict=True)
    return [c.weighted_sum(list(zip(weights, terms, strict=True)), bias) for weights, bias in outputs]


def _baked_distances(c: Circuit, machine: Distances, x: list[Timed]) -> list[Timed]:
    squares = dot(c, [(value, value) for value in x])
    distances = []
    for vector in machine.vectors.tolist():
        terms = [(1, squares), *((-2 * s, value) for s, value in zip(vector, x, strict=True))]
        distances.append(c.weighted_sum(terms, sum(s * s for s in vector)).within(0, machine.farthest))
    return distances


def _folded_distances(c: Circuit, machine: Distances, fold: Folding, chunks: Chunks) -> list[Timed]:
    x, vectors = chunks.read(fold.period), chunks.laid_out(machine.vectors)
    multiplying, parts = fold.multiplying, []
    for lane, s in enumerate(entry_table(c, fold, x[0].time, vectors, chunks.spans)):
        if lane >= multiplying:
            parts.append((soft_squares if lane < multiplying + fold.soft else tabled_squares)(c, x, s))
        elif fold.paired:
            parts.append(dot(c, [(add(c, x[a], s[a + 1]), add(c, x[a + 1], s[a])) for a in range(0, fold.span, 2)]))
        else:
            differences = [subtract(c, *pair) for pair in zip(x, s, strict=True)]
            parts.append(dot(c, [(difference, difference) for difference in differences]))
    sums = over_chunks(c, fold, parts)
    if fold.paired:
        sums[:multiplying] = _unpaired(c, machine, fold, chunks, sums[:multiplying])
    return [distance.within(0, machine.farthest) for distance in sums]


def _unpaired(c: Circuit, machine: Distances, fold: Folding, chunks: Chunks, products: list[Timed]) -> list[Timed]:
    """Over pairs of features (a, b), the distance is Σ (xa + xb)² + Σ (sa + sb)² − 2 Σ (xa + sb)(xb + sa).

    The first term is summed once for each part, the second is stored, and ``products`` are the third.
    """
    top, vectors = 2 * machine.farthest, chunks.laid_out(machine.vectors)
    own = chunks.paired_squares(top)
    time = max(own.time + 2, *(product.time for product in products)) - 1
    own = c.keep(c.hold(own, time - 1))
    constants = ((vectors[..., ::2] + vectors[..., 1::2]) ** 2).sum(axis=(1, 2))
    constants[np.arange(len(constants)) % fold.lanes >= len(products)] = 0
    return [
        c.step(lambda both, w: both - w.shift_left(1), [add(c, own, lane[0]), product], 0, machine.farthest)
        for lane, product in zip(entry_table(c, fold, time, constants[:, None, None], (0, top)), products, strict=False)
    ]


def _kernel(c: Circuit, machine: Kernels, distance: Timed, halving: Timed | None = None) -> Timed:
    """The kernel within the first halving, shifted down by the whole halvings. ``halving`` overrides the machine's."""
    whole_bits = (machine.kernel_bits + 1).bit_length()
    if halving:
        fraction = machine.kernel_bits
        scaled = Timed(distance.value.shift_left(fraction), distance.time, 0, distance.high << fraction)
        position = shifted_down(c, scaled, halving, fraction + whole_bits)
    else:
        fraction = min(machine.halving, machine.kernel_bits)
        position = saturated(c, distance.shifted_right(machine.halving - fraction), fraction + whole_bits)

    def field(start: int, stop: int) -> Timed:
        high = min(2 ** (stop - start) - 1, position.high >> start)
        return Timed(position.value[start : start + high.bit_length()], position.time, 0, high) if high else constant(0)

    def listed(address: Timed, *columns: Integers) -> list[Timed]:
        return row_at(c, address, np.stack(columns, axis=1)[: 2 ** address.high.bit_length()])

    step_bits = fraction - machine.segment_bits
    if fraction <= _LISTED or step_bits <= 0:
        first_halving = machine.interpolate(np.arange(2**fraction) << machine.kernel_bits - fraction)
        (value,) = listed(field(0, fraction), first_halving)
    else:
        point, drop = listed(field(step_bits, fraction), machine.points[:-1], -np.diff(machine.points))
        value = subtract(c, point, c.multiply(drop, field(0, step_bits)).shifted_right(step_bits))
        value = value.within(0, 2**machine.kernel_bits)
    whole = field(fraction, fraction + whole_bits)
    return shifted_down(c, value, whole, bits(value))
