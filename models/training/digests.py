"""What a model remembers of the parts it was trained on: a digest of each, and how it fared when it was held out."""

import base64
import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import FlawgateError
from ..inspector import REJECT, Inspector, Label, Result
from ..stage import Integers

# Packed, because a list would make a model of many rows slow to load.
_PART = np.dtype([("digest", "<i8"), ("truth", "<u2"), ("label", "<u2"), ("reason", "<u2"), ("score", "<f4")])


def digests(features: Integers) -> Integers:
    """64 bits for each part. They come from its features, so a picture is known in any lossless format."""
    rows = np.ascontiguousarray(features, "<i8")
    return np.frombuffer(b"".join(hashlib.blake2b(row.tobytes(), digest_size=8).digest() for row in rows), "<i8")


def remember(features: Integers, truth: Sequence[Label], results: Sequence[Result]) -> dict[str, Any]:
    """The value of ``record["parts"]``."""
    labels = {label: place for place, label in enumerate(dict.fromkeys([REJECT, *truth, *(r.label for r in results)]))}
    reasons = {reason: place for place, reason in enumerate(dict.fromkeys(result.reason for result in results))}
    each = zip(digests(features), truth, results, strict=True)
    parts = np.array([(key, labels[own], labels[r.label], reasons[r.reason], r.score) for key, own, r in each], _PART)
    return {"labels": list(labels), "reasons": list(reasons), "packed": base64.b64encode(parts.tobytes()).decode()}


def trained_on(inspector: Inspector, features: Integers) -> NDArray[np.bool_]:
    """Which parts the model was trained on. ``features`` is ``inspector.features(parts)``."""
    return places_in_training(inspector, features) >= 0


def places_in_training(inspector: Inspector, features: Integers) -> Integers:
    """Each part's place in the lists of ``out_of_fold``, or -1 if the model was not trained on it."""
    places = {digest: place for place, digest in enumerate(_parts(inspector)["digest"].tolist())}
    return np.array([places.get(digest, -1) for digest in digests(features).tolist()], np.int64)


def out_of_fold(inspector: Inspector) -> tuple[list[Label], list[Result]]:
    """The label of each training part, and its result from the fold's model that had not seen it.

    Scores are shifted so that each fold's threshold lies where the trained model's does. Empty for an imported model.
    """
    parts, stored = _parts(inspector).tolist(), inspector.record.get("parts", {})
    try:
        truth = [stored["labels"][own] for _, own, *_ in parts]
        return truth, [
            Result(stored["labels"][label], score, stored["reasons"][why]) for *_, label, why, score in parts
        ]
    except (LookupError, TypeError) as error:
        raise FlawgateError("the model's record of its training parts is damaged") from error


def _parts(inspector: Inspector) -> NDArray[Any]:
    try:
        return np.frombuffer(base64.b64decode(inspector.record.get("parts", {}).get("packed", "")), _PART)
    except (ValueError, TypeError, AttributeError) as error:
        raise FlawgateError("the model's record of its training parts is damaged") from error
