"""The search at the heart of RULES-3, on sets of examples that are held as the bits of integers."""

import numpy as np
from numpy.typing import NDArray

MOST_STEPS = 50_000
"""The search is exponential. Past this many steps for one rule it keeps the best so far, or else a greedy rule."""


def best_conjunction(opponents: NDArray[np.bool_], friends: NDArray[np.bool_], least: int) -> list[int]:
    """The fewest attributes, but at least ``least``, that no opponent shares all of; of those, what most friends share.

    ``opponents`` and ``friends`` are (attributes, examples): whether the example shares that attribute's value.
    """
    count = len(opponents)
    # A rule must use an attribute in which its hardest opponent differs, so there are few branches to try.
    opponents = opponents[:, np.argsort(opponents.sum(axis=0), kind="stable")]
    against, towards, differing = _bit_sets(opponents), _bit_sets(friends), ~opponents.T
    choices: dict[int, list[int]] = {0: list(range(count))}
    best: list[int] = []
    most = steps = 0

    def extend(chosen: list[int], barred: int, left: int, covered: int, room: int) -> None:
        nonlocal best, most, steps
        steps += 1
        hardest = left.bit_length()
        if hardest not in choices:
            choices[hardest] = np.flatnonzero(differing[hardest - 1]).tolist()
        for attribute in choices[hardest]:
            if barred >> attribute & 1 or steps > MOST_STEPS:
                continue
            barred |= 1 << attribute  # later branches leave it out, so each set is tried once
            still = left & against[attribute]
            if still and room == 1:
                continue
            kept = covered & towards[attribute]
            if kept.bit_count() <= most:
                continue
            if room == 1:
                best, most = [*chosen, attribute], kept.bit_count()
            else:
                extend([*chosen, attribute], barred, still, kept, room - 1)

    everyone = 2 ** opponents.shape[1] - 1
    for size in range(min(least, count), count + 1):
        extend([], 0, everyone, 2 ** friends.shape[1] - 1, size)
        if best or steps > MOST_STEPS:
            break
    return sorted(best or _greedy(against, everyone, min(least, count)))


def _greedy(against: list[int], left: int, least: int) -> list[int]:
    chosen: list[int] = []
    while left or len(chosen) < least:
        _, attribute = min(((left & each).bit_count(), k) for k, each in enumerate(against) if k not in chosen)
        chosen.append(attribute)
        left &= against[attribute]
    return chosen


def _bit_sets(table: NDArray[np.bool_]) -> list[int]:
    return [int.from_bytes(row.tobytes(), "little") for row in np.packbits(table, axis=1, bitorder="little")]
