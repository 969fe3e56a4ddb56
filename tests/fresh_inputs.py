"""Checks a compiled estimator against the estimator itself, on rows that the compiler never saw."""

import numpy as np

from flawgate.models import compile_estimator


def fresh(rows, count=2000, seed=1):
    """Rows between the given ones, a tenth of whose values are pushed out by up to a thousand ranges."""
    rng = np.random.default_rng(seed)
    ends, mix = rows[rng.integers(len(rows), size=(2, count))], rng.random((count, 1))
    pushes = rng.choice([-1, 1], ends[0].shape) * 10 ** rng.uniform(-2, 3, ends[0].shape)
    pushes *= (rng.random(pushes.shape) < 0.2) & (np.arange(count)[:, None] % 2 == 0)
    return (ends[0] * mix + ends[1] * (1 - mix) + pushes * np.nanstd(rows, axis=0)).astype(rows.dtype)


def compiled(estimator, rows, **options):
    return compile_estimator(estimator, rows, **{"probes": 5000, **options})


def float_scores(estimator, rows):
    if hasattr(estimator, "decision_function"):
        return estimator.decision_function(rows)
    if type(estimator).__module__.startswith(("xgboost", "lightgbm")):
        return estimator.predict(rows, **{"output_margin" if "XGB" in str(type(estimator)) else "raw_score": True})
    shares = estimator.predict_proba(rows)
    return shares[:, 1] if shares.shape[1] == 2 else shares


def assert_faithful(estimator, inspector, rows, changes=0.004, scores=True):
    """Few decisions change, and every score is within the reported bound."""
    results = inspector.inspect(rows)
    answered = np.array([each.reason != "out of range" for each in results])
    labels = np.array([each.label for each in results], object)
    assert answered.mean() > 0.5
    assert np.mean((labels != estimator.predict(rows))[answered]) <= changes
    if scores:
        errors = np.abs(inspector.decision_function(rows) - float_scores(estimator, rows))[answered]
        assert errors.max() <= inspector.record["import"]["score_bound"]
