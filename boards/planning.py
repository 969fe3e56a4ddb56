"""Chooses how an inspector is laid out on a board, from estimates alone."""

import math
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal, cast

from ..gateware.classify.schedule import classifier_schedule
from ..gateware.plan import PIXELS, Plan
from ..models.budget import Resources
from ..models.errors import FlawgateError, require
from ..models.inspector import Inspector
from ..models.vision.measures import Measures
from .cost_classify import classify_cost, least_dsps
from .cost_vision import vision_cost
from .rates import part_bytes, vision_clocks, vision_latency
from .table import BOARDS, Board

Purpose = Literal["export", "build", "simulate", "smallest"]

RESOURCE_NAMES = {"luts": "LUTs", "ffs": "flip-flops", "dsps": "DSPs", "brams": "block RAMs"}
USUAL_SIDE = 1024
LANES = (*range(1, 21), 24, 28, 32, 40, 48, 64)
SIMULATED_WIDTH = 64
"""The width beyond which a machine is slow to compile."""
PROMPT = 512
"""Clocks of a frame's latency that are not worth saving."""
CROWDED, DSP_SHARE = 1 / 3, 1 / 3
"""Behind a pixel pipeline with more than that share of the LUTs, an exported machine keeps to this of the DSPs."""
TABLED_SHARE = 0.5
"""Of the block RAMs, for a machine that has most of the DSPs too. With most of both, routing does not converge."""
PORT_WORTH = 1.2
"""An exported core gives up its reload port to be this many times as fast."""


@dataclass(frozen=True)
class Overrides:
    """The user's choices. Whatever is None is the compiler's."""

    pixels: int | None = None
    lanes: int | None = None
    baked: bool | None = None
    max_frame: tuple[int, int] | None = None
    baud: int | None = None
    """On a board that has USB, giving this chooses the serial link instead."""
    reload: bool = True
    """Without a reload port, a folded machine is smaller, and can use block RAM for lanes beyond its DSPs."""

    def __post_init__(self) -> None:
        require(not (self.baked and self.lanes), "a baked machine has no lanes: give --baked or --lanes, not both")
        require(self.baud is None or self.baud >= 1200, f"the baud rate must be at least 1200, not {self.baud}")

    def serial_baud(self, board: Board) -> int | None:
        """The rate of the serial link, or None if the link is USB."""
        require((self.baud or 0) <= board.max_baud, f"{board.name} carries at most {board.max_baud} baud")
        return self.baud or (None if board.usb else board.baud)


NO_OVERRIDES = Overrides()


def estimate(inspector: Inspector, plan: Plan, board: Board) -> Resources:
    """What the core will use, without the link."""
    source = inspector.source
    machine = replace(plan, pixels=1, max_frame=Plan.max_frame, prompt=False)
    seeing = _vision_cost(source, _front(plan), board.family) if isinstance(source, Measures) else None
    return _classify_cost(inspector, machine, board.family) + (seeing or Resources())


def least_cost(inspector: Inspector, board: Board, quick: bool = False) -> Resources:
    """The estimate for the layout that leaves most of the board's budget free.

    With ``quick`` it tries only the narrowest folded one, which is mostly that layout.
    """
    narrowest = Plan(max_frame=_max_frame(inspector, board, NO_OVERRIDES), span=1)
    return estimate(inspector, narrowest if quick else _Search(inspector, board, NO_OVERRIDES).smallest(), board)


def choose_plan(inspector: Inspector, board: Board, purpose: Purpose, overrides: Overrides = NO_OVERRIDES) -> Plan:
    """The layout that suits ``purpose``, within ``overrides``. A folded one can reload, if there is room for that.

    - ``export``: the fastest that fits. It gives up reloading for much more speed, unless it is told to fold.
    - ``build``: the smallest that keeps up with the board's link, and folded unless that would be slower.
    - ``smallest``: the one that leaves most room.
    - ``simulate``: one that simulates quickly, whether or not it fits.
    """
    search = _Search(inspector, board, overrides)
    if purpose == "simulate":
        return search.for_simulation()
    smallest = search.smallest()
    if not search.fits(smallest):
        raise FlawgateError(_refusal(inspector, board, overrides, estimate(inspector, smallest, board)))
    if purpose == "smallest":
        return smallest
    if purpose == "export":
        return search.fastest(smallest)
    mhz = board.clocks_mhz[0]
    fed = part_bytes(inspector, smallest) * mhz * 1e6 / link_bytes_per_second(overrides.serial_baud(board), mhz)
    return search.keeping_up(smallest, fed)


class _Search:
    """Clocks are known at once and costs take a while, so it asks for the cost of few plans."""

    def __init__(self, inspector: Inspector, board: Board, overrides: Overrides) -> None:
        pictures = overrides.pixels is not None or overrides.max_frame is not None
        require(inspector.takes_frames or not pictures, "--pixels and --max-frame are for models of pictures")
        self.inspector, self.board, self.overrides = inspector, board, overrides
        self.base = Plan(1 if overrides.pixels is None else overrides.pixels, _max_frame(inspector, board, overrides))
        self.may_bake = overrides.baked is not False and overrides.lanes is None
        self.codes = max(machine.source.size for machine in cast(Any, inspector.decision.machines))
        spans = {1, 2, 4, 8, *(-(-self.codes // parts) for parts in (2, 3, 4))}
        self.spans = [] if overrides.baked else [*sorted(span for span in spans if span < self.codes), None]
        self.lanes = LANES if overrides.lanes is None else (overrides.lanes,)

    def fits(self, plan: Plan) -> bool:
        return not self.load(plan)[0]

    def load(self, plan: Plan) -> tuple[bool, float]:
        """Orders plans: those that fit first, then by their shares of the budget."""
        cost, budget = estimate(self.inspector, plan, self.board), self.board.budget
        shares = [getattr(cost, name) / max(1, getattr(budget, name)) for name in RESOURCE_NAMES]
        return bool(cost.beyond(budget)), max(shares) + sum(shares) / 4

    def interval(self, plan: Plan) -> int:
        return classifier_schedule(self.inspector, plan).interval

    def smallest(self) -> Plan:
        folded = [replace(self.base, lanes=self.lanes[0], span=span) for span in self.spans[:2]]
        return min([*folded, *[replace(self.base, baked=True)] * self.may_bake], key=self.load)

    def for_simulation(self) -> Plan:
        goal = max(vision_clocks(self.inspector, self.base), part_bytes(self.inspector, self.base))
        reload = self.overrides.reload
        plans = [
            plan for span in self.spans for plan in self._ladder(replace(self.base, span=span, reloadable=reload), goal)
        ]

        def order(plan: Plan) -> tuple[int, ...]:
            return max(self._width(plan), SIMULATED_WIDTH), max(self.interval(plan), goal), self._width(plan)

        return min(plans, key=order, default=replace(self.base, baked=True))

    def keeping_up(self, smallest: Plan, clocks: float) -> Plan:
        goal = max(clocks, vision_clocks(self.inspector, self.base))
        plans = self._reaching(self.base, goal) or [smallest]
        return min(plans, key=lambda plan: (max(self.interval(plan), goal), plan.baked, self.load(plan)))

    def fastest(self, smallest: Plan) -> Plan:
        inspector, plans = self.inspector, []
        prompt = PROMPT if inspector.takes_frames else 1
        for front in self._fronts():
            clocks = vision_clocks(inspector, front)
            if self.fits(replace(smallest, pixels=front.pixels, prompt=front.prompt)):
                plans += self._reaching(front, min(clocks, prompt))
            if any(self.interval(plan) <= clocks for plan in plans):
                break

        def order(plan: Plan) -> tuple[Any, ...]:
            interval = self.interval(plan)
            return max(vision_clocks(inspector, plan), interval), max(interval, prompt), self.load(plan)

        best = self._spread(min(plans or [smallest], key=order))
        if best.reloadable and self.may_bake:  # else the user has asked for a folded machine, and so for its port
            goal, worthwhile = vision_clocks(inspector, best), self.interval(best) / PORT_WORTH
            if goal <= worthwhile:
                return self._folded(replace(best, reloadable=False, soft=0), goal, True, worthwhile) or best
        return best

    def _spread(self, plan: Plan) -> Plan:
        """Makes lanes soft until the machine has only its share of the DSPs, as far as there is logic for that.

        Beside a large pixel pipeline, a machine that takes more gets them from all over the chip, which costs a
        third of the clock rate.
        """
        budget, source = self.board.budget, self.inspector.source
        if plan.baked or not isinstance(source, Measures):
            return plan
        crowded = _vision_cost(source, _front(plan), self.board.family).luts > budget.luts * CROWDED
        while crowded and least_dsps(self.inspector, plan) > budget.dsps * DSP_SHARE:
            if plan.soft + plan.tabled == plan.lanes or not self.fits(softer := replace(plan, soft=plan.soft + 1)):
                break
            plan = softer
        return plan

    def _fronts(self) -> list[Plan]:
        """The ways to take pixels, the fastest first. More of them a clock are left out if they gain nothing."""
        inspector, by_clocks = self.inspector, {}
        free = inspector.takes_frames and self.overrides.pixels is None
        for pixels in PIXELS[::-1] if free else [self.base.pixels]:
            plain, prompt = (replace(self.base, pixels=pixels, prompt=prompt) for prompt in (False, True))
            gain = vision_latency(inspector, plain) - vision_latency(inspector, prompt)
            fronts = [prompt, plain] if gain > PROMPT else [plain]
            by_clocks[vision_clocks(inspector, fronts[0])] = fronts
        return [front for clocks in sorted(by_clocks) for front in by_clocks[clocks]]

    def _reaching(self, base: Plan, goal: float) -> list[Plan]:
        """The baked plan, if it fits, and the folded one that fits and comes nearest to ``goal`` clocks."""
        plans = [baked] if self.may_bake and self.fits(baked := replace(base, baked=True)) else []
        if plans and goal <= 1:
            return plans
        for reloadable in dict.fromkeys((self.overrides.reload, False)):
            if folded := self._folded(replace(base, reloadable=reloadable), goal, not self.overrides.reload):
                return [*plans, folded]
        return plans

    def _folded(self, base: Plan, goal: float, may_table: bool, most_clocks: float = math.inf) -> Plan | None:
        """The narrowest of the plans that fit and come nearest to ``goal``. Only one that would win is costed."""
        best, dsps = None, self.board.budget.dsps

        def rank(plan: Plan) -> tuple[float, int, int]:
            return max(self.interval(plan), goal), plan.tabled, self._width(plan)

        def climb(ladders: list[list[Plan]]) -> None:
            nonlocal best
            hopeful = [[plan for plan in ladder if least_dsps(self.inspector, plan) <= dsps] for ladder in ladders]
            for ladder in sorted(filter(None, hopeful), key=lambda ladder: rank(ladder[-1])):
                better = [plan for plan in ladder if rank(plan) < (rank(best) if best else (most_clocks, math.inf))]
                best = self._highest(better) or best

        ladders = [self._ladder(replace(base, span=span), goal) for span in self.spans]
        climb(ladders)
        if may_table and ladders and not (best and self.interval(best) <= goal):
            climb([list(self._tabled(ladders[-1], extra)) for extra in (0, 1)])
        return best

    def _tabled(self, ladder: list[Plan], extra: int) -> Iterator[Plan]:
        """Each plan with the tabled lanes that the DSPs call for at least, and ``extra``, while there may be room."""
        budget, tabled = self.board.budget, 0
        for plan in ladder:
            while tabled < plan.lanes and least_dsps(self.inspector, replace(plan, tabled=tabled)) > budget.dsps:
                tabled += 1
            # On an ECP5, two features share a block of squares, and about five a block of vectors.
            if (tabled + extra) * -(-self.codes // 2) + plan.lanes * (self.codes // 5) > budget.brams * TABLED_SHARE:
                return
            yield replace(plan, tabled=min(plan.lanes, tabled + extra))

    def _highest(self, ladder: list[Plan]) -> Plan | None:
        """The last that fits. That is mostly at the top, since the ladder ends where the DSPs do."""
        for plan in ladder[:-3:-1]:
            if self.fits(plan):
                return plan
        fitting = bisect(ladder[:-2], False, key=lambda plan: not self.fits(plan))
        return ladder[fitting - 1] if fitting else None

    def _width(self, plan: Plan) -> int:
        """Features a clock, with a dozen more for each lane's own logic."""
        return plan.lanes * ((plan.span or self.codes) + 12)

    def _ladder(self, base: Plan, goal: float) -> list[Plan]:
        """Ever more lanes, while that is faster and ``goal`` is not reached."""
        ladder, clocks = [], math.inf
        for lanes in self.lanes:
            plan = replace(base, lanes=lanes)
            if goal < clocks > (interval := self.interval(plan)):
                ladder.append(plan)
                clocks = interval
        return ladder


def link_bytes_per_second(baud: int | None, clock_mhz: float) -> float:
    """An upper limit: ten bits a byte on a serial line; on USB, 13 packets a microframe or a byte a clock."""
    return baud / 10 if baud else min(13 * 512 * 8000, clock_mhz * 1e6)


def shortfall(cost: Resources, room: Resources) -> str:
    return ", ".join(
        f"{getattr(cost, name):,} {RESOURCE_NAMES[name]} (room for {getattr(room, name):,})"
        for name in cost.beyond(room)
    )


def _max_frame(inspector: Inspector, board: Board, overrides: Overrides) -> tuple[int, int]:
    if overrides.max_frame and isinstance(inspector.source, Measures):
        side = inspector.source.camera.smallest
        require(min(overrides.max_frame) >= side, f"--max-frame is below this model's smallest frame, {side} × {side}")
        return overrides.max_frame
    least = USUAL_SIDE if board.family == "ecp5" else 1
    width, height = (max(least, 1 << (side - 1).bit_length()) for side in inspector.frame_size or (USUAL_SIDE,) * 2)
    return width, height


def _front(plan: Plan) -> Plan:
    """Only what the pixel pipeline depends on."""
    return Plan(plan.pixels, plan.max_frame, prompt=plan.prompt, soft=min(1, plan.soft))


_vision_cost = lru_cache(maxsize=16)(vision_cost)
_classify_cost = lru_cache(maxsize=64)(classify_cost)


def _refusal(inspector: Inspector, board: Board, overrides: Overrides, cost: Resources) -> str:
    def fits(where: Board, choices: Overrides) -> bool:
        search = _Search(inspector, where, choices)
        return search.fits(search.smallest())

    cures = []
    frame = Overrides(max_frame=overrides.max_frame)
    if fits(board, frame):
        cures.append("leave --pixels, --lanes, --baked and --folded to the compiler")
    elif inspector.frame_size and fits(board, Overrides(max_frame=inspector.frame_size)):
        cures.append("give --max-frame {}x{}".format(*inspector.frame_size))
    elsewhere = overrides if fits(board, frame) else frame
    cures += [f"give --board {other.name}" for other in BOARDS.values() if fits(other, elsewhere)]
    if not fits(board, frame):
        cures.append(f"train or compile with --board {board.name}, which makes a model for that budget")
    needs = shortfall(cost, board.budget)
    return f"the model does not fit {board.name}: it needs about {needs}. What would fit: {'; or '.join(cures)}"
