"""From a stream of pixels to the measures of each frame."""

from typing import Any

from amaranth.hdl import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import Out

from ...models.errors import require
from ...models.vision.measures import Measures
from ..layouts import word_layout
from ..plan import Plan
from .finishing import PromptFinisher
from .framer import Framer
from .measures import Finisher
from .scanner import Scanner
from .schedule import Schedule


class Features(wiring.Component):
    """Gives the measures of each frame on ``o``, a word a beat.

    ``plan.pixels`` pixels a clock; ``schedule`` states the idle clocks after a row and a frame, and the latency. Only
    the way in stalls, so no register behind it has an enable for that. No result depends on the frame before.
    """

    i: Any
    width: Any
    height: Any
    o: Any

    def __init__(self, measures: Measures, plan: Plan) -> None:
        require(not measures.tables, "this recipe needs the driver between its passes: its core is a SurveyCore")
        self.schedule, self._plan = Schedule(measures, plan.pixels, plan.prompt), plan
        self.clocks, self.latency = self.schedule.clocks, self.schedule.latency
        members = Framer.inputs(measures.camera, plan)
        super().__init__({**members, "o": Out(stream.Signature(word_layout(measures)))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        scanner = Scanner(m, self.schedule, self._plan)
        if self.schedule.prompt:
            finisher = PromptFinisher(self.schedule, scanner.tallies)
            early = scanner.ended_for(self.schedule.early_tiers)
            m.d.comb += [finisher.start.eq(early), finisher.final.eq(scanner.ended)]
        else:
            finisher = Finisher(self.schedule, scanner.tallies)
            m.d.comb += finisher.start.eq(scanner.ended)
        m.submodules.finisher = finisher
        wiring.connect(m, wiring.flipped(self.i), scanner.framer.i)
        m.d.comb += [
            scanner.framer.width.eq(self.width),
            scanner.framer.height.eq(self.height),
            finisher.bad.eq(scanner.framer.bad),
            scanner.release.eq(finisher.copied),
        ]
        wiring.connect(m, finisher.o, wiring.flipped(self.o))
        return m
