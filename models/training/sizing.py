"""How many entries a model can keep on a board."""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from ..classify.kernels import Templates
from ..classify.room import entries_of
from ..inspector import Inspector
from .method import TooLarge
from .options import Room


def sizes(inspector: Inspector) -> list[int]:
    """How many vectors or boxes each machine stores."""
    return [entries_of(machine) for machine in inspector.decision.machines]


def shrunk(
    whole: Inspector, build: Callable[[int], Inspector], fewest: int, most: int | None, room: Room
) -> tuple[Inspector, int | None]:
    """The largest model that fits, and the limit on its entries if it needed one. ``build`` trains under a limit."""
    size = max(sizes(whole))
    entries = min(size, most or size)
    fewest = max(2, min(fewest, entries * 3 // 4))
    if not room.holds(_first(whole, entries)):
        entries = bisect_left(range(1, entries), True, key=lambda count: not room.holds(_first(whole, count)))
    elif entries == size:
        return whole, None
    while entries >= fewest:
        model = build(entries)
        if max(sizes(model)) <= entries and room.holds(model):
            return model, entries
        entries = entries * 7 // 8
    lack = room.shortfall(whole) if not room.holds(whole) else f"cannot be cut down to {most} entries"
    raise TooLarge(f"the model {lack}. Keep fewer --features, or choose another --method or a larger --board")


def _first(inspector: Inspector, count: int) -> Inspector:
    """With only the first entries of each machine. It decides nothing useful, but costs what a shrunk one would."""
    machines = []
    for machine in inspector.decision.machines:
        listed = ("lows", "highs", "vectors", "weights")
        cut = {name: value[:count] for name, value in machine.parts().items() if name in listed}
        if isinstance(machine, Templates):
            cut = {"vectors": machine.vectors[: max(count, machine.size)]}
            cut["classes"] = np.arange(len(cut["vectors"])) % machine.size
        machines.append(machine.but(**cut))
    return inspector.but(decision=inspector.decision.but(machines=tuple(machines)))
