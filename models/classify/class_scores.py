"""A machine's sums in the form that scikit-learn's ``decision_function`` gives them."""

import numpy as np
from numpy.typing import NDArray

from .decision import Decision


def class_scores(decision: Decision, sums: NDArray[np.float64], pairwise: bool = False) -> NDArray[np.float64]:
    """A score for each class, greatest for the winner; with two classes, the second's less the first's.

    A vote gives each class its votes plus under a third for its margins, or with ``pairwise`` the sums as they are.
    """
    if decision.rule == "vote":
        if pairwise:
            return sums
        first, second = np.eye(decision.outcomes)[np.array(decision.pairs).T]
        margins = sums @ (first - second)
        return (sums > 0) @ first + (sums <= 0) @ second + margins / (3 * (np.abs(margins) + 1))
    scores = -sums if decision.prefers_least else sums
    return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores
