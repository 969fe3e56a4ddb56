"""The decision: from the machines' sums and the guards to an outcome, a score and a reason."""

from typing import Any, NamedTuple

import numpy as np
from amaranth.hdl import Mux

from ...models.classify.decision import BAD_FRAME, TWO_WAY, UNKNOWN, Decision
from ..pipeline import Timed
from .arithmetic import add, subtract
from .circuit import Circuit, bits, constant, moved, span_of
from .logic import Logic
from .sums import Sums
from .tables import row_at


class Result(NamedTuple):
    """Its values are logic that still needs a register."""

    time: int
    outcome: Any
    score: Any
    reason: Any


class Candidate(NamedTuple):
    value: Timed
    place: Timed


def decide(c: Circuit, decision: Decision, machines: list[Sums], fired: list[Timed], bad: Timed) -> Result:
    """``fired`` has a flag for each guard. Sums that come over several clocks share one comparator."""
    if decision.rule == "vote":
        machines = [_votes(c, decision, machines)]
    least, apart = decision.prefers_least, decision.apart
    rival = _best(c, machines, least, apart)
    if apart is None:
        assert rival
        best, score = rival, rival.value
    else:
        score = own = _sum(machines, apart)
        best = rival or Candidate(own, constant(1))
        if rival and decision.rule != "threshold":
            own = c.hold(own, max(own.time, rival.value.time))
            score = subtract(c, own, rival.value) if least else subtract(c, rival.value, own)
        if rival and decision.good is not None:
            best = _better(c, Candidate(own, constant(apart)), rival, least, by_place=True)

    outcome, unknown = best.place, constant(0)
    if decision.rule in TWO_WAY:
        flaw = add(c, outcome, constant(int(decision.rule == "any")))
        above = _above(c, decision, score)
        outcome = above
        if flaw.high > 1:
            both = [c.hold(value, max(above.time, flaw.time)) for value in (above, flaw)]
            outcome = c.step(lambda a, f: Mux(a, f, 0), both, 0, flaw.high, 1)
    elif decision.threshold is not None:
        above = _above(c, decision, best.value)
        unknown = above if least else c.flag(lambda a: ~a, [above], 1)
    return _with_reason(c, decision, outcome, score, [bad, *fired, unknown])


def _with_reason(c: Circuit, decision: Decision, outcome: Timed, score: Timed, causes: list[Timed]) -> Result:
    time = max(value.time for value in (outcome, score, *causes))
    outcome, *causes = (c.hold(value, time) for value in (outcome, *causes))
    if not any(cause.high for cause in causes):
        return Result(time, outcome.value, c.hold(score, time).value, 0)
    codes = [BAD_FRAME, *(decision.reasons.index(guard.reason) for guard in decision.guards), UNKNOWN]
    passes_only = [False, *(guard.passes_only for guard in decision.guards), False]

    def first_cause(outcome: Any, *causes: Any) -> Any:
        reason: Any = 0
        for cause, code, only in reversed(list(zip(causes, codes, passes_only, strict=True))):
            reason = Mux(cause & (outcome == (decision.good or 0)) if only else cause, code, reason)
        return reason

    reason = c.step(first_cause, [outcome, *causes], 0, max(codes), len(causes)).value
    kept, scored, bad = (c.hold(value, time + 1).value for value in (outcome, score, causes[0]))
    return Result(time + 1, Mux(reason.any(), decision.outcomes, kept), Mux(bad, 0, scored), reason)


def _above(c: Circuit, decision: Decision, value: Timed) -> Timed:
    assert decision.threshold is not None
    cut = min(max(decision.threshold, value.low - 1), value.high)
    if c.room:
        (threshold,) = row_at(c, constant(0), np.array([[cut]], object), (value.low - 1, value.high))
        return c.flag(lambda x, t: x > t, [value, threshold], bits(value) + 2)
    if c.interval > 1 or bits(value) > 16:
        return c.flag(lambda x: x > cut, [value], bits(value) + 2)
    logic = Logic(c)
    return logic.timed(logic.above(value, cut))


def _sum(machines: list[Sums], place: int) -> Timed:
    for sums in machines:
        if place < sums.size:
            beat, lane = divmod(place, len(sums.values))
            return moved(sums.values[lane], sums.values[lane].time + beat)
        place -= sums.size
    raise IndexError(place)


def _votes(c: Circuit, decision: Decision, machines: list[Sums]) -> Sums:
    wins: list[Timed] = []
    for sums in machines:
        positive = [c.flag(lambda x: x > 0, [value], bits(value) / 3 + 1) for value in sums.values]
        last = max(flag.time for flag in positive) + sums.beats - 1
        beats = [Timed(c.at(flag, last - beat), last, 0, 1) for beat in range(sums.beats) for flag in positive]
        wins += beats[: sums.size]
    time = max(win.time for win in wins)
    wins = [c.hold(win, time) for win in wins]
    votes = []
    for each in range(decision.outcomes):
        terms = [
            (1 if each == pair[0] else -1, win) for pair, win in zip(decision.pairs, wins, strict=True) if each in pair
        ]
        votes.append(c.weighted_sum(terms, each).within(0, decision.outcomes - 1))
    return Sums(votes, len(votes))


def _best(c: Circuit, machines: list[Sums], least: bool, without: int | None) -> Candidate | None:
    """The first of the greatest or least sums, other than the one at ``without``."""
    candidates, start = [], 0
    for sums in machines:
        if sums.beats > 1:
            candidates.append(_best_over_beats(c, sums, start, least, without))
        else:
            candidates += [Candidate(v, constant(k)) for k, v in enumerate(sums.values, start) if k != without]
        start += sums.size
    if not candidates:
        return None
    time = max(each.value.time for each in candidates)
    return _knock_out(c, [Candidate(*(c.hold(part, time) for part in each)) for each in candidates], least)


def _best_over_beats(c: Circuit, sums: Sums, start: int, least: bool, without: int | None) -> Candidate:
    lanes, values = len(sums.values), list(sums.values)
    if without is not None and start <= without < start + sums.size:
        low, high = span_of(values)
        worst = high + 1 if least else low - 1
        spare = range(sums.size, sums.beats * lanes) if without == start + sums.size - 1 else ()
        for beat, lane in (divmod(place, lanes) for place in (without - start, *spare)):
            value = values[lane]
            skipped = moved(c.pulse(value.time + beat), value.time)
            values[lane] = c.step(lambda x, s: Mux(s, worst, x), [value, skipped], min(low, worst), max(high, worst), 1)
    best = _knock_out(c, [Candidate(value, constant(k)) for k, value in enumerate(values, start)], least)
    time = best.value.time
    first, base = c.pulse(time), c.count(time, sums.beats, stride=lanes)

    def wins(old: Any, first: Any, new: Any) -> Any:
        return first | (new < old if least else new > old)

    span, last = (best.value.low, best.value.high), start + sums.beats * lanes - 1
    value = c.gather(
        lambda old, f, new: Mux(wins(old, f, new), new, old), [first, best.value], span, bits(best.value) + 3
    )
    place = c.gather(
        lambda old, f, new, b, lane: Mux(wins(value.value, f, new), b + lane, old),
        [first, best.value, base, best.place],
        (0, last),
        last.bit_length(),
    )
    return Candidate(moved(value, time + sums.beats), moved(place, time + sums.beats))


def _knock_out(c: Circuit, candidates: list[Candidate], least: bool) -> Candidate:
    if len(candidates) == 1:
        return candidates[0]
    half = 2 ** ((len(candidates) - 1).bit_length() - 1)
    return _better(c, _knock_out(c, candidates[:half], least), _knock_out(c, candidates[half:], least), least)


def _better(c: Circuit, a: Candidate, b: Candidate, least: bool, by_place: bool = False) -> Candidate:
    """A tie goes to ``a``, or with ``by_place`` to the lower place."""

    def b_wins(x: Any, y: Any, p: Any, q: Any) -> Any:
        return (y < x if least else y > x) | ((x == y) & (q < p) if by_place else 0)

    operands = [a.value, b.value, a.place, b.place]
    width = max(bits(a.value), bits(b.value))
    value = c.step(lambda x, y, p, q: Mux(b_wins(x, y, p, q), y, x), operands, *span_of(operands[:2]), 2 * width + 2)
    place = c.step(lambda x, y, p, q: Mux(b_wins(x, y, p, q), q, p), operands, *span_of(operands[2:]), bits(b.place))
    return Candidate(value, place)
