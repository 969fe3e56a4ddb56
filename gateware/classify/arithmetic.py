"""Sums, saturation and shifts, as several blocks need them."""

from collections.abc import Sequence
from typing import Any

from amaranth.hdl import Mux

from ..pipeline import Timed, tree
from .circuit import Circuit, bits, constant


def add(c: Circuit, a: Timed, b: Timed) -> Timed:
    if a.low == a.high and (b.low == b.high or not a.low):
        return constant(a.low + b.low) if b.low == b.high else b
    if b.low == b.high == 0:
        return a
    return c.step(lambda x, y: x + y, [a, b], a.low + b.low, a.high + b.high)


def subtract(c: Circuit, a: Timed, b: Timed) -> Timed:
    return c.step(lambda x, y: x - y, [a, b], a.low - b.high, a.high - b.low)


def total(c: Circuit, terms: Sequence[Timed]) -> Timed:
    """Narrow terms meet first, which keeps the adders short."""
    return tree(sorted(terms, key=bits), lambda a, b: add(c, a, b))


def dot(c: Circuit, pairs: Sequence[tuple[Timed, Timed]]) -> Timed:
    """The sum of the products of ``pairs``. A first factor of one bit needs no multiplier."""

    def product(a: Timed, b: Timed) -> Timed:
        if (a.low, a.high) == (0, 1):
            return c.step(lambda x, y: Mux(x, y, 0), [a, b], min(0, b.low), max(0, b.high), 0)
        return c.fenced(c.multiply(a, b)) if len(pairs) > 1 else c.multiply(a, b)

    return total(c, [product(a, b) for a, b in pairs])


def least(c: Circuit, values: Sequence[Timed]) -> Timed:
    def pair(a: Timed, b: Timed) -> Timed:
        return c.step(lambda x, y: Mux(x < y, x, y), [a, b], min(a.low, b.low), min(a.high, b.high), 2 * bits(a) + 2)

    return tree(values, pair)


def saturated(c: Circuit, value: Timed, width: int) -> Timed:
    """``value`` clipped to ``width`` unsigned bits."""
    top = 2**width - 1
    if value.low >= 0 and value.high <= top:
        return value

    def clip(x: Any) -> Any:
        return Mux(x < 0 if value.low < 0 else 0, 0, Mux(x[width:].any(), top, x[:width]))

    return c.step(clip, [value], 0, max(0, min(top, value.high)), min(width, bits(value)) + bits(value) / 8)


def shifted_down(c: Circuit, value: Timed, amount: Timed, width: int) -> Timed:
    """An unsigned ``value`` >> ``amount``, clipped to ``width`` bits. Each stage drops what no later one can reach."""
    over = constant(0)
    for place in reversed(range(amount.high.bit_length())):
        distance, reach = 1 << place, width + (1 << place) - 1
        chosen = Timed(amount.value[place], amount.time, 0, 1)
        chosen = c.steady(chosen) if amount.time == 0 else chosen
        if value.high >> reach:
            over = c.flag(
                lambda o, x, s, d=distance, r=reach: o | x[r + d :].any() | x[r : r + d].any() & ~s,
                [over, value, chosen],
                1 + (bits(value) - reach) / 3,
            )
        high = min(value.high, 2**reach - 1)
        value = c.step(lambda x, s, d=distance: Mux(s, x[d:], x), [value, chosen], 0, high, high.bit_length())
    if over.high:
        return c.step(lambda x, o: x | o.replicate(width), [value, over], 0, 2**width - 1, width)
    return saturated(c, value, width)
