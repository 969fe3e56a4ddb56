"""Out-of-fold accuracy on real parts, and whether spoiled frames pass.

    python benchmarks/accuracy.py DATA [solar paper paper-icebreaker ...] [--models DIR]

DATA holds the public sets, a folder each. The solar cells come from the elpv-dataset package.
"""

import argparse
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import load_breast_cancer

from flawgate.boards import find_board, least_cost
from flawgate.host import Dataset, read_data, train
from flawgate.host.demo import solar_cells
from flawgate.models import Inspector
from flawgate.models.training.summary import summary

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from spoiled_frames import spoiled

SPOILED_PARTS = 200
CASES: dict[str, tuple[str, dict[str, Any]]] = {
    "solar": ("solar", {}),
    "solar-128": ("solar", {"entries": 128}),
    "paper": ("paper", {}),
    "paper-icebreaker": ("paper", {"board": "icebreaker"}),
    "magnetic-tiles": ("magnetic-tiles", {}),
    "steel-svm": ("steel-plates/faults.csv", {"folds": 10}),
    "steel-boxes": ("steel-plates/faults.csv", {"folds": 10, "method": "boxes"}),
    "cancer-boxes": ("cancer", {"folds": 10, "method": "boxes"}),
}


def load(folder: Path, name: str) -> Dataset:
    if name == "cancer":
        rows, classes = load_breast_cancer(return_X_y=True, as_frame=True)
        return Dataset(Path(name), rows, [*map(str, rows.index)], classes.to_numpy(object))
    return solar_cells() if name == "solar" else read_data(folder / name)


def spoiled_passes(inspector: Inspector, data: Dataset) -> str:
    good = np.random.default_rng(0).permutation(np.flatnonzero(data.labels == inspector.good))[:SPOILED_PARTS]
    passed: Counter[str] = Counter()
    for index in good:
        frames = spoiled(data.parts[index], index)
        for kind, label in zip(frames, inspector.predict(list(frames.values())), strict=True):
            passed[kind] += label == inspector.good
    return f"Spoiled frames that pass, of {len(good)} each: " + ", ".join(f"{n} {kind}" for kind, n in passed.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"default: all of {', '.join(CASES)}")
    parser.add_argument("--models", type=Path, help="save each model in this folder")
    arguments = parser.parse_args()
    for case in arguments.cases or CASES:
        name, options = CASES[case]
        data, start = load(arguments.data, name), time.process_time()
        inspector = train(data, jobs=1, **options)
        print(f"\n== {case}: {time.process_time() - start:.0f} s of CPU on the host, less if the measures were cached")
        print(summary(inspector))
        board = find_board(None, inspector)
        print(f"Estimated for {board.name}: {least_cost(inspector, board)} of {board.budget}")
        if data.takes_frames:
            print(spoiled_passes(inspector, data), flush=True)
        if arguments.models:
            inspector.save(arguments.models / f"{case}.flawgate")


if __name__ == "__main__":
    main()
