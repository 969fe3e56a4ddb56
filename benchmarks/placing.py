"""Places and routes a design for a benchmark, and holds the estimate of its cost against the result."""

from dataclasses import astuple

from amaranth.lib import wiring
from figures import PLACED, Figure, report

from flawgate.boards import measure
from flawgate.boards.flow import Report
from flawgate.models.budget import Resources


def placed(name: str, design: wiring.Component, estimate: Resources, keep: str | None = None) -> Report:
    """``keep`` is a folder for the netlist and the logs, which name the critical path."""
    result = measure(design, keep=keep)
    print(f"{PLACED}: {result}\nestimated beforehand: {Report(estimate)}")
    pairs = zip(astuple(estimate), astuple(result.resources), strict=True)
    worst = max(abs(guess - used) / max(1, used) for guess, used in pairs)
    report(Figure(f"{name}, worst error of the resource estimate", 100 * worst, "%", PLACED, 20, less_is_better=True))
    return result
