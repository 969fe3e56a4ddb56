"""The accuracy of the boxes under ten folds, and the time and memory that boxes and RULES-3 take to fit."""

import argparse
import time
import tracemalloc
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from figures import HOST, Figure, report
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from flawgate.boards import find_board, least_cost
from flawgate.host import compile_for_board
from flawgate.models import HyperrectangleClassifier, Rules3Classifier


def accuracy(name: str, rows: Any, labels: Any) -> None:
    estimators = {
        "boxes": HyperrectangleClassifier(),
        "boxes on ranks": HyperrectangleClassifier(scaling="rank"),
        "boxes on both scalings": HyperrectangleClassifier(scaling="both"),
        "the paper's boxes": HyperrectangleClassifier(form="paper"),
        "RULES-3": Rules3Classifier(),
        "SVC(C=10)": make_pipeline(StandardScaler(), SVC(C=10)),
    }
    for title, estimator in estimators.items():
        folds = (StratifiedKFold(10, shuffle=True, random_state=seed) for seed in range(3))
        scores = [cross_val_score(estimator, rows, labels, cv=each).mean() for each in folds]
        report(Figure(f"ten-fold accuracy on {name}, {title}", scores[0], "", HOST))
        print(f"    mean of three shuffles {np.mean(scores):.3f}")
    for title in "boxes", "boxes on both scalings":
        fitted = estimators[title].fit(rows, labels)
        cost = least_cost(compile_for_board(fitted, rows), find_board(None))
        print(f"{name}: {len(fitted.lows_)} boxes compile exactly, and fit ulx3s-85f with an estimated {cost}")


def speed(title: str, estimator: Any, rows: Any, labels: Any, memory: bool) -> None:
    if memory:
        tracemalloc.start()
    start = time.process_time()
    estimator.fit(rows, labels)
    report(Figure(f"fitting {title}", time.process_time() - start, "s", HOST, less_is_better=True))
    peak = f", {tracemalloc.get_traced_memory()[1] / 2**20:.0f} MiB at most" if memory else ""
    print(f"    {len(estimator.lows_)} boxes{peak}")
    tracemalloc.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds steel-plates")
    parser.add_argument("--only", choices=["accuracy", "speed"])
    parser.add_argument("--memory", action="store_true", help="trace memory, which slows the fits")
    options = parser.parse_args()
    table = pd.read_csv(options.data / "steel-plates" / "faults.csv")
    steel = table.iloc[:, :-1].to_numpy(float), table["label"].to_numpy(str)
    if options.only != "speed":
        accuracy("breast cancer", *load_breast_cancer(return_X_y=True))
        accuracy("steel-plates", *steel)
    if options.only != "accuracy":
        speed("RULES-3 on steel-plates", Rules3Classifier(), *steel, options.memory)
        synthetic = make_classification(20_000, 50, n_informative=25, random_state=0)
        speed("boxes on 20,000 synthetic rows of 50 features", HyperrectangleClassifier(), *synthetic, options.memory)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
