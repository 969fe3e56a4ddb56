"""From a stream of pixels to the measures of each frame."""

from typing import Any

from amaranth.hdl import Cat, Module, ResetInserter, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import Out

from ...models.vision.measures import Measures
from ..layouts import word_layout
from ..pipeline import Pipeline, Timed
from ..plan import Plan
from .framer import Framer
from .maps import build_maps
from .measures import Finisher
from .schedule import Schedule, Tally
from .tally import build_tally
from .zone import Zones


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
        self.schedule, self._plan = Schedule(measures, plan.pixels), plan
        self.clocks, self.latency = self.schedule.clocks, self.schedule.latency
        members = Framer.inputs(measures.camera, plan)
        super().__init__({**members, "o": Out(stream.Signature(word_layout(measures)))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.framer = framer = Framer(self.schedule.measures.camera, self._plan, self.schedule.row_gap)
        wiring.connect(m, wiring.flipped(self.i), framer.i)
        m.d.comb += [framer.width.eq(self.width), framer.height.eq(self.height)]

        pipe, clearing = Pipeline(Module()), Signal(init=1)
        tallies, drained = self._tallies(pipe, framer)
        m.submodules.maps = ResetInserter(clearing)(pipe.m)
        m.submodules.finisher = finisher = Finisher(self.schedule, tallies)
        wiring.connect(m, finisher.o, wiring.flipped(self.o))

        # Delay lines have no reset, so after a reset or a bad frame they are given time to run empty.
        longest = max(tally.time for tally in tallies.values()) + 2
        waiting = Signal(range(longest + 1), init=longest)
        m.d.comb += [finisher.bad.eq(framer.bad), framer.resume.eq(clearing & (waiting == 0))]
        m.d.sync += finisher.start.eq((drained | framer.bad) & ~clearing & ~finisher.copied)
        with m.If(finisher.copied):
            m.d.sync += [clearing.eq(1), waiting.eq(framer.bad * longest)]
        with m.Elif(framer.resume):
            m.d.sync += clearing.eq(0)
        with m.Elif(clearing):
            m.d.sync += waiting.eq(waiting - 1)
        return m

    def _tallies(self, pipe: Pipeline, framer: Framer) -> tuple[dict[Tally, Timed], Any]:
        """The accumulators, and whether each has had the whole frame."""
        width, height = self._plan.max_frame
        built = build_maps(pipe, self.schedule, framer, width)
        tallies, finished = {}, []
        for tier in dict.fromkeys(self.schedule.tallies.values()):
            scan, maps = built[tier]
            zones, pixels = (
                Zones(pipe, scan),
                (((width - 1) >> tier.halvings) + 1) * (((height - 1) >> tier.halvings) + 1),
            )
            own = {
                tally: build_tally(
                    pipe, tally, zones.mask(tally.zone), maps[tally.source] if tally.source else [], pixels
                )
                for tally, home in self.schedule.tallies.items()
                if home is tier
            }
            end = pipe.step(lambda *flags: Cat(flags).all(), [scan.valid, scan.last, scan.bottom], 0, 1)
            finished.append(Signal(name="finished"))
            with pipe.m.If(pipe.at(end, max(tally.time for tally in own.values()))):
                pipe.m.d.sync += finished[-1].eq(1)
            tallies |= own
        return tallies, Cat(finished).all()
