"""Choosing features. A unit is a set of features that are linked, and come or go together."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice

import numpy as np
from scipy.linalg import qr

from .examples import Examples
from .proxy import MOST_ROWS, Proxy, standardised

Unit = tuple[int, ...]
Price = Callable[[Sequence[int]], float | None]
"""The share of the board that a model with these features takes, or None if it does not fit."""

STEPS = 40
FADED = 0.25
"""A feature whose scale falls below this share of the greatest may be mere noise."""
SHORTLIST = 12


def places_of(units: Iterable[Unit]) -> list[int]:
    return sorted(place for unit in units for place in unit)


def by_relevance(proxy: Proxy, units: list[Unit], most: int) -> tuple[list[Unit], list[Unit]]:
    """Learns a scale for each unit by gradient descent, dropping those with the least until ``most`` features stay.

    Gives those, and the ones among them that have not faded.
    """
    total = len(places_of(units))
    scales, momentum, power = np.full(len(units), total**-0.5), np.zeros(len(units)), 0.0
    for step in range(STEPS):
        sizes = np.array([len(unit) for unit in units])
        slopes = proxy.slopes([place for unit in units for place in unit], np.repeat(scales, sizes))
        slopes = np.add.reduceat(slopes, np.cumsum(sizes) - sizes) / sizes
        momentum, power = 0.7 * momentum + 0.3 * slopes, 0.9 * power + 0.1 * np.mean(slopes**2)
        stride = 0.1 / np.sqrt(sizes.sum() * power / (1 - 0.9 ** (step + 1)) + 1e-30)
        scales = np.maximum(scales - stride * momentum, 1e-3)
        room = round(total * (most / total) ** np.clip((step / STEPS - 0.15) / 0.7, 0, 1))
        ranked = np.argsort(-scales, kind="stable")
        kept = np.sort(ranked[: max(1, np.sum(np.cumsum(sizes[ranked]) <= room))])
        units, scales, momentum = [units[index] for index in kept], scales[kept], momentum[kept]
    return units, [unit for unit, scale in zip(units, scales, strict=True) if scale >= FADED * scales.max()]


def by_value(proxy: Proxy, units: list[Unit], most: int, price: Price) -> list[Unit]:
    """For a small board: adds the unit that gains most for its price, while one fits and helps."""
    chosen: list[Unit] = []
    left, loss, spent = set(units), proxy.loss([]), 0.0

    def affordable(ranked: list[Unit]) -> Iterable[tuple[Unit, float]]:
        for unit in ranked:
            places = places_of([*chosen, unit])
            if (not chosen or len(places) <= most) and (total := price(places)) is not None:
                yield unit, total
            else:
                left.remove(unit)

    while left:
        gains = {unit: loss - proxy.loss(places_of([*chosen, unit])) for unit in sorted(left)}
        ranked = sorted((unit for unit in gains if not chosen or gains[unit] > loss / 500), key=lambda u: -gains[u])
        offers = dict(islice(affordable(ranked), SHORTLIST))
        if not offers:
            break
        spent = spent or min(offers.values())
        # Towards the end of the room, what a unit takes matters as much as what it gains.
        best = max(offers, key=lambda unit: gains[unit] / (max(0, offers[unit] - spent) + (1.01 - spent) / 4))
        chosen.append(best)
        left.remove(best)
        loss, spent = loss - gains[best], offers[best]
    return chosen


def by_variety(examples: Examples, units: list[Unit], most: int, price: Price, seed: int) -> list[Unit]:
    """With good parts alone: the units that say most that the others do not."""
    values = standardised(examples.sample(MOST_ROWS, seed))[:, [unit[0] for unit in units]]
    ranked = [units[index] for index in qr(values, mode="r", pivoting=True)[-1]]
    chosen: list[Unit] = []
    for unit in ranked:
        places = places_of([*chosen, unit])
        if (not chosen or len(places) <= most) and price(places) is not None:
            chosen.append(unit)
    return chosen
