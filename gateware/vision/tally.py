"""The running sums, counts and extremes of a frame. Cost: a tree over the lanes and one accumulator each."""

from typing import Any

from amaranth.hdl import Mux, Signal

from ..layouts import shape_of
from ..pipeline import Pipeline, Timed
from ..squaring import NARROWEST, WIDEST, square_parts
from .arithmetic import dsp_product
from .scan import Lanes, at_least
from .schedule import Tally


def build_tally(pipe: Pipeline, tally: Tally, mask: Lanes, lanes: Lanes, pixels: int, soft: bool) -> Timed:
    """The accumulator, wide enough for ``pixels`` pixels. It starts again with the module's reset."""
    beat = beat_tally(pipe, tally.kind, mask, lanes, tally.threshold, soft)
    top = beat.high if tally.kind in ("minimum", "maximum") else beat.high // len(mask) * pixels
    total = Signal(shape_of(0, top), init=top if tally.kind == "minimum" else 0)
    pipe.m.d.sync += total.eq(joined(tally.kind, total, beat.value))
    return Timed(total, beat.time + 1, 0, top)


def joined(kind: str, old: Any, new: Any) -> Any:
    if kind in ("minimum", "maximum"):
        return Mux(new < old if kind == "minimum" else old < new, new, old)
    return old + new


def beat_tally(pipe: Pipeline, kind: str, mask: Lanes, lanes: Lanes, threshold: int = 0, soft: bool = False) -> Timed:
    """The tally of one beat's masked lanes. With ``soft``, narrow values are squared in logic."""
    if kind == "pixels":
        terms = mask
    elif kind in ("count", "share"):
        pairs = zip(mask, lanes, strict=True)
        terms = [pipe.step(lambda inside, x: inside & at_least(x, threshold), pair, 0, 1) for pair in pairs]
    else:
        top = lanes[0].high
        idle = top if kind == "minimum" else 0
        terms = [
            pipe.step(lambda inside, x: Mux(inside, x, idle), pair, 0, top) for pair in zip(mask, lanes, strict=True)
        ]
    if kind == "squares":
        terms = [_square(pipe, term, soft) for term in terms]
    if kind in ("minimum", "maximum"):
        return pipe.pick(terms, kind == "maximum")
    return pipe.weighted_sum([(1, term) for term in terms])


def _square(pipe: Pipeline, value: Timed, soft: bool) -> Timed:
    if not (soft and NARROWEST <= len(value.value) <= WIDEST):
        return dsp_product(pipe, value, value)
    terms = [(part.weight, pipe.step(part.of, [value], 0, part.top)) for part in square_parts(len(value.value))]
    return pipe.weighted_sum(terms).within(0, value.high**2)
