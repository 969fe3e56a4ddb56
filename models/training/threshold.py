"""The operating point, from the scores of held-out parts.

Counted mistakes are coarse: a handful of good parts decide FAR. So each score is spread into a bell curve, which
also tells two settings apart when neither makes a mistake.
"""

import math
from bisect import bisect_left

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from ..scoring import CONFIDENCE, Limits

Scores = NDArray[np.float64]


def operating_point(scores: Scores, flawed: NDArray[np.bool_], limits: Limits) -> tuple[float, float]:
    """The threshold, halfway between two scores, at which an upper bound on λ is least, and that bound.

    FAR is far less certain than NDR for the size of its limit, so balancing the bare rates would often overshoot it.
    """
    good, bad = scores[~flawed], scores[flawed]
    widths = _width(good), _width(bad)
    distinct = np.unique(scores)
    cuts = (distinct[:-1] + distinct[1:]) / 2 if len(distinct) > 1 else distinct - 1  # when in doubt, reject

    def ratios(cut: float) -> tuple[float, float]:
        return _bound(ndtr((good - cut) / widths[0])) / limits.far, _bound(ndtr((cut - bad) / widths[1])) / limits.ndr

    crossing = bisect_left(cuts, True, key=lambda cut: np.subtract(*ratios(cut)) <= 0)
    best = min(cuts[max(0, crossing - 1) : crossing + 1], key=lambda cut: max(ratios(cut)))
    return float(best), float(max(ratios(best)))


def above_good(scores: Scores, limits: Limits) -> float:
    """With no flawed part to go by: the threshold that good parts pass at half the FAR limit."""
    width = _width(scores)
    ends = scores.min() - 10 * width, scores.max() + 10 * width
    return float(brentq(lambda cut: ndtr((scores - cut) / width).mean() - limits.far / 2, *ends))  # pyright: ignore


def _bound(mistakes: Scores) -> float:
    rate = float(mistakes.mean())
    return rate + ndtri(CONFIDENCE) * math.sqrt(rate / len(mistakes))


def _width(scores: Scores) -> float:
    """Silverman's rule."""
    quartiles = np.ptp(np.percentile(scores, [25, 75])) / 1.34
    return max(0.9 * min(scores.std(), quartiles or np.inf) * len(scores) ** -0.2, 1e-9 * (1 + np.abs(scores).max()))
