from typing import Any

import numpy as np
import pytest
from amaranth.hdl import Module
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from classifier_bench import beats_of
from random_inspectors import (
    KINDS,
    inspector_of,
    measures_of,
    random_coding,
    random_guard,
    random_machine,
    row_of,
    values_of,
)

from flawgate.gateware.classify.classifier import Classifier
from flawgate.gateware.classify.design import load_image
from flawgate.gateware.plan import Plan
from flawgate.models.classify.decision import BAD_FRAME
from flawgate.models.classify.room import keep_room
from flawgate.sim.bench import Run, run_bench, unpack

ROW = row_of([(0, 255), (-50, 50), (0, 4000), (0, 7)])


class SharedInput(wiring.Component):
    """A classifier whose parts and loads come on one stream, as the bench gives them."""

    i: Any
    o: Any

    def __init__(self, classifier):
        self.classifier = classifier
        layout = data.StructLayout({"loads": 1, "bits": max(9, classifier.i.payload.shape().size)})
        super().__init__({"i": In(stream.Signature(layout)), "o": Out(stream.Signature(classifier.o.payload.shape()))})

    def elaborate(self, platform):
        m = Module()
        m.submodules.classifier = inner = self.classifier
        for port, chosen in (inner.load, self.i.payload.loads), (inner.i, ~self.i.payload.loads):
            m.d.comb += [port.payload.eq(self.i.payload.bits), port.valid.eq(self.i.valid & chosen)]
            with m.If(chosen):
                m.d.comb += self.i.ready.eq(port.ready)
        wiring.connect(m, inner.o, wiring.flipped(self.o))
        return m


def trained(seed, kind, source, entries, like=None):
    rng = np.random.default_rng(seed)
    machine = random_machine(rng, kind, random_coding(np.random.default_rng(seed), source, 3, 8), entries, 3)
    threshold = int(np.median(inspector_of(machine).decide(values_of(rng, source, 20))[:, 1]))
    inspector = inspector_of(machine, threshold=threshold, guards=(random_guard(rng, source),))
    return keep_room(inspector, like, entries=9)


def loading(image):
    return [(byte | (place == 0) << 8) << 1 | 1 for place, byte in enumerate(image)]


def play(built, plan, features, runs):
    """Each run is a list of images, and of None for the features. Gives each run's results."""
    circuit = Classifier(built, plan)
    parts = [beat << 1 for beat in beats_of(circuit, features, [0] * len(features))]
    scripts = [[beat for item in run for beat in (parts if item is None else loading(item))] for run in runs]
    counts = [run.count(None) * len(features) for run in runs]
    seen = run_bench(SharedInput(circuit), [Run(*each, 0.1, 0.3) for each in zip(scripts, counts, strict=True)])
    return [[unpack(circuit.o.payload.shape(), bits) for bits in each.beats["o"]] for each in seen]


@pytest.mark.parametrize(
    ("kind", "source", "lanes", "span"),
    [*((kind, ROW, 2, 2) for kind in KINDS[:5]), ("kernels", ROW, 9, None), ("kernels", measures_of(4), 1, 1)],
)
def test_a_loaded_model_decides_from_the_next_part_on_and_outlasts_a_reset(kind, source, lanes, span):
    plan, old = Plan(lanes=lanes, span=span, reloadable=True, soft=lanes // 3), trained(1, kind, source, 5)
    new = trained(2, kind, source, 8, like=old)
    features = values_of(np.random.default_rng(0), source, 10)
    before, after = old.decide(features).tolist(), new.decide(features).tolist()
    assert before != after
    assert play(old, plan, features, [[None, load_image(new, plan), None], [None]]) == [before + after, after]


def test_no_part_is_decided_after_a_load_that_is_cut_short_or_for_another_circuit():
    plan, old = Plan(reloadable=True), trained(1, "kernels", ROW, 5)
    features, image = values_of(np.random.default_rng(0), ROW, 2), load_image(old, plan)
    foreign = load_image(old, Plan(lanes=2, reloadable=True)) + bytes(len(image))
    runs = [[image[:-1], None], [None], [image[:1], None], [image[:40], image, None], [foreign, None], [image, None]]
    rejected, decided = [[old.decision.outcomes, 0, BAD_FRAME]] * len(features), old.decide(features).tolist()
    assert play(old, plan, features, runs) == [rejected, rejected, rejected, decided, rejected, decided]
