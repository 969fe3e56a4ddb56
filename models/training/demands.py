"""Guards that the user writes: ``legs=2``, ``width=10+-0.5``, ``gap=3..8``, ``finish=matt``."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal
from difflib import get_close_matches

from ..classify.row import CategoryColumn, Column, RankColumn
from ..errors import FlawgateError, require
from ..vision.measures import Measures
from .features import Demand, Features

_NUMBER = r"\s*([-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,3})?)\s*"
FORMS = "NAME=VALUE, NAME=VALUE+-TOLERANCE or NAME=LOW..HIGH"


def demanding(features: Features, guards: Iterable[str]) -> Features:
    """With each guard's bounds, which are inclusive and in the feature's own units."""
    for guard in guards:
        name, equals, wanted = (text.strip() for text in guard.rpartition("="))
        require(name and equals and wanted, f'the guard "{guard}" is not of the form {FORMS}')
        source, names = features.source, features.source.word_names
        near = "".join(f'; did you mean "{match}"?' for match in get_close_matches(name, names, 1))
        require(name in names, f'the guard "{guard}" names no feature{near}')
        place, reason = names.index(name), f"{name} is not {wanted}"
        if isinstance(source, Measures):
            demand = Demand.on_measure(source, place, *_bounds(guard, wanted), reason)
        else:
            column, inside = _exact_column(source.columns[place], guard, wanted)
            demand = Demand(source.size, inside, inside, reason)
            source = source.but(columns=(*source.columns, column))
        features = replace(features, source=source, demands=(*features.demands, demand))
    return features


def _exact_column(column: Column, guard: str, wanted: str) -> tuple[Column, int]:
    """A word of the guard's own, and its value for a part that keeps it. The feature's word is rounded."""
    if isinstance(column, CategoryColumn):
        require(wanted in column.categories, f'the guard "{guard}" names none of: {", ".join(column.categories)}')
        return CategoryColumn(column.name, (wanted,), other=1), 0
    low, high = _bounds(guard, wanted)
    cuts = [math.nextafter(low, -math.inf), high]
    return RankColumn.at(column.name, [cut for cut in cuts if math.isfinite(cut)]), int(math.isfinite(cuts[0]))


def _bounds(guard: str, wanted: str) -> tuple[float, float]:
    if match := re.fullmatch(rf"{_NUMBER}(?:(?:\+-|\+/-|±){_NUMBER})?", wanted):
        value, tolerance = Decimal(match[1]), Decimal(match[2] or 0)  # so that 0.3 is within 0.2 ± 0.1
        low, high = float(value - tolerance), float(value + tolerance)
    elif (match := re.fullmatch(rf"(?:{_NUMBER})?\.\.(?:{_NUMBER})?", wanted)) and any(match.groups()):
        low, high = float(match[1] or "-inf"), float(match[2] or "inf")
    else:
        raise FlawgateError(f'the guard "{guard}" is not of the form {FORMS}')
    require(low <= high, f'no value can keep the guard "{guard}"')
    return low, high
