"""Boosted trees on scikit-learn's breast-cancer table, compiled and exported with no options, on the ECP5-85F."""

import argparse

import numpy as np
from row_rates import simulated_clocks
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import minmax_scale

from flawgate.boards import choose_plan, find_board, measure
from flawgate.gateware.axi import AxiCore
from flawgate.models import compile_estimator

MODELS = {"stumps": (100, 1), "trees": (20, 3)}
"""The number of trees and their depth."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=MODELS)
    parser.add_argument("--seed", type=int, default=1, help="of the placer")
    options = parser.parse_args()
    rows, labels = load_breast_cancer(return_X_y=True)
    rows = np.rint(minmax_scale(rows) * 255).astype(np.uint8)
    train, test, truth, _ = train_test_split(rows, labels, test_size=0.3, random_state=0, stratify=labels)
    chance = np.random.default_rng(1)
    ends, mix = rows[chance.integers(len(rows), size=(2, 100_000))], chance.random((100_000, 1))
    between = np.rint(ends[0] * mix + ends[1] * (1 - mix)).astype(np.uint8)

    for name in [options.only] if options.only else MODELS:
        count, depth = MODELS[name]
        model = GradientBoostingClassifier(n_estimators=count, max_depth=depth, random_state=0).fit(train, truth)
        inspector = compile_estimator(model, train)
        changed = [np.count_nonzero(inspector.predict(each) != model.predict(each)) for each in (test, between)]
        print(f"{count} {name}: changes {changed[0]} of {len(test)} test rows, {changed[1]} of {len(between)} between")

        plan = choose_plan(inspector, find_board("ulx3s-85f"), "export")
        clocks = simulated_clocks(inspector, plan, test)
        report = measure(AxiCore(inspector, plan, own_clock=False), seed=options.seed)
        per_lut = report.fmax_mhz * 1e3 / clocks / report.resources.luts
        print(f"place-and-route estimate: {report}; {per_lut:.0f} k decisions/s for each LUT", flush=True)


if __name__ == "__main__":
    main()
