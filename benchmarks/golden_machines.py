"""The golden model's ``predict`` beside scikit-learn's, for the same fitted model, on one thread."""

import argparse
from collections.abc import Callable

import numpy as np
from figures import HOST, Figure, best_time, report
from sklearn import datasets, ensemble, linear_model, tree
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from flawgate.models import compile_estimator

MODELS = {
    "tree": tree.DecisionTreeClassifier(random_state=0),
    "forest": ensemble.RandomForestClassifier(random_state=0),
    "stumps": ensemble.GradientBoostingClassifier(max_depth=1, random_state=0),
    "boosting": ensemble.GradientBoostingClassifier(random_state=0),
    "histogram": ensemble.HistGradientBoostingClassifier(random_state=0),
    "adaboost": ensemble.AdaBoostClassifier(random_state=0),
    "svm": make_pipeline(StandardScaler(), SVC()),
    "logistic": make_pipeline(StandardScaler(), linear_model.LogisticRegression()),
}
TABLES = {"cancer": datasets.load_breast_cancer, "digits": datasets.load_digits}


def rate(predict: Callable[[np.ndarray], object], rows: np.ndarray) -> float:
    """Rows a second of CPU time. Quick calls are repeated more."""
    once = best_time(lambda: predict(rows), 1)
    return len(rows) / (once if once > 1 else best_time(lambda: predict(rows), int(np.clip(0.2 / once, 2, 200))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--rows", type=int, nargs="+", default=[1, 100_000])
    options = parser.parse_args()
    for table, load in TABLES.items():
        train, labels = load(return_X_y=True)
        for name in options.only:
            with threadpool_limits(1):
                model = clone(MODELS[name]).fit(train, labels)
                inspector = compile_estimator(model, train)
                inspector.predict(train)  # it lays out its tables on first use
                for count in options.rows:
                    rows = train[np.random.default_rng(0).integers(len(train), size=count)]
                    peer, ours = rate(model.predict, rows), rate(inspector.predict, rows)
                    title = f"golden {name} on {table}, {count:,} row{'s' * (count > 1)} a call"
                    report(Figure(title, ours, "rows/s", HOST, peer, "scikit-learn", peer))


if __name__ == "__main__":
    main()
