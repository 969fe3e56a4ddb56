"""Words for a model that computes with its features: each is an even scale over a window of values."""

from dataclasses import dataclass
from math import ceil, floor, frexp, ldexp

import numpy as np

from ..classify.guard import Guard
from ..classify.row import Column, FixedColumn, IntegerColumn, Row
from ..errors import require
from .feature import Feature, Floats

OUT_OF_RANGE = "out of range"
HEADROOM = 4
"""How many times the sample's range a model that cannot saturate reaches beyond it, on each side."""
GAIN_BITS = 24
"""Of a scale that is no power of two. A float32 times such a gain is exact in float64."""


@dataclass(frozen=True)
class Axis:
    """A feature's value is ``origin + step × word``, give or take ``error``, for the words in ``trusted``.

    Any other word has saturated.
    """

    column: Column
    origin: float
    step: float
    error: float
    trusted: tuple[int, int]


def sample_window(feature: Feature, more: Floats | None = None) -> tuple[float, float]:
    """The feature's values in the sample and in ``more``, with headroom."""
    values = np.append(feature.of(feature.present), [] if more is None else more)
    low, high = float(values.min()), float(values.max())
    span = high - low or max(abs(high), feature.slope)
    return low - HEADROOM * span, high + HEADROOM * span


def axis(feature: Feature, window: tuple[float, float], step: float, exact_step: bool = False) -> Axis:
    """Words no further apart than ``step``. With ``exact_step`` they are that far apart, and start at 0.

    An integer column has the words and the step that it comes with.
    """
    feature = feature.complete()
    blanks = [] if "missing" in feature.refuses else [feature.blank]
    if feature.table is not None:
        return _category_axis(feature, np.append(feature.table, blanks), window[0] if exact_step else None, step)
    ends = np.clip([min(*window, *blanks), max(*window, *blanks)], *feature.limits)
    # An open end has one more word, for all that lies beyond. At a closed one the scaler itself clips.
    open_low, open_high = int(ends[0] > feature.limits[0]), int(ends[1] < feature.limits[1])
    low, high, *blanks = (np.append(ends, blanks) - feature.intercept) / feature.slope
    # The estimator's own preprocessing rounds too, which matters in float32.
    rounding = 4 * np.finfo(feature.dtype if feature.dtype.kind == "f" else np.float64).eps
    noise = float(rounding * (np.abs([low, high, *blanks]).max() * feature.slope + 2 * abs(feature.intercept)))

    needed = [low] * (not open_low) + [high] * (not open_high) + blanks * (not feature.type_range)
    if feature.whole and high - low < 2**36 and all(map(_is_whole, needed)):
        missing = next((round(each) for each in blanks if _is_whole(each)), None)
        if feature.type_range and open_low and open_high:
            first, last = feature.type_range
            column = IntegerColumn(feature.name, first, last, strict=True, missing=missing)
        else:
            first, last = floor(low) if open_low else round(low), ceil(high) if open_high else round(high)
            column = IntegerColumn(feature.name, first - open_low, last + open_high, missing=missing)
        return Axis(column, feature.intercept, feature.slope, noise, _with(missing, first, last))

    fraction, exponent = frexp(feature.slope / step)
    gain, exponent = (floor(ldexp(fraction, GAIN_BITS)), exponent - GAIN_BITS) if exact_step else (1, exponent)
    per_unit = ldexp(gain, exponent)
    require(max(-low, high) * per_unit < 2**52, f'column "{feature.name}" would need more than 52 bits: scale it')
    offset = round(low * per_unit) - open_low if exact_step else round((low + high) / 2 * per_unit)
    first, last = round(low * per_unit) - offset, round(high * per_unit) - offset
    missing = round(blanks[0] * per_unit) - offset if blanks else None
    column = FixedColumn(feature.name, first - open_low, last + open_high, exponent, offset, missing, gain)
    step = feature.slope / per_unit
    return Axis(column, feature.intercept + offset * step, step, step / 2 + noise, _with(missing, first, last))


def _with(missing: int | None, first: int, last: int) -> tuple[int, int]:
    return (first, last) if missing is None else (min(first, missing), max(last, missing))


def range_guards(row: Row, axes: list[Axis]) -> tuple[Guard, ...]:
    """Rejects a row with a word that has saturated, if any can."""
    lows, highs = np.array([each.trusted for each in axes]).T
    needed = (lows > row.bounds[0]).any() or (highs < row.bounds[1]).any()
    return (Guard(row, lows, highs, OUT_OF_RANGE),) if needed else ()


def _category_axis(feature: Feature, values: Floats, least: float | None, step: float) -> Axis:
    values = np.unique(values[~np.isnan(values)])
    origin = float(values[0] if least is None else min(least, values[0]))
    if least is None and len(values) <= 2:
        step = float(values[-1] - values[0]) or 1.0
    words = np.rint((values - origin) / step)
    column = feature.category_column(lambda values: np.nan_to_num(np.rint((values - origin) / step)))
    return Axis(column, origin, step, float(np.abs(origin + words * step - values).max()), (0, int(words[-1])))


def _is_whole(value: float) -> bool:
    return abs(value - round(value)) <= 1e-13 * max(1, abs(value))
