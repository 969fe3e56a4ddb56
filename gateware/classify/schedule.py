"""The clocks that each stage of a classifier gets."""

from functools import lru_cache
from typing import Any

from ...models.classify.boxes import Boxes
from ...models.classify.coding import Coding
from ...models.classify.kernels import Distances, Linear
from ...models.classify.room import entries_of, room_of
from ...models.errors import require
from ...models.inspector import Inspector
from ..plan import Plan
from .folding import Folding


class Schedule:
    """Takes microseconds to work out, and refuses a graph that cannot be built."""

    def __init__(self, inspector: Inspector, plan: Plan) -> None:
        source, decision = inspector.source, inspector.decision
        machines: Any = decision.machines
        for stage in machines:
            known = isinstance(stage, Boxes | Distances | Linear)
            require(known, f'a "{stage.kind}" stage cannot give the sums of a decision in gateware')
        for stage in (*machines, *decision.guards):
            read = stage.source.source if isinstance(stage.source, Coding) else stage.source
            require(read == source, f'a "{stage.kind}" stage in gateware reads the features or one coding of them')
        entries = room_of(decision).entries if plan.reloadable else map(entries_of, machines)
        self.foldings = [] if plan.baked else [Folding.of(*each, plan) for each in zip(machines, entries, strict=True)]
        busy = max((fold.clocks for fold in self.foldings), default=1)

        self.repeats = max((stage.repeats for stage in inspector.stages if isinstance(stage, Coding)), default=1)
        """How often each word passes, so that each of its codes gets a clock."""
        words = source.size * self.repeats
        outruns = busy < words and all(fold.at_once for fold in self.foldings) and not plan.reloadable
        self.parallel = (plan.baked or outruns) and not inspector.takes_frames
        """Whether guards and codings are baked, and take a whole row at once."""
        self.steps = 1 if self.parallel else words
        """Clocks in which a part comes in."""
        self.interval = max(self.steps, busy)
        """The least number of clocks from one part to the next."""


classifier_schedule = lru_cache(maxsize=512)(Schedule)
"""For a search, which asks about the same plans again and again."""
