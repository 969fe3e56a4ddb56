"""An inspector in the user's own names and units."""

from typing import Any

import numpy as np

from .classify.boxes import Boxes
from .classify.coding import Coding
from .classify.guard import Guard
from .classify.kernels import Kernels, Linear, Templates
from .classify.row import CategoryColumn, IntegerColumn, RankColumn, Row
from .inspector import Inspector
from .stage import Vector


def describe(inspector: Inspector, most_boxes: int | None = None) -> dict[str, Any]:
    """JSON values. Of each comparator array it lists the first ``most_boxes`` boxes."""
    source, decision = inspector.source, inspector.decision
    if isinstance(source, Row):
        codings = [
            each.describe() + f"; empty = {each.missing}" * (each.missing is not None) for each in source.columns
        ]
    else:
        codings = [f"{each.statistic}, in steps of {each.unit:.4g}" for each in source.measures]
    names, first, machines = _sum_names(inspector), 0, []
    for machine in decision.machines:
        machines.append(_machine(machine, names[first : first + machine.size], inspector.score_unit, most_boxes))
        first += machine.size
    return {
        "hash": inspector.hash.hex(),
        "takes": "frames" if inspector.takes_frames else "rows",
        "labels": list(inspector.labels),
        "good": inspector.good,
        "features": [
            {"name": name, "bits": bits, "coding": coding}
            for name, bits, coding in zip(source.word_names, _bits(source), codings, strict=True)
        ],
        "machines": machines,
        "decision": _decision(inspector),
        "guards": [
            {"reason": guard.reason, "passes_only": guard.passes_only, "keeps": _guard(guard)}
            for guard in decision.guards
        ],
    }


def _bits(vector: Vector) -> list[int]:
    ends = zip(*(side.tolist() for side in vector.bounds), strict=True)
    return [_width(low, high) for low, high in ends]


def _width(low: int, high: int) -> int:
    return max(1, max(high, -low - 1).bit_length() + (low < 0))


def _sum_names(inspector: Inspector) -> list[str]:
    decision, labels = inspector.decision, [str(label) for label in inspector.labels]
    if decision.rule == "vote":
        return [f"{labels[first]} against {labels[second]}" for first, second in decision.pairs]
    return {"threshold": ["score", *labels[1:]], "any": labels[1:]}.get(decision.rule, labels)


def _machine(machine: Any, names: list[str], unit: float, most_boxes: int | None) -> dict[str, Any]:
    widths = {"input": max(_bits(machine.source))}
    found: dict[str, Any] = {"kind": machine.kind, "sums": names, "bits": widths}
    if isinstance(machine, Boxes | Kernels | Linear):
        widths["weight"] = _width(int(machine.weights.min()), int(machine.weights.max()))
        found |= {
            "entries": len(machine.weights),
            "bias": dict(zip(names, (machine.bias * unit).tolist(), strict=False)),
        }
    if isinstance(machine, Kernels):
        widths["kernel"] = machine.kernel_bits
    if isinstance(machine, Templates):
        found["entries"] = len(machine.vectors)
    if isinstance(machine, Boxes):
        found["nearest"] = machine.nearest
        found["boxes"] = [
            {
                "if": _conditions(machine.source, lows, highs),
                "adds": {name: weight * unit for name, weight in zip(names, weights.tolist(), strict=False) if weight},
            }
            for lows, highs, weights in zip(machine.lows[:most_boxes], machine.highs, machine.weights, strict=False)
        ]
    widths["sum"] = max(_bits(machine))
    return found


def _decision(inspector: Inspector) -> str:
    decision, labels = inspector.decision, inspector.labels
    level = f"{(decision.threshold or 0) * inspector.score_unit:.6g}"
    if decision.rule == "vote":
        return "the class that wins most pairs"
    if decision.rule in ("argmax", "argmin"):
        most, beyond = ("least", "above") if decision.prefers_least else ("greatest", "not above")
        return f"the class with the {most} sum" + f"; unknown if that is {beyond} {level}" * (
            decision.threshold is not None
        )
    score = {"any": "the greatest sum", "nearest": f"the distance to {labels[0]}, less the least other,"}
    otherwise = labels[1] if len(labels) == 2 else "the likeliest flaw"
    return f"{otherwise} if {score.get(decision.rule, 'the score')} is above {level}, else {labels[0]}"


def _guard(guard: Guard) -> list[str]:
    return _conditions(guard.source, guard.lows, guard.highs)


def _conditions(vector: Any, lows: Any, highs: Any) -> list[str]:
    least, greatest = vector.bounds
    closed = np.flatnonzero((lows > least) | (highs < greatest)).tolist()
    return [_condition(vector, place, int(lows[place]), int(highs[place])) for place in closed]


def _condition(vector: Any, place: int, low: int, high: int) -> str:
    """That word ``place`` lies in ``low``..``high``, said of the value that it comes from."""
    least, greatest = (int(side[place]) for side in vector.bounds)
    if isinstance(vector, Coding):
        pick, offset, gain, shift = (
            int(each[place]) for each in (vector.picks, vector.offsets, vector.gains, vector.shifts)
        )
        first, last = (int(side[pick]) for side in vector.source.bounds)

        def first_word(code: int) -> int:
            return offset - (-(code << shift) // max(gain, 1))

        low, high = first_word(low) if low > least else first, first_word(high + 1) - 1 if high < greatest else last
        return _condition(vector.source, pick, low, high)
    if not isinstance(vector, Row):
        unit = vector.measures[place].unit
        return _between(
            vector.names[place], low * unit if low > least else None, high * unit if high < greatest else None
        )
    column: Any = vector.columns[place]
    first, last = column.span
    if isinstance(column, CategoryColumn):
        text = _among(column, low, high)
    elif low > last or high < first:
        text = ""
    elif isinstance(column, IntegerColumn):
        text = _between(column.name, low if low > first else None, high if high < last else None)
    else:
        top = column.thresholds.item if isinstance(column, RankColumn) else lambda word: column.value_of(word + 0.5)
        text = _between(column.name, top(low - 1) if low > first else None, top(high) if high < last else None, "<")
    if column.missing is not None and low <= column.missing <= high:
        return f"{text} (or empty)" if text else f"{column.name} is empty"
    return text or f"{column.name} has no value that fits"


def _between(name: str, low: float | None, high: float | None, sign: str = "<=") -> str:
    def text(value: float) -> str:
        return str(value) if isinstance(value, int) else f"{value:.7g}"

    if low is not None and low > 1e308:
        return ""
    if high is None or high > 1e308:
        return f"{name} is present" if low is None else f"{name} {sign.replace('<', '>')} {text(low)}"
    if low == high:
        return f"{name} = {text(high)}"
    return f"{name} <= {text(high)}" if low is None else f"{text(low)} {sign} {name} <= {text(high)}"


def _among(column: CategoryColumn, low: int, high: int) -> str:
    others = column.other is not None and low <= column.other <= high
    named = [
        each for each, word in zip(column.categories, column.known, strict=True) if (low <= word <= high) != others
    ]
    if others:
        return f"{column.name} is not {' or '.join(named)}" if named else f"{column.name} is present"
    return f"{column.name} is {' or '.join(named)}" if named else ""


def history(inspector: Inspector) -> str:
    """How the model was made, and how it scored then."""
    if "import" in inspector.record:
        return import_summary(inspector)
    if "method" not in inspector.record:
        return "It holds no record of how it was made."
    from .training.summary import summary

    return summary(inspector)


def import_summary(inspector: Inspector) -> str:
    report = inspector.record["import"]
    changed, probes = report["changed"], report["probes"]
    counts = f"{changed['sample_rows']} of {report['sample_rows']:,} sample rows"
    if probes:
        others = f"{changed['strays']} far from them" + f", {changed.get('on_thresholds')} on thresholds" * isinstance(
            inspector.decision.machines[0], Boxes
        )
        counts += f"; of {probes:,} probes of each kind, {changed['between']} between them, {others}"
    return (
        f"Compiled from {report['estimator']}. Scores always lie within {report['score_bound']:.3g} of its own.\n"
        f"Changed decisions: {counts if probes else 'none, on any input'}."
    )
