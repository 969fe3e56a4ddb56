"""How a model does on labelled parts that it has not learned from."""

import os
from dataclasses import dataclass

from ..models.errors import require
from ..models.inspector import GOOD_NAMES, Inspector, Result
from ..models.scoring import Score, score
from ..models.stage import Integers
from ..models.training.digests import places_in_training
from .data.dataset import Dataset
from .data.labels import fold
from .data.read import read_data
from .operating_point import held_out_results, limits_of


@dataclass(frozen=True)
class Evaluation:
    inspector: Inspector
    data: Dataset
    """The parts that the figures count."""
    features: Integers
    results: list[Result]
    score: Score
    trained_on: int
    """How many of the given parts the model was trained on."""
    out_of_fold: bool
    """It was trained on all of them, so ``results`` are those of the folds that held each one out."""
    notes: list[str]


def evaluate(
    inspector: Inspector, data: Dataset | str | os.PathLike[str], *, far: float | None = None, ndr: float | None = None
) -> Evaluation:
    """``far`` and ``ndr`` are limits for the verdict, as fractions. They default to the model's own."""
    require_classifier(inspector)
    limits = limits_of(inspector, far, ndr)
    data = data if isinstance(data, Dataset) else read_data(data, model=inspector)
    notes = _strange_labels(inspector, data)
    features = data.features(inspector)
    places = places_in_training(inspector, features)
    seen = places >= 0
    trained_on, noun = int(seen.sum()), "pictures" if data.takes_frames else "rows"
    if seen.all():
        remembered = held_out_results(inspector)
        results = [remembered[place] for place in places]
        notes.append(
            f"The model was trained on all {trained_on} of these {noun}, so its own answers are left out. The figures "
            "are out of fold: each part as decided in training, by a model that had not seen it."
        )
    else:
        data, features = data.subset(~seen), features[~seen]
        results = inspector.results(inspector.decide(features))
        if trained_on:
            notes.append(f"The model was trained on {trained_on} of the {len(seen)} {noun}, which are left out.")
    if not seen.all() and "parts" not in inspector.record:
        notes.append(
            "The model does not record what it was fitted on. If it has seen these parts, the figures flatter it."
        )
    figures = score(data.true_labels, results, inspector.good, limits)
    return Evaluation(inspector, data, features, results, figures, trained_on, bool(seen.all()), notes)


def require_classifier(inspector: Inspector) -> None:
    require("reader" not in inspector.record, "the model is a reader, not a classifier: use it with flawgate read")


def _strange_labels(inspector: Inspector, data: Dataset) -> list[str]:
    """A flaw may be new to a model, but good parts under another name would be counted as flawed."""
    labels = set(data.true_labels)
    strange = sorted(map(str, labels - set(inspector.labels)))
    if not strange:
        return []
    theirs, ours = ", ".join(strange[:10]), ", ".join(map(str, inspector.labels[:10]))
    if inspector.good is None:
        require(len(strange) < len(labels), f"{data.path}: its labels ({theirs}) are not the model's ({ours})")
        return [f"The model does not know {theirs}, so those parts count as mistakes."]
    for label in strange:
        rename = f'{data.path}: the model calls good parts "{inspector.good}", not "{label}"; give them its label'
        require(fold(label) not in GOOD_NAMES, rename)
    return [f"The model does not know {theirs}, so those parts count as flawed."]
