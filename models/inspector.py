"""The inspector: one frozen, all-integer description of the way from a part to its decision, and its golden model."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from .classify.class_scores import class_scores
from .classify.decision import TWO_WAY, Decision
from .classify.row import Row
from .errors import require
from .stage import Integers, Vector, in_order
from .vision.measures import Measures

Label = str | int | float | bool
GOOD_NAMES = ("good", "ok", "pass")
"""A class of such a name, in any letter case, is the good one unless the user names another."""
REJECT = "reject"
"""The label of a part that a guard rejects."""


class Result(NamedTuple):
    label: Label
    score: float
    """In the float model's units. With a good class, higher means more flawed."""
    reason: str | None
    """Why the part was rejected, or None if the classifier decided."""


@dataclass(frozen=True, eq=False)
class Inspector:
    """A graph of stages that ends in ``decision``, and what its integers mean to the user.

    Parts are rows (an array or a DataFrame) or frames (arrays of height × width, or height × width × channels).
    """

    decision: Decision
    labels: tuple[Label, ...]
    """The label of each of the decision's outcomes."""
    good: Label | None = None
    """The label that passes. With none, the job is recognition."""
    score_unit: float = 1.0
    """What 1 of the integer score is worth in the float model."""
    estimator_sign: int = 1
    """-1 where the score rises as the imported estimator's ``decision_function`` falls."""
    board: str | None = None
    """The board that it was made to fit."""
    frame_size: tuple[int, int] | None = None
    """The greatest width and height that it was trained on."""
    record: Mapping[str, Any] = field(default_factory=dict)
    """How it was made and how it scored, as JSON values. No decision depends on it."""

    def __post_init__(self) -> None:
        labels = tuple(label.item() if isinstance(label, np.generic) else label for label in self.labels)
        object.__setattr__(self, "labels", labels)
        require(all(isinstance(label, Label) for label in labels), "labels must be text or numbers")
        require(len(labels) == self.decision.outcomes, "the decision needs one label for each outcome")
        if self.good is not None:
            require(self.good in labels, f'the good class "{self.good}" is not among the labels')
            object.__setattr__(self, "good", labels[labels.index(self.good)])
        require(np.isfinite(self.score_unit), "the score's unit is not a number")
        require(sum(_is_source(stage) for stage in self.stages) == 1, "an inspector reads one row or one frame")

    def check_overflows(self) -> None:
        """Whatever decides on frames calls this. The trial models of training see only features, and need not."""
        for figure in self.source.overflows if isinstance(self.source, Measures) else ():
            place = self.source.names.index(figure.name) if figure.name in self.source.names else None
            guards = (guard for guard in self.decision.guards if guard.source == self.source)
            guarded = place is not None and any(guard.highs[place] == 0 for guard in guards)
            require(guarded, f'"{figure.name}" needs a guard, or a frame with {figure.table.overflow} could pass')

    @cached_property
    def stages(self) -> list[Vector]:
        """The stages from the source to the decision, each after its inputs."""
        return cast(list[Vector], in_order([self.decision], stop=_is_source))

    @property
    def source(self) -> Row | Measures:
        """The stage that gives the features."""
        return cast(Row | Measures, self.stages[0])

    @property
    def takes_frames(self) -> bool:
        return isinstance(self.source, Measures)

    @property
    def needs_driver(self) -> bool:
        """Whether the host has work between passes over a frame, so that the core cannot be exported."""
        return isinstance(self.source, Measures) and bool(self.source.tables)

    @property
    def feature_names(self) -> tuple[str, ...]:
        return self.source.names

    @cached_property
    def hash(self) -> bytes:
        """32 bytes that change with anything that could change a result."""
        return hashlib.sha256(self.decision.digest + repr(self.labels).encode()).digest()

    def but(self, **changes: Any) -> "Inspector":
        return replace(self, **changes)

    def features(self, parts: Any) -> Integers:
        """The (parts, features) integers that the guards and the coding read."""
        self.check_overflows()
        return self.source.words(parts)

    def trace(self, features: Integers) -> dict[Vector, Integers]:
        """What every stage gives for these features."""
        values: dict[Any, Integers] = {self.source: features}
        for stage in self.stages[1:]:
            values[stage] = stage.evaluate(*(values[source] for source in stage.inputs))
        return values

    def decide(self, features: Integers) -> Integers:
        """(parts, 3): the outcome, score and reason, bit for bit as the gateware gives them."""
        return np.concatenate([values[self.decision] for values in self._traces(features)])

    def results(self, decided: Integers) -> list[Result]:
        """What the integers of ``decide``, or of a board, mean."""
        labels = np.array([*self.labels, REJECT], object)[decided[:, 0]]
        reasons = np.array([reason or None for reason in self.decision.reasons], object)[decided[:, 2]]
        fields = zip(labels.tolist(), (decided[:, 1] * self.score_unit).tolist(), reasons.tolist(), strict=True)
        return list(map(partial(tuple.__new__, Result), fields))  # twice as quick as Result(...)

    def labels_of(self, decided: Integers) -> NDArray[Any]:
        """The labels alone, in their own type unless a part was rejected."""
        outcomes = decided[:, 0]
        plain = len({type(label) for label in self.labels}) == 1 and not np.any(outcomes == len(self.labels))
        return (np.array(self.labels) if plain else np.array([*self.labels, REJECT], object))[outcomes]

    def inspect(self, parts: Any) -> list[Result]:
        return self.results(self._decide_parts(parts))

    def predict(self, parts: Any) -> NDArray[Any]:
        return self.labels_of(self._decide_parts(parts))

    def decision_function(self, parts: Any) -> NDArray[np.floating]:
        """The score of each part, or with many classes and no good one, a score for each class.

        An imported model keeps scikit-learn's shape and sign.
        """
        features, decision, imported = self.features(parts), self.decision, self.record.get("import")
        if decision.rule in TWO_WAY or (decision.good is not None and imported is None):
            return self.decide(features)[:, 1] * (self.score_unit * self.estimator_sign)
        sums = [np.hstack([values[machine] for machine in decision.machines]) for values in self._traces(features)]
        return class_scores(
            decision, np.concatenate(sums) * np.float64(self.score_unit), (imported or {}).get("pairwise", False)
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        from .model_file import save

        save(self, path)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Inspector":
        from .model_file import load

        return load(path)

    def _decide_parts(self, parts: Any) -> Integers:
        if not isinstance(self.source, Row):
            return self.decide(self.features(parts))
        return np.concatenate([self.decide(words) for words in self.source.word_blocks(parts)])

    def _traces(self, features: Integers) -> Iterator[dict[Vector, Integers]]:
        step = max(1, 2**20 // max(stage.size for stage in self.stages))
        return (self.trace(features[start : start + step]) for start in range(0, max(len(features), 1), step))


def _is_source(stage: object) -> bool:
    return isinstance(stage, Row | Measures)
