"""Boosted trees on scikit-learn's breast-cancer table, compiled and exported with no options, on the ECP5-85F.

If alkaid is installed, the same models go through it and the same flow.
"""

import argparse
from importlib.util import find_spec

import numpy as np
from figures import PLACED, Figure, report
from row_rates import simulated_clocks
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import minmax_scale

from flawgate.boards import choose_plan, find_board, measure
from flawgate.gateware.axi import AxiCore
from flawgate.models import compile_estimator

MODELS = {"stumps": (100, 1, 400), "trees": (20, 3, 700)}
"""The number of trees, their depth, and the target in LUTs."""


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
        count, depth, target = MODELS[name]
        model = GradientBoostingClassifier(n_estimators=count, max_depth=depth, random_state=0).fit(train, truth)
        inspector = compile_estimator(model, train)
        changed = [np.count_nonzero(inspector.predict(each) != model.predict(each)) for each in (test, between)]
        print(f"{count} {name}: changes {changed[0]} of {len(test)} test rows, {changed[1]} of {len(between)} between")

        plan = choose_plan(inspector, find_board("ulx3s-85f"), "export")
        clocks = simulated_clocks(inspector, plan, test)
        ours, peer = measure(AxiCore(inspector, plan, own_clock=False), seed=options.seed), None
        print(f"{PLACED}: {ours}")
        if find_spec("alkaid"):
            from alkaid_trees import best_placed

            theirs = best_placed(model, test, options.seed)
            print(f"{PLACED} of alkaid: {theirs}")
            peer = theirs.fmax_mhz * 1e3 / theirs.resources.luts
        title, per_lut = f"{count} {name}", ours.fmax_mhz * 1e3 / clocks / ours.resources.luts
        report(Figure(f"{title}, size", ours.resources.luts, "LUTs", PLACED, target, less_is_better=True))
        report(Figure(f"{title}, rate", ours.fmax_mhz / clocks, "M decisions/s", PLACED, 250))
        report(Figure(f"{title}, rate for each LUT", per_lut, "k decisions/s", PLACED, None, "alkaid", peer))


if __name__ == "__main__":
    main()
