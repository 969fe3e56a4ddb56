"""Benches for cores of several passes, whose orders are worked out beforehand from the golden model."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from amaranth.hdl import Module, Mux
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In

from ..gateware.survey import Surveyor
from ..gateware.survey_protocol import (
    RESULT_WORDS,
    Receive,
    Surveyed,
    conversation,
    decide_order,
    pass_order,
    read_back,
    record_words,
)
from ..models.inspector import Inspector
from ..models.stage import Node
from ..models.vision.map import Plane
from ..models.vision.measures import Measures
from ..models.vision.table import Records
from .stimulus import Beats, frame_beats


class OneInput(wiring.Component):
    """A core with its orders and its frames on one stream, as they come over the link."""

    i: Any
    o: Any
    width: Any
    height: Any

    def __init__(self, core: Surveyor) -> None:
        self._core, members = core, core.signature.members
        either = data.StructLayout({"beat": core.i.payload.shape(), "is_order": 1})
        super().__init__(
            {"i": In(stream.Signature(either))} | {name: members[name] for name in ("o", "width", "height")}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.core = core = self._core
        is_order = self.i.payload.is_order
        for port, chosen in (core.setup, is_order), (core.i, ~is_order):
            m.d.comb += [port.payload.eq(self.i.payload.beat), port.valid.eq(self.i.valid & chosen)]
        m.d.comb += [self.i.ready.eq(Mux(is_order, core.setup.ready, core.i.ready))]
        m.d.comb += [core.width.eq(self.width), core.height.eq(self.height)]
        wiring.connect(m, core.o, wiring.flipped(self.o))
        return m

    def order(self, content: bytes) -> Beats:
        mark, zeros = 1 << self.i.payload.shape()["is_order"].offset, (0,) * len(content)
        return Beats(tuple(mark | byte for byte in content), zeros, zeros)

    def script(self, source: Measures, frame: Plane, chance: np.random.Generator) -> tuple[list[Beats], int]:
        """All that is sent for one part, and how many words come back."""
        survey, sent, words = source.survey(frame), [], RESULT_WORDS
        for number in range(1, source.pass_number + 1):
            sent.append(self.order(pass_order(source, number, survey, frame)))
            sent.append(frame_beats(frame, source.camera, self._core.plan.pixels, chance))
            tables = sum(1 + survey[table].count * record_words(table) for table in read_back(source, number))
            words += 1 + len(source.tallied) + tables
        return [*sent, self.order(decide_order(source.features_in(survey)))], words


def replay(inspector: Inspector, frames: Sequence[Plane], words: list[int]) -> list[Surveyed]:
    """What the driver makes of ``words``, which it uses up. It stops at the part for which they run out."""
    parts = []
    for frame in frames:
        talk, answer = conversation(inspector, frame), None
        try:
            while True:
                step = talk.send(answer)
                if isinstance(step, Receive):
                    if len(words) < step.words:
                        return parts
                    answer, words[: step.words] = np.array(words[: step.words], np.uint32), []
        except StopIteration as end:
            parts.append(end.value)
    return parts


def table_contents(source: Measures, survey: dict[Node, Any]) -> list[Any]:
    """Each table in a form that compares with ==."""
    tables: list[Records] = [survey.get(table, Records()) for table in source.tables]
    return [
        {"overflowed": each.overflowed} | {name: values.tolist() for name, values in each.items()} for each in tables
    ]
