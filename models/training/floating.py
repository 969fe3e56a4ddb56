"""Sequential backward floating selection."""

from collections.abc import Callable, Iterable

from .selection import Unit, places_of

SHORTLIST = 8


def floating_backward(loss: Callable[[list[int]], float], units: list[Unit]) -> list[list[Unit]]:
    """The best set found of each size, the smallest first.

    Each step drops the unit that is missed least, then takes dropped ones back for as long as that beats the best
    set of that size. One step hardly changes what most units are worth, so a step judges afresh only those that
    looked best, and all of them whenever the set has shrunk by a tenth.
    """
    chosen = frozenset(units)
    best = {len(chosen): (loss(places_of(chosen)), chosen)}
    current, surveyed = best[len(chosen)][0], float("inf")
    changes: dict[Unit, float] = {}

    def best_move(among: Iterable[Unit]) -> tuple[Unit, float]:
        ranked = sorted(among, key=lambda unit: (changes.get(unit, -float("inf")), unit))
        fresh = ranked[: SHORTLIST + sum(unit not in changes for unit in ranked)]
        losses = {unit: loss(places_of(chosen ^ {unit})) for unit in fresh}
        changes.update({unit: after - current for unit, after in losses.items()})
        return min(losses.items(), key=lambda item: item[1])

    while len(chosen) > 1:
        if len(chosen) <= 0.9 * surveyed:
            changes.clear()
            surveyed = len(chosen)
        unit, after = best_move(chosen)
        while True:
            chosen, changes[unit], current = chosen ^ {unit}, current - after, after
            if len(chosen) not in best or current < best[len(chosen)][0]:
                best[len(chosen)] = current, chosen
            if len(chosen) == len(units):
                break
            unit, after = best_move(set(units) - chosen)
            if after >= best[len(chosen) + 1][0]:
                break
    return [sorted(best[size][1]) for size in sorted(best)]
