"""What a model will cost on a board, as JSON values."""

from dataclasses import asdict
from typing import Any

from ..boards.planning import NO_OVERRIDES, Overrides, choose_plan, estimate
from ..boards.rates import vision_clocks
from ..boards.table import find_board
from ..gateware.classify.design import sketch
from ..models.errors import FlawgateError
from ..models.inspector import Inspector


def estimated_costs(
    inspector: Inspector, board: str | None = None, overrides: Overrides = NO_OVERRIDES
) -> dict[str, Any]:
    """The cores that ``export``, if it can, and ``build`` would choose, the first also at the top.

    Or why they are ``refused``.
    """
    chosen, layouts = find_board(board, inspector), {}
    for purpose in ("build",) if inspector.needs_driver else ("export", "build"):
        try:
            plan = choose_plan(inspector, chosen, purpose, overrides)
        except FlawgateError as error:
            return {"board": chosen.name, "refused": str(error)}
        machine = "baked" if plan.baked else f"folded, lanes {plan.lanes}"
        layouts[purpose] = {
            "layout": f"{machine}, pixels {plan.pixels}{', prompt' * plan.prompt}"
            if inspector.takes_frames
            else machine,
            **asdict(estimate(inspector, plan, chosen)),
            "clocks_per_decision": max(sketch(inspector, plan).clocks_per_decision, vision_clocks(inspector, plan)),
        }
    return {"board": chosen.name, **next(iter(layouts.values())), "layouts": layouts, "budget": asdict(chosen.budget)}
