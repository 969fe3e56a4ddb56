"""Hyperrectangles: a box around each training row, bounded by the rows of the other classes."""

from collections.abc import Iterator
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from scipy.stats import rankdata
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from ..classify.sums import blocks
from ..errors import require
from ..progress import task
from .box_vote import BoxVote, Floats, distinct_rows, halfway

Places = NDArray[np.intp]
NEIGHBOURS = 8
"""Rows of its own class, nearest first, whose boxes a box tries to merge with."""
_ranks = partial(rankdata, axis=0)
SCALINGS: dict[str, list[Any]] = {"standard": [np.asarray], "rank": [_ranks], "both": [np.asarray, _ranks]}


class HyperrectangleClassifier(BoxVote):
    """Each row's box is cut halfway to an opponent, on the standardised axis along which they differ most.

    ``form="open"`` takes the opponents nearest first and cuts only for one that is still inside, so most sides stay
    open, and the boxes that miss the fewest bounds vote. ``form="paper"`` cuts for every opponent, so that boxes of
    two classes never overlap, and a row in no box is unknown.

    With ``merge``, neighbouring boxes of a class become their hull while it stays clear of the other classes: of
    their rows in the open form, and of their boxes in the paper's. A box has one vote, and one more each time that the
    rows it was made from double. Rows that are equal but differ in class all take their majority's.

    ``scaling="rank"`` measures distances in each feature's ranks, which suits long tails. ``"both"`` lets both sets of
    boxes vote, at twice the size.
    """

    def __init__(self, form: str = "open", merge: bool = True, scaling: str = "standard") -> None:
        self.form = form
        self.merge = merge
        self.scaling = scaling

    def fit(self, X: Any, y: Any) -> Self:
        require(self.form in ("open", "paper"), f'form must be "open" or "paper", not {self.form!r}')
        require(self.scaling in SCALINGS, f"scaling must be one of {tuple(SCALINGS)}, not {self.scaling!r}")
        require((self.form, self.scaling) != ("paper", "both"), "two sets of the paper's boxes would overlap")
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, classes = np.unique(y, return_inverse=True)
        self.nearest_ = self.form == "open"
        first, counts = distinct_rows(X, classes)
        views = (_standardised(view(X))[first] for view in SCALINGS[self.scaling])
        grown = [self._grow(X[first], scaled, counts.argmax(axis=1)) for scaled in views]
        self.lows_, self.highs_, self.votes_ = (np.concatenate(part) for part in zip(*grown, strict=True))
        self.bias_ = np.zeros(len(self.classes_), np.int64)
        return self

    def _grow(self, rows: Floats, scaled: Floats, classes: Places) -> tuple[Floats, Floats, Any]:
        lows, highs = np.full(rows.shape, -np.inf), np.full(rows.shape, np.inf)
        counts = np.ones(len(rows), np.int64)
        cutters: dict[int, Places] = {}
        with task("Growing boxes", len(rows)) as advance:
            for row, opponents in (_nearest_cutters if self.nearest_ else _all_cutters)(rows, scaled, classes):
                axes = np.abs(scaled[opponents] - scaled[row]).argmax(axis=1)
                _cut(lows[row], highs[row], rows[row], rows[opponents], axes)
                cutters[row] = opponents
                advance(1)
        if self.merge:
            obstacles = (np.nextafter(rows, -np.inf), rows) if self.nearest_ else (lows, highs)
            for own in range(len(self.classes_)):
                _merge(lows, highs, counts, scaled, classes == own, obstacles, cutters)
        kept = np.flatnonzero(counts)
        votes = np.frexp(counts[kept])[1].astype(np.int64)
        return lows[kept], highs[kept], votes[:, None] * (classes[kept, None] == np.arange(len(self.classes_)))


def _standardised(rows: Floats) -> Floats:
    spread = rows.std(axis=0)
    return (rows - rows.mean(axis=0)) / np.where(spread > 0, spread, 1)


def _cut(low: Floats, high: Floats, row: Floats, opponents: Floats, axes: Places) -> None:
    theirs, ours = opponents[np.arange(len(axes)), axes], row[axes]
    above, below = theirs > ours, theirs < ours
    np.minimum.at(high, axes[above], halfway(ours[above], theirs[above]))
    np.maximum.at(low, axes[below], halfway(theirs[below], ours[below]))


def _all_cutters(rows: Floats, scaled: Floats, classes: Places) -> Iterator[tuple[int, Places]]:
    """For each row, the opponent that cuts closest on each side."""
    for own in np.unique(classes):
        others = np.flatnonzero(classes != own)
        theirs, every = scaled[others], np.arange(len(others))
        for row in np.flatnonzero(classes == own).tolist():
            gaps = theirs - scaled[row]
            axes = np.abs(gaps).argmax(axis=1)
            gap = gaps[every, axes]
            sides, distance = 2 * axes + (gap > 0), np.where(gap == 0, np.nan, np.abs(gap))
            closest = np.full(2 * rows.shape[1], np.inf)
            np.fmin.at(closest, sides, distance)
            yield row, others[distance == closest[sides]]


def _nearest_cutters(rows: Floats, scaled: Floats, classes: Places) -> Iterator[tuple[int, Places]]:
    """For each row, the opponents that are still inside its box when their turn comes, nearest first."""
    for own in np.unique(classes):
        members, others = np.flatnonzero(classes == own), np.flatnonzero(classes != own)
        theirs, columns = scaled[others], np.ascontiguousarray(rows[others].T)
        for block in blocks(len(members), 1 + len(others)):
            for row, distances in zip(members[block], cdist(scaled[members[block]], theirs, "chebyshev"), strict=True):
                inside = np.flatnonzero(distances)  # scaling can make two close rows equal
                cutters = []
                while len(inside):
                    nearest = inside[distances.take(inside).argmin()]
                    axis = np.abs(theirs[nearest] - scaled[row]).argmax()
                    ours, opponent, values = rows[row, axis], columns[axis, nearest], columns[axis].take(inside)
                    cut = halfway(min(ours, opponent), max(ours, opponent))
                    inside = inside.compress(values <= cut if opponent > ours else values > cut)
                    cutters.append(nearest)
                yield row, others[np.array(cutters, np.intp)]


def _merge(
    lows: Floats,
    highs: Floats,
    counts: NDArray[np.int64],
    scaled: Floats,
    own: NDArray[np.bool_],
    obstacles: tuple[Floats, Floats],
    cutters: dict[int, Places],
) -> None:
    """Merges the boxes of one class in place. A box that is merged away is left with the count 0."""
    members = np.flatnonzero(own)
    if len(members) < 2:
        return
    search = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(members) - 1)).fit(scaled[members])
    distances, neighbours = search.kneighbors()
    starts, ends = (np.ascontiguousarray(side[~own].T) for side in obstacles)
    home = np.arange(len(lows))

    def box_of(row: Any) -> int:
        while home[row] != row:
            home[row] = home[home[row]]
            row = home[row]
        return row

    def clear(low: Floats, high: Floats, suspects: Places) -> bool:
        if ((obstacles[0][suspects] < high) & (obstacles[1][suspects] > low)).all(axis=1).any():
            return False  # most hulls fail on an opponent that made one of the cuts
        touching = np.ones(starts.shape[1], bool)
        for axis in np.flatnonzero(np.isfinite(low) | np.isfinite(high)):
            touching &= (starts[axis] < high[axis]) & (ends[axis] > low[axis])
        return not touching.any()

    for pair in np.argsort(distances, axis=None, kind="stable"):
        first, second = box_of(members[pair // neighbours.shape[1]]), box_of(members[neighbours.flat[pair]])
        if first == second:
            continue
        low, high = np.minimum(lows[first], lows[second]), np.maximum(highs[first], highs[second])
        if clear(low, high, np.concatenate([cutters[first], cutters[second]])):
            lows[first], highs[first], home[second] = low, high, first
            counts[first], counts[second] = counts[first] + counts[second], 0
