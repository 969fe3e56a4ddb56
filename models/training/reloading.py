"""Training a model that loads into the circuit of an earlier one."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..cell_recipe import cell_score
from ..classify.coding import Coding
from ..classify.decision import REASONS
from ..classify.room import room_of
from ..errors import require
from ..inspector import Inspector, Label
from .digests import trained_on
from .examples import Examples
from .features import Demand, Features

FIXED = ("method", "loss", "select", "features", "flaws", "entries", "code_bits", "good_only")
"""The options that shape the circuit."""


def options_like(old: Inspector) -> dict[str, Any]:
    kept = {name: old.record["options"][name] for name in FIXED}
    return kept | {"method": old.record["method"], "entries": min(room_of(old.decision).entries)}


def features_like(old: Inspector) -> Features:
    """The old model's features, each with the use that it had."""
    least, greatest = old.source.bounds
    demands = []
    for guard in old.decision.guards:
        if guard.reason not in REASONS:
            place = int(np.argmax((guard.lows != least) | (guard.highs != greatest)))
            demands.append(Demand(place, int(guard.lows[place]), int(guard.highs[place]), guard.reason))
    codings = [machine.inputs[0] for machine in old.decision.machines]
    picks = [coding.picks.tolist() for coding in codings if isinstance(coding, Coding)]
    return Features(
        old.source,
        candidates=(),
        guarded=tuple(old.record["guarded"]),
        demands=tuple(demands),
        frame_size=old.frame_size,
        settled=picks if old.decision.rule == "any" else picks[:1],
    )


def check_like(old: Inspector, labels: Sequence[Label], options: Mapping[str, Any], others: Mapping[str, Any]) -> None:
    """Refuses what the old circuit cannot hold: other classes, other ``options``, or any of ``others`` at all."""
    require("options" in old.record, "--like needs a model that `flawgate train` made, not an imported one")
    changes = {**others, **{name: options.get(name, kept) != kept for name, kept in options_like(old).items()}}
    flags = " and ".join(f"--{name.replace('_', '-')}" for name, value in changes.items() if value)
    require(not flags, f"--like keeps the model's circuit, which {flags} would change")
    new, kept = (", ".join(f'"{label}"' for label in each) for each in (labels, old.labels))
    same = old.record["options"]["good_only"] or len(labels) == len(old.labels)
    require(same, f"--like keeps the number of classes: the model has {kept}, and the parts {new}")


def seen_by_stage(old: Inspector, examples: Examples) -> list[str]:
    """A note, if the old model's cell stage learned from these parts. It is baked, so no fold can unlearn them."""
    seen = int(trained_on(old, examples.words).sum()) if cell_score(old.source) else 0
    cause = f"{seen} of these parts taught the model's cell scores, which --like keeps."
    return [f"{cause} So the figures and the threshold are too kind: evaluate on new parts."] * bool(seen)
