"""The classifier's estimated cost beside what synthesis and packing give, for random models of every kind."""

import argparse
import sys
from dataclasses import astuple
from pathlib import Path

import numpy as np

from flawgate.boards import measure
from flawgate.boards.cost_classify import classify_cost
from flawgate.gateware.classify.classifier import Classifier
from flawgate.gateware.plan import Plan
from flawgate.models import Inspector
from flawgate.models.classify.room import keep_room

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from random_inspectors import inspector_of, measures_of, random_coding, random_guard, random_machine, row_of

CASES = {
    # Machine, entries, sums, whether it reads frames, and the plan.
    "small SVM": ("kernels", 256, 1, True, Plan(span=1)),
    "small SVM, reloadable": ("kernels", 256, 1, True, Plan(span=1, reloadable=True)),
    "SVM that names 12 flaws": ("kernels", 128, 13, True, Plan(span=1)),
    "wide SVM, reloadable": ("kernels", 256, 1, False, Plan(lanes=2, span=4, reloadable=True)),
    "nearest boxes": ("nearest boxes", 200, 7, False, Plan(lanes=2, span=4)),
    "templates": ("templates", 100, 6, True, Plan(span=2)),
    "linear, reloadable": ("linear", 0, 3, False, Plan(reloadable=True)),
    "folded trees": ("trees", 20, 1, False, Plan(span=8)),
    "baked trees": ("trees", 20, 1, False, Plan(baked=True)),
    "baked nearest boxes": ("nearest boxes", 12, 3, True, Plan(baked=True)),
    "baked linear": ("linear", 0, 1, False, Plan(baked=True)),
}


def model_of(kind: str, entries: int, sums: int, frames: bool) -> Inspector:
    rng = np.random.default_rng(0)
    source = measures_of(36) if frames else row_of([(0, 255)] * 24)
    read = random_coding(rng, source, 32, 8) if frames else source
    machine = random_machine(rng, kind, read, entries, sums, 16 if kind == "kernels" else 8, 14, 5)
    return inspector_of(machine, guards=(random_guard(rng, source),) * frames)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("family", choices=["ecp5", "ice40"])
    parser.add_argument("--only", nargs="+", choices=CASES, default=CASES)
    options = parser.parse_args()
    print("estimated / packed: LUTs, FFs, DSPs, block RAMs")
    for name in options.only:
        *shape, plan = CASES[name]
        inspector = keep_room(model_of(*shape)) if plan.reloadable else model_of(*shape)
        estimate = classify_cost(inspector, plan, options.family)
        packed = measure(Classifier(inspector, plan), options.family, route=False).resources
        counts = "".join(f"{a:>6} / {b:<6}" for a, b in zip(astuple(estimate), astuple(packed), strict=True))
        print(f"{name:<26}{counts} LUTs {estimate.luts / packed.luts - 1:+.0%}", flush=True)


if __name__ == "__main__":
    main()
