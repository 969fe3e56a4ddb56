"""Chooses how an inspector is laid out on a board, from estimates alone."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Literal, NamedTuple

from ..gateware.plan import PIXELS, Plan
from ..models.budget import Resources
from ..models.errors import FlawgateError, require
from ..models.inspector import Inspector
from ..models.vision.measures import Measures
from .cost_classify import classify_clocks, classify_cost, classify_plans
from .cost_vision import vision_cost
from .table import BOARDS, Board

Purpose = Literal["export", "build", "simulate"]

RESOURCE_NAMES = {"luts": "LUTs", "ffs": "flip-flops", "dsps": "DSPs", "brams": "block RAMs"}
USUAL_SIDE = 1024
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
    return _smallest(_options(inspector, board, NO_OVERRIDES, (1,)), board).cost


def choose_plan(inspector: Inspector, board: Board, purpose: Purpose, overrides: Overrides = NO_OVERRIDES) -> Plan:
    """The layout that suits ``purpose``, within ``overrides``.

    - ``export``: the fastest that fits.
    - ``build``: the smallest that keeps up with the board's link, folded if that is as fast, so that it can reload.
    - ``simulate``: one that simulates quickly, whether or not it fits.
    """
    options = _options(inspector, board, overrides, PIXELS if purpose == "export" else (1,))
    payload = part_bytes(inspector, options[0].plan)
    if purpose == "simulate":
        # The work is the logic times the clocks; a large circuit also takes long to compile.
        return min(options, key=lambda o: (o.plan.baked, max(o.clocks, payload) * (o.cost.luts + 2000) ** 1.5)).plan
    fitting = [option for option in options if not option.cost.beyond(board.budget)]
    if not fitting:
        raise FlawgateError(_refusal(inspector, board, overrides, _smallest(options, board).cost))
    if purpose == "export":
        prompt = PROMPT if inspector.takes_frames else 1
        return min(fitting, key=lambda o: (o.clocks, max(o.machine_clocks, prompt), _load(o.cost, board))).plan
    fed = payload * board.clocks_mhz[0] * 1e6 / link_bytes_per_second(board, overrides, board.clocks_mhz[0])
    return min(fitting, key=lambda o: (max(o.clocks, fed), o.plan.baked, _load(o.cost, board))).plan


def usual_frame(inspector: Inspector, plan: Plan) -> tuple[int, int]:
    """The frame that rates are given for: the one it was trained on, within the built maximum."""
    width, height = map(min, inspector.frame_size or plan.max_frame, plan.max_frame)
    return width, height


def part_bytes(inspector: Inspector, plan: Plan) -> int:
    """What the link carries for one row or one usual frame."""
    if isinstance(inspector.source, Measures):
        (width, height), camera = usual_frame(inspector, plan), inspector.source.camera
        return width * height * camera.channels * -(-camera.bits // 8)
    bits = sum(int(high - low).bit_length() for low, high in zip(*inspector.source.bounds, strict=True))
    return max(1, -(-bits // 8))


def link_bytes_per_second(board: Board, overrides: Overrides, clock_mhz: float) -> float:
    """An upper limit: ten bits a byte on a serial line; on USB, 13 packets a microframe or a byte a clock."""
    baud = overrides.serial_baud(board)
    return baud / 10 if baud else min(13 * 512 * 8000, clock_mhz * 1e6)


def shortfall(cost: Resources, room: Resources) -> str:
    return " and ".join(
        f"{getattr(cost, name)} {RESOURCE_NAMES[name]} where there is room for {getattr(room, name)}"
        for name in cost.beyond(room)
    )


def _options(inspector: Inspector, board: Board, overrides: Overrides, rates: tuple[int, ...]) -> list[_Option]:
    frame = _max_frame(inspector, board, overrides)
    if not inspector.takes_frames:
        require(overrides.pixels is None and overrides.max_frame is None, "--pixels and --max-frame are for pictures")
        rates = (1,)
    machines = classify_plans(inspector)
    if overrides.lanes is not None:
        machines = list(dict.fromkeys(replace(plan, lanes=overrides.lanes) for plan in machines if not plan.baked))
    machines = [plan for plan in machines if overrides.baked in (None, plan.baked)]
    require(machines, f"this model's machine cannot be {'baked' if overrides.baked else 'folded'}")
    visions = [Plan(pixels, frame) for pixels in (rates if overrides.pixels is None else [overrides.pixels])]
    width, height = usual_frame(inspector, visions[0]) if inspector.takes_frames else (1, 1)
    return [
        _Option(
            replace(machine, pixels=vision.pixels, max_frame=frame),
            seeing + deciding,
            max(-(-width // vision.pixels) * height, clocks),
            clocks,
        )
        for (vision, seeing), (machine, deciding, clocks) in product(
            [(plan, _vision_cost(inspector, plan, board)) for plan in visions],
            [
                (plan, classify_cost(inspector, plan, board.family), classify_clocks(inspector, plan))
                for plan in machines
            ],
        )
    ]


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


def _smallest(options: list[_Option], board: Board) -> _Option:
    return min(options, key=lambda option: _load(option.cost, board))


def _refusal(inspector: Inspector, board: Board, overrides: Overrides, cost: Resources) -> str:
    def fits(where: Board, choices: Overrides) -> bool:
        return not _smallest(_options(inspector, where, choices, (1,)), where).cost.beyond(where.budget)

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
