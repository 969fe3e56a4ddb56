"""The golden model's ``predict`` beside scikit-learn's, for the same fitted model, on one thread."""

import argparse

import numpy as np
from row_rates import host_rate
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=MODELS, default=MODELS)
    parser.add_argument("--rows", type=int, default=20_000)
    options = parser.parse_args()
    print("thousands of rows a second of CPU time, measured on the host")
    print(f"{'':<20}{'scikit-learn':>14}{'golden model':>14}{'ratio':>8}{'from words':>12}")
    for table, load in TABLES.items():
        train, labels = load(return_X_y=True)
        rows = train[np.random.default_rng(0).integers(len(train), size=options.rows)]
        for name in options.only:
            with threadpool_limits(1):
                model = clone(MODELS[name]).fit(train, labels)
                inspector = compile_estimator(model, train)
                peer, ours = host_rate(model.predict, rows), host_rate(inspector.predict, rows)
                machine = host_rate(inspector.decide, inspector.features(rows))
            print(
                f"{table:<10}{name:<10}{peer / 1e3:>14.0f}{ours / 1e3:>14.0f}{ours / peer:>8.1f}{machine / 1e3:>12.0f}"
            )


if __name__ == "__main__":
    main()
