"""A benchmark's result, in the form that ``python benchmarks`` gathers and sorts."""

import json
import os
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass

HOST, SIMULATED, PLACED = "measured on the host", "simulated", "place-and-route estimate"
GATHERED = "FLAWGATE_FIGURES"
"""The environment variable that names a file, to which each figure is added as a line of JSON."""


@dataclass(frozen=True)
class Figure:
    """``peer_value`` comes from the same run. With no ``target``, the goal is to be twice as good as the peer."""

    name: str
    value: float
    unit: str
    method: str
    target: float | None = None
    peer: str = ""
    peer_value: float | None = None
    less_is_better: bool = False

    def times(self, other: float) -> float:
        """How many times better than ``other`` it is."""
        better, worse = (other, self.value) if self.less_is_better else (self.value, other)
        return better / worse if worse else float("inf")

    @property
    def reached(self) -> float | None:
        """The share of its goal: below 1 there is a gap."""
        if self.target is not None:
            return self.times(self.target)
        return None if self.peer_value is None else self.times(self.peer_value) / 2

    def __str__(self) -> str:
        text = f"{self.name}: {short(self.value)} {self.unit}".rstrip() + f" ({self.method})"
        if self.peer_value is not None:
            text += f"; {self.peer} {short(self.peer_value)}, ratio {self.times(self.peer_value):.2f}"
        return text if self.target is None else f"{text}; target {short(self.target)}"


def short(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 1000 else f"{number:.3g}"


def report(figure: Figure) -> None:
    print(figure, flush=True)
    if path := os.environ.get(GATHERED):
        with open(path, "a", encoding="utf-8") as file:
            print(json.dumps(asdict(figure), default=float), file=file)


def best_time(work: Callable[[], object], runs: int = 5) -> float:
    """The least CPU seconds of several runs."""
    spent = []
    for _ in range(runs):
        start = time.process_time()
        work()
        spent.append(time.process_time() - start)
    return min(spent)
