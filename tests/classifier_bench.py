"""Runs a classifier under cocotb and holds it to the golden model."""

import numpy as np

from flawgate.gateware.classify.classifier import Classifier
from flawgate.models.classify.decision import BAD_FRAME
from flawgate.sim.bench import Run, pack, run_bench, unpack


def beats_of(circuit, features, bad):
    layout = circuit.i.payload.shape()
    if not circuit.inspector.takes_frames:
        return [pack(layout, row) for row in features]
    return [pack(layout, [word, flag]) for row, flag in zip(features, bad, strict=True) for word in row]


def check_classifier(inspector, plan, features, golden=None):
    """Results and timing at full rate, then a reset with parts inside, then results under gaps and stalls."""
    circuit = Classifier(inspector, plan)
    expected = (golden or inspector).decide(features)
    bad = (np.arange(len(features)) % 5 == 3) & inspector.takes_frames
    expected[bad] = inspector.decision.outcomes, 0, BAD_FRAME
    beats = beats_of(circuit, features, bad)
    each = len(beats) // len(features)
    runs = [Run(beats, len(features)), Run(beats[: 2 * each + 1], 0), Run(beats, len(features), gaps=0.3, stalls=0.6)]
    flat_out, _, disturbed = run_bench(circuit, runs, patience=circuit.latency + 500)
    for seen in flat_out, disturbed:
        results = [unpack(circuit.o.payload.shape(), bits) for bits in seen.beats["o"]]
        assert results == expected.tolist()
    taken, given = np.array(flat_out.clocks["i"][::each]), np.array(flat_out.clocks["o"])
    assert set(np.diff(taken)) == {circuit.clocks_per_decision}
    assert set(given - taken) == {circuit.latency}
