"""The core: a whole inspector as one component."""

from typing import Any

from amaranth.hdl import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ..models.inspector import Inspector
from ..models.vision.measures import Measures
from .classify.classifier import Classifier
from .layouts import result_layout, vector_layout
from .plan import Plan
from .vision.features import Features


class Core(wiring.Component):
    """Gives one result on ``o`` for each part on ``i``, in order, and holds it while ``o`` stalls.

    A row is one beat. A frame is a stream of beats, whose ``width`` and ``height`` are sampled with its first.
    A reloadable plan adds the classifier's ``load`` and ``loaded``.
    """

    i: Any
    o: Any
    width: Any
    height: Any
    load: Any
    loaded: Any

    def __init__(self, inspector: Inspector, plan: Plan | None = None) -> None:
        self.inspector, self.plan = inspector, plan or Plan()
        source = inspector.source
        self.features = Features(source, self.plan) if isinstance(source, Measures) else None
        self.classifier = Classifier(inspector, self.plan)
        if self.features:
            members = {name: self.features.signature.members[name] for name in ("i", "width", "height")}
        else:
            members = {"i": In(stream.Signature(vector_layout(source)))}
        if self.plan.reloadable:
            members |= {name: self.classifier.signature.members[name] for name in ("load", "loaded")}
        super().__init__({**members, "o": Out(stream.Signature(result_layout(inspector.decision)))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.classifier = self.classifier
        if self.features:
            m.submodules.features = self.features
            m.d.comb += [self.features.width.eq(self.width), self.features.height.eq(self.height)]
            wiring.connect(m, self.features.o, self.classifier.i)
        wiring.connect(m, wiring.flipped(self.i), (self.features or self.classifier).i)
        wiring.connect(m, self.classifier.o, wiring.flipped(self.o))
        if self.plan.reloadable:
            wiring.connect(m, wiring.flipped(self.load), self.classifier.load)
            m.d.comb += self.loaded.eq(self.classifier.loaded)
        return m
