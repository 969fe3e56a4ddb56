"""The shape of an inspector: all that a reloadable circuit fixes, and that a retrained model must keep."""

import hashlib
from typing import Any, NamedTuple

import numpy as np

from ..errors import require
from ..inspector import Inspector
from ..stage import WIDEST, Vector, in_order
from ..vision.measures import Measures
from .boxes import Boxes
from .coding import Coding
from .decision import Decision
from .kernels import Kernels, Linear
from .row import Row


class Room(NamedTuple):
    """The ranges and counts that a reloadable circuit holds. Widths include a sign, except that of the gains."""

    score_low: int
    score_high: int
    sum_bits: int
    weight_bits: int
    offset_bits: int
    gain_bits: int
    entries: tuple[int, ...]
    """For each machine, its boxes or vectors."""


def room_of(decision: Decision) -> Room:
    """The room that the decision keeps, or else just what it needs."""
    needs = _needs(decision)
    room = Room(*decision.room) if decision.room else needs
    _require_fit(needs, room)
    return room


def keep_room(inspector: Inspector, like: Inspector | None = None, entries: int = 0) -> Inspector:
    """The same inspector in the shape of ``like``, or with room to spare and at least ``entries`` in each machine."""
    decision = inspector.decision
    needs = _needs(decision)
    if like is None:
        counts = [
            count if isinstance(machine, Linear) else max(count, entries)
            for machine, count in zip(decision.machines, needs.entries, strict=True)
        ]
        # Retraining may move each sum by a few bits, and may fill every spare entry.
        spare = 3 + max((count - 1) // used for count, used in zip(counts, needs.entries, strict=True)).bit_length()
        sum_bits = min(WIDEST + 1, needs.sum_bits + spare)
        top = max(2 ** (sum_bits - (decision.rule == "threshold")), decision.outcomes) - 1
        widths = _whole(needs.weight_bits), needs.offset_bits + 2, _whole(needs.gain_bits)
        room = Room(-top - 1, top, sum_bits, *widths, tuple(counts))
    else:
        room = room_of(like.decision)
        for (what, new), (_, old) in zip(_frame(inspector).items(), _frame(like).items(), strict=True):
            require(new == old, f"the new model differs from the one that it must replace in {what}")
        _require_fit(needs, room)
    return inspector.but(decision=decision.but(room=tuple(room)))


def shape_hash(inspector: Inspector) -> bytes:
    """32 bytes that are equal for two inspectors when one can be loaded into the other's circuit."""
    return hashlib.sha256(repr((_frame(inspector), tuple(room_of(inspector.decision)))).encode()).digest()


def entries_of(machine: Any) -> int:
    """Its boxes or vectors; for a linear model, its features."""
    return len(machine.weights if isinstance(machine, Boxes | Kernels | Linear) else machine.vectors)


def _require_fit(needs: Room, room: Room) -> None:
    require(len(needs.entries) == len(room.entries), "the model keeps room for another number of machines")
    for count, capacity in zip(needs.entries, room.entries, strict=True):
        require(count <= capacity, f"the model has {count} entries, and there is room for {capacity}")
    for what, need, kept in zip(("sums", "weights", "offsets", "gains"), needs[2:6], room[2:6], strict=True):
        require(need <= kept, f"the model's {what} need {need} bits, and there is room for {kept}")


def _needs(decision: Decision) -> Room:
    stages = in_order([decision], stop=lambda stage: isinstance(stage, Row | Measures))
    codings = [stage for stage in stages if isinstance(stage, Coding)]
    weighted = [stage for stage in stages if isinstance(stage, Boxes | Kernels | Linear)]
    return Room(
        *decision.score_span,
        _signed_bits([end for machine in decision.machines for end in machine.bounds]),
        _signed_bits([machine.weights for machine in weighted]),
        _signed_bits([end for coding in codings for end in (coding.offsets, coding.source.bounds[1][coding.picks])]),
        _signed_bits([coding.gains for coding in codings]) - 1,
        tuple(entries_of(machine) for machine in decision.machines),
    )


def _signed_bits(arrays: list[Any]) -> int:
    return 1 + max((int(np.maximum(array, ~array).max()).bit_length() for array in arrays), default=0)


def _whole(bits: int) -> int:
    """Rounded up to where a multiplier or a memory costs no more."""
    return bits if 16 < bits <= 18 else max(4, -(-bits // 4) * 4)


def _frame(inspector: Inspector) -> dict[str, Any]:
    """All that no load can change, under the name that an error gives it."""
    source, decision, stages = inspector.source, inspector.decision, inspector.stages

    def outline(stage: Vector) -> Any:
        fixed = ("bits", "nearest", "kernel_bits", "segment_bits", "reason", "passes_only")
        read = stages.index(stage.parts()["source"])
        return stage.kind, stage.size, read, [getattr(stage, name, None) for name in fixed]

    return {
        "its recipe or columns": source.digest if inspector.takes_frames else np.stack(source.bounds).tolist(),
        "its coded features": [(outline(stage), stage.repeats) for stage in stages if isinstance(stage, Coding)],
        "its machines or their classes": [outline(machine) for machine in decision.machines],
        "its guards": [outline(guard) for guard in decision.guards],
        "its decision rule": (decision.rule, decision.good, decision.threshold is None),
    }
