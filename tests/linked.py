"""Small models and pipes for the tests of the link."""

from functools import cache

import numpy as np
from random_inspectors import inspector_of, random_guard, random_machine, row_of

from flawgate.gateware.plan import Plan
from flawgate.models.classify.kernels import Linear
from flawgate.models.classify.room import keep_room
from flawgate.models.vision.measures import Measure, Measures
from flawgate.models.vision.operators import sobel
from flawgate.models.vision.pixels import Camera, Pixels
from flawgate.sim.virtual_board import VirtualBoard

ROW_PLAN = Plan(lanes=1, span=1, reloadable=True)
"""Slower than a byte a clock, so that the board's buffer fills."""
FRAME_PLAN = Plan(max_frame=(1024, 1024))


@cache
def row_model(seed=0, boxes=4):
    """Models of different seeds have one shape. A row is 10 bytes, with a field across the 64th bit."""
    rng = np.random.default_rng(seed)
    source = row_of([(0, 255), (-40, 5000), (0, 1), (3, 100), (0, 2**30), (-9, 2**12), (0, 9)])
    weights = rng.integers(1, 100, (source.size, 1))
    score = Linear(source, weights, -source.bounds[1] @ weights // 2)  # each row has its own, which shows any mix-up
    model = inspector_of(score, random_machine(rng, "boxes", source, boxes, 1), guards=(random_guard(rng, source),))
    return keep_room(model.but(labels=("good", "flawed"), good="good"), like=row_model() if seed else None)


def rows(count, seed=0):
    lows, highs = row_model().source.bounds
    return np.random.default_rng(seed).integers(lows, highs + 1, (count, len(lows)))


@cache
def frame_model(bits=8, channels=1):
    """Calls a frame flawed if it is bright. Its score depends on where every pixel is."""
    camera = Camera(bits, channels)
    first, last = Pixels(camera), Pixels(camera, channels - 1)
    source = Measures((Measure("level", first, "mean"), Measure("edges", sobel(last), "mean")))
    machine = Linear(source, np.array([[64], [1]]), np.array([0]))
    return inspector_of(machine, threshold=2 ** (bits + 13)).but(labels=("good", "flawed"), good="good")


def frames(count, size=(20, 12), seed=0, bits=8, channels=1):
    """Dark and bright in turn, each a pixel narrower than the last, down to two thirds of ``size``."""
    rng, (width, height), half = np.random.default_rng(seed), size, 2 ** (bits - 1)
    shapes = [(height, width - k % (width // 3 + 1), channels) for k in range(count)]
    made = [rng.integers(half // 2, size=shape) + k % 2 * half for k, shape in enumerate(shapes)]
    return [frame.astype(np.uint8 if bits == 8 else np.uint16) for frame in made]


class Pipe(VirtualBoard):
    """A virtual board behind a cable that drops, flips, repeats or inserts a share of the bytes, and stalls."""

    def __init__(self, inspector, plan, damage=0.0, stalls=0.0, seed=0, **options):
        super().__init__(inspector, plan, **options)
        self.damage, self.stalls, self.rng = damage, stalls, np.random.default_rng(seed)
        self.damaged, self.plugged, self.idled = [0, 0], True, 0.0
        self.held = [b"", b""]

    def now(self):
        return super().now() + self.idled

    def exchange(self, content, wait):
        arrived = self.carry(1, super().exchange(self.carry(0, content), wait and not any(self.held)))
        self.idled += 0.001 * (not arrived)
        return arrived

    def carry(self, way, content):
        content = bytearray(content if self.plugged else b"")
        count = self.rng.binomial(len(content), self.damage)
        for place in sorted(self.rng.choice(len(content), count, replace=False), reverse=True) if count else ():
            byte, other = content[place], self.rng.integers(1, 256)
            content[place : place + 1] = ([], [byte ^ other], [byte, byte], [other - 1, byte])[self.rng.integers(4)]
        self.damaged[way] += count
        content = self.held[way] + content
        passed = self.rng.integers(len(content) + 1) if self.rng.random() < self.stalls else len(content)
        self.held[way] = content[passed:]
        return bytes(content[:passed])
