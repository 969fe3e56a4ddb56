"""The answer of a classifier that may say "none of these"."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def unknown_label(classes: NDArray[Any]) -> Any:
    """Of the classes' own kind, since scikit-learn's scores refuse a mix of text and numbers."""
    return "unknown" if isinstance(classes[0], str) else min(-1, int(classes.min()) - 1)


def labels_or_unknown(classes: NDArray[Any], places: NDArray[np.intp], unknown: NDArray[np.bool_]) -> NDArray[Any]:
    if not unknown.any():
        return classes[places]
    return np.append(classes, unknown_label(classes))[np.where(unknown, -1, places)]
