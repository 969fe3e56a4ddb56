"""All that works on a frame's pixels: the way in, the maps and the tallies, cleared between frames."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from amaranth.hdl import Cat, Const, Module, ResetInserter, Signal

from ...models.vision.relay import Setting
from ..pipeline import Pipeline, Timed
from ..plan import Plan
from .framer import Framer
from .maps import build_maps
from .schedule import Schedule, Tally, Tier
from .tally import build_tally

_TABLE_DEPTH = 16
"""No table has more registers in a row behind its buffer."""


class Scanner:
    """Adds itself to ``m``. Whatever else is added to ``pipe`` is cleared with it."""

    def __init__(
        self,
        m: Module,
        schedule: Schedule,
        plan: Plan,
        hold: Any = None,
        zones: Any = None,
        settings: Mapping[Setting, Sequence[Any]] | None = None,
    ) -> None:
        hold, zones = Const(0, 1) if hold is None else hold, Cat() if zones is None else zones
        m.submodules.framer = self.framer = framer = Framer(schedule, plan, hold, zones)
        self.pipe = Pipeline(Module())
        self.built = build_maps(self.pipe, schedule, framer, plan.max_frame[0], settings or {})
        self.tallies: dict[Tally, Timed] = {}
        self._drained = {tier: self._tally(schedule, tier, plan) for tier in dict.fromkeys(schedule.tallies.values())}
        self.release = Signal()
        """A pulse that clears all, and lets the next frame in."""

        self._m, self._clearing = m, (clearing := Signal(init=1))
        self.ended = self.ended_for(self._drained)
        """The frame is bad, or every tally has had all of it."""
        m.submodules.maps = ResetInserter(clearing)(self.pipe.m)
        # Delay lines have no reset, so after a reset, a bad frame or a pass they are given time to run empty.
        values = [*self.tallies.values(), *(lanes[0] for tier in self.built.values() for lanes in tier.maps.values())]
        longest = max(value.time for value in values) + (_TABLE_DEPTH if schedule.tables else 2)
        waiting = Signal(range(longest + 1), init=longest)
        m.d.comb += framer.resume.eq(clearing & (waiting == 0))
        with m.If(self.release):
            m.d.sync += [clearing.eq(1), waiting.eq(longest if schedule.tables else framer.bad * longest)]
        with m.Elif(framer.resume):
            m.d.sync += clearing.eq(0)
        with m.Elif(clearing):
            m.d.sync += waiting.eq(waiting - 1)

    def ended_for(self, tiers: Iterable[Tier]) -> Signal:
        """Like ``ended``, for the tallies of these tiers alone."""
        ended, drained = Signal(), Cat(self._drained[tier] for tier in tiers).all()
        self._m.d.sync += ended.eq(self.framer.ended & (drained | self.framer.bad) & ~self._clearing & ~self.release)
        return ended

    def _tally(self, schedule: Schedule, tier: Tier, plan: Plan) -> Any:
        """Builds the tier's accumulators, and gives whether they have had the whole frame."""
        pipe, built, (width, height) = self.pipe, self.built[tier], tier.sides(plan.max_frame)
        own = [tally for tally, home in schedule.tallies.items() if home is tier]
        for tally in own:
            lanes = built.maps[tally.source] if tally.source else []
            mask = built.zones.mask(tally.zone)
            self.tallies[tally] = build_tally(pipe, tally, mask, lanes, width * height, soft=plan.soft > 0)
        scan, finished = built.scan, Signal()
        end = pipe.step(lambda *flags: Cat(flags).all(), [scan.valid, scan.last, scan.bottom], 0, 1)
        with pipe.m.If(pipe.at(end, max(self.tallies[tally].time for tally in own))):
            pipe.m.d.sync += finished.eq(1)
        return finished
