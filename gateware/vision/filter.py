"""Weighted sums over a window. Cost: an adder for each signed digit of each factor's weights, less those shared."""

from functools import cache

from ...models.vision.filter import Filter
from ..pipeline import Pipeline, Timed
from .window import Joins


class Sums:
    """The adders that the filters of one tier share."""

    def __init__(self, pipe: Pipeline) -> None:
        self.joins = Joins(lambda a, b: pipe.weighted_sum([(1, a), (1, b)]))
        self.weighted = cache(pipe.weighted_sum)


class FilterCircuit:
    def __init__(self, stage: Filter, sums: Sums) -> None:
        self._factors, self._sums = stage.factors, sums

    def columns(self, taps: list[Timed]) -> list[Timed]:
        return [
            self._sums.joins.centred(taps) if set(column) == {1} else self._sums.weighted(_terms(column, taps))
            for column in self._factors
        ]

    def row(self, strips: list[list[Timed]], start: int, width: int) -> Timed:
        terms: list[tuple[int, Timed]] = []
        for row, strip in zip(self._factors.values(), strips, strict=True):
            terms += (
                [(row[0], self._sums.joins.run(strip, start, width))]
                if len(set(row)) == 1
                else _terms(row, strip[start:])
            )
        return self._sums.weighted(tuple(terms))


def _terms(weights: tuple[int, ...] | list[int], values: list[Timed]) -> tuple[tuple[int, Timed], ...]:
    return tuple((weight, value) for weight, value in zip(weights, values, strict=False) if weight)
