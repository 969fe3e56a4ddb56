"""The least or greatest value in a window. Cost: a comparator and a selector for each join."""

from ..pipeline import Pipeline, Timed
from .window import Joins


class ExtremeCircuit:
    """Serves all the minima, or all the maxima, of one tier."""

    def __init__(self, pipe: Pipeline, greatest: bool) -> None:
        self._joins = Joins(lambda a, b: pipe.pick([a, b], greatest))

    def columns(self, taps: list[Timed]) -> list[Timed]:
        return [self._joins.centred(taps)]

    def row(self, strips: list[list[Timed]], start: int, width: int) -> Timed:
        return self._joins.run(strips[0], start, width)
