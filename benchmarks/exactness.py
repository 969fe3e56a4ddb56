"""Every importable type of estimator on real tables: how often the integer model decides otherwise, and how far off."""

import argparse
import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn import datasets, ensemble, linear_model, svm, tree
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import LabelEncoder, StandardScaler
from xgboost import XGBClassifier

from flawgate.boards import choose_plan, find_board
from flawgate.models import (
    HyperrectangleClassifier,
    Inspector,
    NearestTemplateClassifier,
    Rules3Classifier,
    compile_estimator,
)
from flawgate.models.classify.row import RankColumn
from flawgate.models.lowering.wrappers import unwrap
from flawgate.sim import verify


def estimators() -> dict[str, Any]:
    scaled = {
        "SVC": svm.SVC(C=10),
        "SVC linear": svm.SVC(kernel="linear"),
        "NuSVC": svm.NuSVC(nu=0.05),
        "NuSVC linear": svm.NuSVC(nu=0.05, kernel="linear", max_iter=10**5),
        "OneClassSVM": svm.OneClassSVM(nu=0.1),
        "LinearSVC": svm.LinearSVC(),
        "LogisticRegression": linear_model.LogisticRegression(),
        "SGDClassifier": linear_model.SGDClassifier(random_state=0),
        "DecisionTree, scaled": tree.DecisionTreeClassifier(random_state=0),
        "NearestTemplate": NearestTemplateClassifier(per_class=50),
    }
    return {name: make_pipeline(StandardScaler(), each) for name, each in scaled.items()} | {
        "OneClassSVM linear": svm.OneClassSVM(nu=0.1, kernel="linear"),
        "RidgeClassifier": linear_model.RidgeClassifier(),
        "LinearDiscriminant": LinearDiscriminantAnalysis(),
        "DecisionTree": tree.DecisionTreeClassifier(random_state=0),
        "RandomForest": ensemble.RandomForestClassifier(20, max_depth=8, random_state=0),
        "ExtraTrees": ensemble.ExtraTreesClassifier(20, max_depth=8, random_state=0),
        "AdaBoost": ensemble.AdaBoostClassifier(random_state=0),
        "GradientBoosting": ensemble.GradientBoostingClassifier(n_estimators=30, random_state=0),
        "HistGradientBoosting": ensemble.HistGradientBoostingClassifier(max_iter=30, max_depth=4),
        "XGBoost": XGBClassifier(n_estimators=30, max_depth=4, n_jobs=1),
        "LightGBM": LGBMClassifier(n_estimators=30, max_depth=4, n_jobs=1, verbose=-1),
        "Hyperrectangles": HyperrectangleClassifier(),
        "Rules3": Rules3Classifier(),
    }


def tables(folder: Path | None) -> Iterator[tuple[str, Any, Any]]:
    for name in ("breast_cancer", "wine", "iris", "digits"):
        yield name, *getattr(datasets, f"load_{name}")(return_X_y=True)
    for name, file, header in (
        ("banknote-table", "banknote_authentication.csv", None),
        ("steel-plates", "faults.csv", 0),
    ):
        if folder:
            table = pd.read_csv(folder / name / file, header=header)
            yield name, table.iloc[:, :-1].to_numpy(float), LabelEncoder().fit_transform(table.iloc[:, -1])


def fresh(rows: Any, inspector: Inspector, count: int) -> Any:
    """A half between two rows; a quarter of those moved onto thresholds; a quarter with values far out of range."""
    rng = np.random.default_rng(1)
    ends, mix = rows[rng.integers(len(rows), size=(2, count))], rng.random((count, 1))
    made = ends[0] * mix + ends[1] * (1 - mix)
    _, on_cuts, far = np.split(made, [count // 2, count * 3 // 4])
    for column in inspector.source.columns:
        if isinstance(column, RankColumn) and len(cuts := column.thresholds[np.abs(column.thresholds) < 1e30]):
            cut = rng.choice(cuts, len(on_cuts))
            near = [cut, np.nextafter(cut, np.inf), cut.astype(np.float32), np.nextafter(cut.astype(np.float32), 1e30)]
            values = on_cuts[:, inspector.feature_names.index(column.name)]
            values[:] = np.choose(rng.integers(8, size=len(cut)), near + [values] * 4)
    pushed = rng.random(far.shape) < 2 / far.shape[1]
    far += pushed * (np.ptp(rows, axis=0) + 1e-3) * rng.choice([-1, 1], far.shape) * 10 ** rng.uniform(-1, 4, far.shape)
    return made


def compare(estimator: Any, inspector: Inspector, rows: Any) -> dict[str, Any]:
    parts, machine = unwrap(estimator), inspector.decision.machines[0]
    traces = [inspector.trace(inspector.features(block)) for block in np.array_split(rows, 1 + len(rows) // 5000)]
    sums, decided = (np.concatenate([each[stage] for each in traces]) for stage in (machine, inspector.decision))
    answered = decided[:, 2] == 0
    changed = answered & (inspector.labels_of(decided) != estimator.predict(rows))
    exact = parts.sums(rows)
    if hasattr(parts.core, "support_vectors_"):  # libsvm's own, where the compiler works the sums out for itself
        parts.core.decision_function_shape = "ovo"
        exact = estimator.decision_function(rows).reshape(exact.shape)
    error = np.abs(sums * inspector.score_unit * inspector.estimator_sign - exact)
    return {
        "changed": int(changed.sum()),
        "out of range": int((~answered).sum()),
        "error": float(error[answered].max()),
        "margin": float(parts.form.rule.margins(exact)[changed].max(initial=0)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="the folder that holds steel-plates and banknote-table")
    parser.add_argument("--table", action="append", help="only this table")
    parser.add_argument("--only", action="append", help="only this estimator")
    parser.add_argument("--count", type=int, default=100_000, help="fresh inputs")
    parser.add_argument("--gateware", action="store_true", help="also verify a sample of the inputs with cocotb")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Table | Estimator | Held out: changed | Fresh: changed | Out of range | Largest error | Bound |", end="")
    print(" Compile, CPU s | Gateware mismatches |")
    failed = False
    for table, rows, labels in tables(options.data):
        train, test, truth, _ = train_test_split(rows, labels, test_size=0.3, random_state=0, stratify=labels)
        for name, estimator in estimators().items():
            if table not in (options.table or [table]) or name not in (options.only or [name]):
                continue
            estimator.fit(train, truth)
            start = time.process_time()
            inspector = compile_estimator(estimator, train)
            seconds, bound = time.process_time() - start, inspector.record["import"]["score_bound"]
            made = fresh(rows, inspector, options.count)
            held, found = compare(estimator, inspector, test), compare(estimator, inspector, made)
            worst = max(each[key] for each in (held, found) for key in ("error", "margin"))
            gateware = "-"
            if options.gateware:
                check = verify(inspector, made[::500], choose_plan(inspector, find_board(None), "simulate"), 5000)
                gateware, failed = f"{check.mismatches} of {check.vectors}", failed or check.mismatches > 0
            failed |= worst > bound
            cells = [f"{held['changed']} of {len(test)}", found["changed"], found["out of range"], f"{worst:.2g}"]
            print(
                "|",
                " | ".join(map(str, [table, name, *cells, f"{bound:.2g}", f"{seconds:.1f}", gateware])),
                "|",
                flush=True,
            )
    sys.exit("a bound was passed, or the gateware differed" if failed else 0)


if __name__ == "__main__":
    main()
