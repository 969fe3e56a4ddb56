"""The running sums, counts and extremes of a frame. Cost: a tree over the lanes and one accumulator each."""

from amaranth.hdl import Mux, Signal

from ..layouts import shape_of
from ..pipeline import Pipeline, Timed
from .scan import Lanes, at_least
from .schedule import Tally


def build_tally(pipe: Pipeline, tally: Tally, mask: Lanes, lanes: Lanes, pixels: int) -> Timed:
    """The accumulator, wide enough for ``pixels`` pixels. It starts again with the module's reset."""
    if tally.kind == "pixels":
        terms = mask
    elif tally.kind in ("count", "share"):
        pairs = zip(mask, lanes, strict=True)
        terms = [pipe.step(lambda inside, x: inside & at_least(x, tally.threshold), pair, 0, 1) for pair in pairs]
    else:
        top = lanes[0].high
        idle = top if tally.kind == "minimum" else 0
        terms = [
            pipe.step(lambda inside, x: Mux(inside, x, idle), pair, 0, top) for pair in zip(mask, lanes, strict=True)
        ]
    if tally.kind == "squares":
        terms = [pipe.multiply(term, term) for term in terms]

    if tally.kind in ("minimum", "maximum"):
        beat = pipe.pick(terms, tally.kind == "maximum")
        extreme = Signal(shape_of(0, beat.high), init=beat.high if tally.kind == "minimum" else 0)
        with pipe.m.If(beat.value < extreme if tally.kind == "minimum" else extreme < beat.value):
            pipe.m.d.sync += extreme.eq(beat.value)
        return Timed(extreme, beat.time + 1, 0, beat.high)
    beat = pipe.weighted_sum([(1, term) for term in terms])
    total = Signal(shape_of(0, terms[0].high * pixels))
    pipe.m.d.sync += total.eq(total + beat.value)
    return Timed(total, beat.time + 1, 0, terms[0].high * pixels)
