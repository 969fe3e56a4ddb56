"""From the user's fitted estimator to an inspector that decides as it does."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from ..errors import FlawgateError, require
from ..inspector import GOOD_NAMES, Inspector, Label
from .boxes import BoxSum, Forest
from .envelope import enveloped
from .exactness import Judge, narrowest
from .form import Sum, Widths
from .native import as_classifier
from .ranks import cuts_of, on_ranks, settle
from .sample import KINDS, Probes, Sample
from .wrappers import unwrap

NEAR_TIE = 1024
"""The probes nearest a tie, which the rounding of leaves is made to suit."""


def compile_estimator(
    estimator: Any,
    X: Any,
    *,
    good: Label | None = None,
    labels: Sequence[Label] | None = None,
    guard: bool = False,
    max_error: float = np.inf,
    probes: int = 100_000,
) -> Inspector:
    """The integer model of a fitted estimator, with widths chosen on the sample rows ``X``.

    No sample row changes its decision, and at most 1 in 10,000 of ``probes`` seeded rows between them does. Scores lie
    within ``record["import"]["score_bound"]`` of the estimator's, which ``max_error`` can limit. ``labels`` renames
    the classes, in the estimator's order. ``guard`` rejects as unknown what is unlike the sample's good rows.
    """
    estimator = as_classifier(estimator)
    parts = unwrap(estimator)
    sample = Sample.of(X, parts.first)
    features = parts.features(sample.features())
    sample = replace(sample, table=sample.table.astype({each.name: "category" for each in features if each.typed}))
    form: Any = parts.form
    numeric = {each.name for each in features} - {each.name for each in features if each.categories}
    if isinstance(form, Forest):
        form, features = settle(form, features)

    classes = form.rule.labels
    require(
        labels is None or len(set(labels)) == len(labels) == len(classes),
        f"the estimator needs {len(classes)} different labels",
    )
    names = dict(zip(classes, classes if labels is None else labels, strict=True))
    good = _good_class(names, good, inliers=not hasattr(parts.core, "classes_") and classes == (-1, 1))
    sign = 1
    if isinstance(form, Sum) and form.rule.name == "threshold" and good == classes[1]:
        shares = isinstance(form, BoxSum) and form.grain is not None
        form, sign = form.reversed(total=float(shares)), 1 if shares else -1
    parts = replace(parts, form=form)

    boxes: Any = on_ranks(form, features, sample.names) if isinstance(form, BoxSum) else None
    family = boxes.widths() if boxes else cast(Any, form).widths(features, sample.names)
    with warnings.catch_warnings(action="ignore"):  # such as an encoder's, of categories in rows that we made up
        _check_sample(estimator, sample, family)
        judge = Judge(
            form,
            Probes(sample, numeric, 0 if family.exact else probes, cuts_of(boxes.source) if boxes else {}),
            lambda rows: parts.sums(sample.as_input(rows)),
            lambda rows: estimator.predict(sample.as_input(rows)),
        )
        if boxes:
            family = boxes.widths(boxes.source.words(judge.probes.take(judge.order[:NEAR_TIE])))
        verdict = narrowest(family, judge, max_error)
        kind = type(parts.core).__name__
        require(judge.confirm(verdict), f"this {kind} does not decide as its parameters say, and cannot be compiled")

    lowered = verdict.lowered
    report = {
        "estimator": kind,
        "score_bound": verdict.bound,
        "widths": verdict.widths,
        "sample_rows": len(sample.table),
        "probes": judge.probes.count,
        "changed": dict(zip(KINDS, verdict.changed.tolist(), strict=True)),
        "pairwise": getattr(parts.core, "decision_function_shape", None) == "ovo",
    }
    decision = lowered.decision
    if good is not None and decision.rule != "threshold" and len(classes) > 1:
        decision = decision.but(good=classes.index(good))
    inspector = Inspector(
        decision,
        tuple(names[each] for each in lowered.labels),
        good=None if good is None else names[good],
        score_unit=lowered.unit,
        estimator_sign=sign,
        record={"import": report},
    )
    return _guarded(inspector, sample, numeric) if guard else inspector


def _good_class(names: dict[Any, Label], wanted: Label | None, inliers: bool) -> Any:
    spelled = {str(name).strip().casefold(): each for each, name in names.items()}
    if wanted is None:
        return next((spelled[name] for name in GOOD_NAMES if name in spelled), 1 if inliers else None)
    found = [each for each, name in names.items() if name == wanted] or [spelled.get(str(wanted).strip().casefold())]
    require(found[0] is not None, f'the good class "{wanted}" is none of {", ".join(map(str, names.values()))}')
    return found[0]


def _check_sample(estimator: Any, sample: Sample, family: Widths) -> None:
    """A value that cannot be coded is named by its row here, before the probes mix the rows up."""
    lowered = family.build(**{name: each[0] for name, each in family.ranges.items()})
    Inspector(lowered.decision, tuple(range(len(lowered.labels)))).features(sample.table)
    try:
        estimator.predict(sample.as_input(sample.table[:1000]))
    except (ValueError, TypeError) as error:
        raise FlawgateError(f"the estimator refuses the sample rows: {str(error).splitlines()[0]}") from error


def _guarded(inspector: Inspector, sample: Sample, numeric: set[str]) -> Inspector:
    row: Any = inspector.source
    table = sample.table
    if inspector.good is not None:
        table = table[inspector.predict(table) == inspector.good]
        require(len(table) > 1, "a guard needs sample rows that the estimator calls good")
    inside = [each for each in replace(sample, table=table).features() if each.name in numeric | set(row.word_names)]
    return inspector.but(decision=enveloped(inspector.decision, row, inside, numeric))
