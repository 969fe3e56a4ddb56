"""Chooses how an inspector is laid out on a board, from estimates alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from ..gateware.classify.design import sketch
from ..gateware.plan import PIXELS, Plan
from ..models.budget import Resources
from ..models.errors import FlawgateError, require
from ..models.inspector import Inspector
from ..models.stage import Stage, in_order
from ..models.vision.measures import Measures
from .cost_classify import classify_cost
from .cost_vision import vision_cost
from .rates import part_bytes, vision_clocks
from .table import BOARDS, Board

Purpose = Literal["export", "build", "simulate", "smallest"]

RESOURCE_NAMES = {"luts": "LUTs", "ffs": "flip-flops", "dsps": "DSPs", "brams": "block RAMs"}
USUAL_SIDE = 1024
LANES = (*range(1, 13), 14, 16, 18, 20, 24, 28, 32, 40, 48, 64)
PROMPT = 512
"""Clocks within which a classifier behind a frame is not worth making faster."""


@dataclass(frozen=True)
class Overrides:
    """The user's choices. Whatever is None is the compiler's."""

    pixels: int | None = None
    lanes: int | None = None
    baked: bool | None = None
    max_frame: tuple[int, int] | None = None
    baud: int | None = None
    """On a board that has USB, giving this chooses the serial link instead."""

    def __post_init__(self) -> None:
        require(not (self.baked and self.lanes), "a baked machine has no lanes: give --baked or --lanes, not both")
        require(self.baud is None or self.baud >= 1200, f"the baud rate must be at least 1200, not {self.baud}")

    def serial_baud(self, board: Board) -> int | None:
        """The rate of the serial link, or None if the link is USB."""
        require((self.baud or 0) <= board.max_baud, f"{board.name} carries at most {board.max_baud} baud")
        return self.baud or (None if board.usb else board.baud)


NO_OVERRIDES = Overrides()


class _Option(NamedTuple):
    plan: Plan
    cost: Resources
    clocks: int
    """From one part to the next."""
    machine_clocks: int


def estimate(inspector: Inspector, plan: Plan, board: Board) -> Resources:
    """What the core will use, without the link."""
    return _vision_cost(inspector, plan, board) + classify_cost(inspector, plan, board.family)


def least_cost(inspector: Inspector, board: Board) -> Resources:
    """The estimate for the layout that leaves most of the board's budget free."""
    return _smallest(inspector, board, NO_OVERRIDES).cost


def choose_plan(inspector: Inspector, board: Board, purpose: Purpose, overrides: Overrides = NO_OVERRIDES) -> Plan:
    """The layout that suits ``purpose``, within ``overrides``. A folded one can reload, if there is room for that.

    - ``export``: the fastest that fits.
    - ``build``: the smallest that keeps up with the board's link, and folded unless that would be slower.
    - ``smallest``: the one that leaves most room.
    - ``simulate``: one that simulates quickly, whether or not it fits.
    """
    require_on_board(inspector)
    if purpose == "simulate":
        options = _options(inspector, board, overrides, lanes=(1, 2, 4, 8), reloadable=True)
        payload = part_bytes(inspector, options[0].plan)
        # The work is the logic times the clocks, and a large circuit also takes long to compile.
        return min(options, key=lambda o: (o.plan.baked, max(o.clocks, payload) * (o.cost.luts + 2000) ** 1.5)).plan
    smallest = _smallest(inspector, board, overrides)
    if smallest.cost.beyond(board.budget):
        raise FlawgateError(_refusal(inspector, board, overrides, smallest.cost))
    if purpose == "smallest":
        return smallest.plan

    def fitting(reloadable: bool) -> list[_Option]:
        options = _options(inspector, board, overrides, PIXELS if purpose == "export" else (1,), LANES, reloadable)
        return [option for option in options if not option.cost.beyond(board.budget)]

    options = fitting(True)
    if all(option.plan.baked for option in options):
        options = fitting(False)
    if purpose == "export":
        prompt = PROMPT if inspector.takes_frames else 1
        return min(options, key=lambda o: (o.clocks, max(o.machine_clocks, prompt), _load(o.cost, board))).plan
    mhz = board.clocks_mhz[0]
    fed = part_bytes(inspector, smallest.plan) * mhz * 1e6 / link_bytes_per_second(overrides.serial_baud(board), mhz)
    return min(options, key=lambda o: (max(o.clocks, fed), o.plan.baked, _load(o.cost, board))).plan


def require_on_board(inspector: Inspector) -> None:
    hosted = [stage for stage in in_order([inspector.decision]) if isinstance(stage, Stage) and stage.place != "board"]
    names = ", ".join(dict.fromkeys(f'"{getattr(stage, "name", stage.kind)}"' for stage in hosted))
    require(not hosted, f"this model has stages that run on the host, and so cannot be a core: {names}")


def link_bytes_per_second(baud: int | None, clock_mhz: float) -> float:
    """An upper limit: ten bits a byte on a serial line; on USB, 13 packets a microframe or a byte a clock."""
    return baud / 10 if baud else min(13 * 512 * 8000, clock_mhz * 1e6)


def shortfall(cost: Resources, room: Resources) -> str:
    return " and ".join(
        f"{getattr(cost, name)} {RESOURCE_NAMES[name]} where there is room for {getattr(room, name)}"
        for name in cost.beyond(room)
    )


def _options(
    inspector: Inspector,
    board: Board,
    overrides: Overrides,
    pixels: Sequence[int] = (1,),
    lanes: Sequence[int] = (1,),
    reloadable: bool = False,
) -> list[_Option]:
    if not inspector.takes_frames:
        require(overrides.pixels is None and overrides.max_frame is None, "--pixels and --max-frame are for pictures")
        pixels = (1,)
    frame = _max_frame(inspector, board, overrides)
    visions = [Plan(each, frame) for each in (pixels if overrides.pixels is None else [overrides.pixels])]
    machines = [Plan(baked=True)] if overrides.baked is not False and overrides.lanes is None else []
    if not overrides.baked:
        codes = max(source.size for machine in inspector.decision.machines for source in machine.inputs)  # pyright: ignore
        spans = {None, 1, 2, 4, *(-(-codes // parts) for parts in (2, 3, 4, 8))}
        machines += [
            Plan(lanes=count, span=span, reloadable=reloadable)
            for count in (lanes if overrides.lanes is None else [overrides.lanes])
            for span in sorted(spans, key=lambda span: -(span or codes))
            if span is None or span < codes
        ]
    seeing = [(plan, _vision_cost(inspector, plan, board), vision_clocks(inspector, plan)) for plan in visions]
    options = []
    for machine in machines:
        cost, clocks = classify_cost(inspector, machine, board.family), sketch(inspector, machine).clocks_per_decision
        options += [
            _Option(replace(machine, pixels=plan.pixels, max_frame=frame), cost + more, max(clocks, slower), clocks)
            for plan, more, slower in seeing
        ]
    return options


def _max_frame(inspector: Inspector, board: Board, overrides: Overrides) -> tuple[int, int]:
    if overrides.max_frame and isinstance(inspector.source, Measures):
        side = inspector.source.camera.smallest
        require(min(overrides.max_frame) >= side, f"--max-frame is below this model's smallest frame, {side} × {side}")
        return overrides.max_frame
    least = USUAL_SIDE if board.family == "ecp5" else 1
    width, height = (max(least, 1 << (side - 1).bit_length()) for side in inspector.frame_size or (USUAL_SIDE,) * 2)
    return width, height


def _vision_cost(inspector: Inspector, plan: Plan, board: Board) -> Resources:
    source = inspector.source
    return vision_cost(source, plan, board.family) if isinstance(source, Measures) else Resources()


def _load(cost: Resources, board: Board) -> tuple[bool, float]:
    """Orders costs: those that fit first, then by their shares of the budget."""
    shares = [getattr(cost, name) / max(1, getattr(board.budget, name)) for name in RESOURCE_NAMES]
    return max(shares) > 1, max(shares) + sum(shares) / 4


def _smallest(inspector: Inspector, board: Board, overrides: Overrides) -> _Option:
    return min(_options(inspector, board, overrides), key=lambda option: _load(option.cost, board))


def _refusal(inspector: Inspector, board: Board, overrides: Overrides, cost: Resources) -> str:
    def fits(where: Board, choices: Overrides) -> bool:
        return not _smallest(inspector, where, choices).cost.beyond(where.budget)

    cures = []
    frame = Overrides(max_frame=overrides.max_frame)
    if fits(board, frame):
        cures.append("leave --pixels, --lanes, --baked and --folded to the compiler")
    elif inspector.frame_size and fits(board, Overrides(max_frame=inspector.frame_size)):
        cures.append("give --max-frame {}x{}".format(*inspector.frame_size))
    cures += [f"give --board {other.name}" for other in BOARDS.values() if other != board and fits(other, frame)]
    if not fits(board, frame):
        cures.append(f"train or compile with --board {board.name}, which makes a model for that budget")
    needs = shortfall(cost, board.budget)
    return f"the model does not fit {board.name}: it needs about {needs}. What would fit: {'; or '.join(cures)}"
