"""Streams whole frames into a compiled core as fast as it takes them. Icarus would need minutes for a megapixel."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from amaranth.hdl import Cat, EnableInserter, Module, Signal, Value

from flawgate.gateware.layouts import SIDE_BITS
from flawgate.sim.bench import unpack
from flawgate.sim.circuit import Circuit
from flawgate.sim.stimulus import Beats

WORD = 32
PATIENCE = 100_000
"""Clocks after the last beat."""


@dataclass
class Seen:
    """The beats of a stream, as lists of their fields, and the clock of each."""

    beats: list[list[int]] = field(default_factory=list)
    clocks: list[int] = field(default_factory=list)


def streamed(
    key: str, core: Any, watch: Sequence[Any], frames: Sequence[Beats], results: int
) -> tuple[Any, list[Seen]]:
    """The clock on which each beat was taken, and what passed on ``core.o`` and on each stream to ``watch``."""
    streams = [core.o, *watch]
    inputs = Cat(core.i.valid, core.width, core.height, core.i.payload)
    outputs = Cat(core.i.ready, *(Cat(each.valid & each.ready, each.payload) for each in streams))
    words = -(-max(len(inputs), len(outputs)) // WORD) + 2
    circuit = Circuit(key, lambda: _through_words(core, inputs, outputs, words))

    offers = [
        1 | (width | height << SIDE_BITS | payload << 2 * SIDE_BITS) << 1
        for frame in frames
        for payload, width, height in zip(frame.payloads, frame.widths, frame.heights, strict=True)
    ]
    taken, seen, clock = [], [Seen() for _ in streams], 0
    while len(taken) < len(offers) or len(seen[0].beats) < results:
        offer = offers[len(taken)] if len(taken) < len(offers) else 0
        answer = circuit.play(np.frombuffer(offer.to_bytes(4 * words, "little"), np.uint32))
        bits = int.from_bytes(answer[:-2].tobytes(), "little")
        if offer & bits & 1:
            taken.append(clock)
        for each, passed in zip(streams, seen, strict=True):
            bits, width = bits >> 1, len(Value.cast(each.payload))
            if bits & 1:
                passed.beats.append(unpack(each.payload.shape(), bits >> 1 & 2**width - 1))
                passed.clocks.append(clock)
            bits >>= width
        clock += 1
        assert clock < (taken[-1] if taken else 0) + PATIENCE, "the core has stopped"
    return taken, seen


def _through_words(core: Any, inputs: Any, outputs: Any, words: int) -> tuple[Module, Any, Any]:
    """The core gets one clock in ``words``. In the others its ports pass through the simulator's, a word each."""
    m = Module()
    word, turn, given = Signal(WORD), Signal(range(words)), Signal(WORD * (words - 1))
    m.submodules.core = EnableInserter(turn == words - 1)(core)
    m.d.sync += [turn.eq((turn + 1) * (turn != words - 1)), given.eq(Cat(given[WORD:], word))]
    m.d.comb += [inputs.eq(given), core.o.ready.eq(1)]
    return m, word, outputs.word_select(turn, WORD)
