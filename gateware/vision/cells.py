# amaranth: UnusedElaboratable=no
"""The baked comparator array, for one lane of a map."""

from functools import lru_cache
from typing import Any

from amaranth.hdl import Const, Module

from ...models.vision.cells import CellScore
from ..classify.boxes import baked_boxes
from ..classify.circuit import Circuit, Tally
from ..classify.logic import Logic
from ..pipeline import Pipeline, Timed


class _Tables(Logic):
    @staticmethod
    def table(truth: int, key: Any) -> Any:
        """One shift. As comparisons, these thousands of tables would take the virtual board minutes to compile."""
        return Const(truth, 2 ** len(key)).bit_select(key, 1)


def cell_score(pipe: Pipeline, stage: CellScore, *values: Timed) -> Timed:
    """A cell a clock. Cost: a comparator for each distinct cut, and for each tree a table and an adder a bit."""
    return _scored(Circuit(pipe.m, 1, None, sketch=False), stage, values)


@lru_cache(maxsize=16)
def sketch_cell_score(stage: CellScore) -> tuple[Tally, int]:
    """The pieces of one lane, and its depth in clocks."""
    circuit = Circuit(Module(), 1, None, sketch=True)
    score = _scored(circuit, stage, tuple(circuit.holder(0, *source.span) for source in stage.sources))
    return circuit.tally, score.time


def _scored(circuit: Circuit, stage: CellScore, values: tuple[Timed, ...]) -> Timed:
    time = max(value.time for value in values)
    aligned = [Timed(circuit.at(value, time), time, value.low, value.high) for value in values]
    return baked_boxes(_Tables(circuit), stage.machine, aligned)[0]
