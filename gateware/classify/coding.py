"""Coding: from wide features to the few bits that a machine reads."""

import numpy as np

from ...models.classify.coding import Coding
from ..pipeline import Timed
from .arithmetic import saturated, shifted_down, subtract
from .circuit import Circuit, constant, signed_span
from .tables import READ, row_at
from .words import Words


def baked_coding(c: Circuit, coding: Coding, x: list[Timed]) -> list[Timed]:
    """Each code from adders of its own."""
    codes = []
    for pick, offset, gain, shift in np.stack([coding.picks, coding.offsets, coding.gains, coding.shifts], 1).tolist():
        scaled = c.weighted_sum([(gain, x[pick])], -offset * gain).shifted_right(shift) if gain else constant(0)
        codes.append(saturated(c, scaled, coding.bits))
    return codes


def folded_coding(c: Circuit, coding: Coding, words: Words) -> Words:
    """A code a clock, from one multiplier. Each word passes as often as any feature is picked."""
    picks, steps = coding.picks, words.steps
    places = words.places[picks] + np.arange(len(picks)) - np.searchsorted(picks, picks)
    reach = max(1, int((coding.source.bounds[1][picks] - coding.offsets).max())).bit_length()
    if c.room:
        reach, least_shift = c.room.offset_bits, 0
        most_shift = min(62, reach + c.room.gain_bits)
        room = [(0, 1), signed_span(c.room.offset_bits), (0, 2**c.room.gain_bits - 1), (0, most_shift)]
    else:  # a difference so great that every code saturates needs no more bits
        scales = zip(coding.gains.tolist(), coding.shifts.tolist(), strict=True)
        reach = min(reach, max(((2 ** (coding.bits + s) - 1) // g + 1).bit_length() if g else 1 for g, s in scales))
        least_shift, most_shift, room = int(coding.shifts.min()), 62, None
    shifts = np.minimum(coding.shifts, most_shift) - least_shift
    columns = [np.ones_like(picks), coding.offsets, coding.gains, shifts]
    table = words.by_step(columns, [0, *(int(column[0]) for column in columns[1:])], places)
    picked, offset, gain, shift = row_at(c, steps.index, table, room)

    difference = saturated(c, subtract(c, words.word, offset), reach)
    scaled = c.multiply(difference, gain).shifted_right(least_shift)
    code = shifted_down(c, scaled, shift, coding.bits)
    present = Timed(c.later(steps.valid, READ).value & c.at(picked, READ), READ, 0, 1)
    time = max(code.time, READ)
    word = Timed(c.at(code, time), time, 0, 2**coding.bits - 1)
    return Words(word, present, places, steps)
