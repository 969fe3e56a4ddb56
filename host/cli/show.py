"""flawgate show"""

from typing import Annotated, Any

from typer import Option

from .options import Board, Json, Model
from .output import say, say_json, say_table
from .plan_options import Baked, Lanes, MaxFrame, Pixels, overrides

LISTED = 200
ENTRIES = {"boxes": "boxes", "kernels": "kernel vectors", "templates": "templates", "linear": "linear terms"}


def show(
    model: Model,
    every_box: Annotated[bool, Option("--all", help=f"List every rule or box, not just the first {LISTED}.")] = False,
    board: Board = None,
    pixels: Pixels = None,
    lanes: Lanes = None,
    baked: Baked = None,
    max_frame: MaxFrame = None,
    as_json: Json = False,
) -> None:
    """Print a model's features, rules, widths, guards, scores and estimated cost."""
    from ...models.describe import describe, history
    from ...models.inspector import Inspector
    from ..costs import estimated_costs

    inspector = Inspector.load(model)
    found = describe(inspector, None if every_box or as_json else LISTED)
    cost = estimated_costs(inspector, board, overrides(pixels, lanes, baked, max_frame))
    if as_json:
        record = {key: value for key, value in inspector.record.items() if key != "parts"}
        return say_json({**found, "record": record, **cost})
    labels = ", ".join(f"{label} (passes)" if label == found["good"] else str(label) for label in found["labels"])
    say(f"{model}: takes {found['takes']}, and answers {labels}. Hash {found['hash'][:16]}.\n{history(inspector)}\n")
    say_table(["Feature", "Bits", "Word"], [each.values() for each in found["features"]])
    for machine in found["machines"]:
        _say_machine(machine)
    say(f"\nDecision: {found['decision']}.")
    for guard in found["guards"]:
        whom = "a part that would pass" if guard["passes_only"] else "any part"
        say("\n  ".join([f'\nGuard: rejects {whom} as "{guard["reason"]}" unless', *guard["keeps"]]))
    say(f"\nEstimated cost of the core on {cost['board']}:")
    if "refused" in cost:
        return say(cost["refused"])
    rows = [
        [name, *(each[key] for key in ("layout", "luts", "ffs", "dsps", "brams", "clocks_per_decision"))]
        for name, each in cost["layouts"].items()
    ]
    room = ["room", "", *cost["budget"].values(), ""]
    say_table(["", "Layout", "LUTs", "Flip-flops", "DSPs", "Block RAMs", "Clocks a part"], [*rows, room])


def _say_machine(machine: dict[str, Any]) -> None:
    def amounts(sums: dict[str, float]) -> str:
        return ", ".join(f"{name} {amount:+.5g}" for name, amount in sums.items() if amount)

    widths = ", ".join(f"{name} {bits}" for name, bits in machine["bits"].items())
    say(f"\n{machine['entries']:,} {ENTRIES[machine['kind']]}. Bits: {widths}.")
    if "boxes" not in machine:
        return
    if start := amounts(machine["bias"]):
        say(f"  start with {start}")
    for box in machine["boxes"]:
        say(f"  if {' and '.join(box['if']) or 'anything'} then {amounts(box['adds']) or '+0'}")
    if unlisted := machine["entries"] - len(machine["boxes"]):
        say(f"  and {unlisted:,} more, which --all lists")
    if machine["nearest"]:
        say("  When none holds, those that miss on the fewest features count.")
