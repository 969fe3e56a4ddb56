"""CPU time and memory of training on large synthetic tables, with one process.

python benchmarks/training_scale.py CASE
"""

import argparse
import resource
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from flawgate.host import Dataset, train
from flawgate.models.training.options import METHODS
from flawgate.models.training.summary import summary

FLAWS = (18, 42, 24, 78, 83)
CASES: dict[str, tuple[int, int, dict[str, Any]]] = {
    "floating": (1851, 180, {"select": "floating"}),
    "floating-union": (1851, 180, {"select": "floating", "flaws": "union"}),
    **{f"large-{method}": (200_000, 50, {"method": method}) for method in METHODS},
}


def draw(rows: int, columns: int) -> Dataset:
    """Correlated columns, and five flaws that each move four of them."""
    random = np.random.default_rng(0)
    classes = np.zeros(rows, int)
    flawed = np.repeat(np.arange(1, 6), [count * rows // 1851 for count in FLAWS])
    classes[: len(flawed)] = flawed
    values = random.normal(size=(rows, columns)) + random.normal(size=(rows, 8)) @ random.normal(0, 0.3, (8, columns))
    for flaw in range(1, 6):
        values[classes == flaw, 4 * flaw : 4 * flaw + 4] += 2.5
    labels = np.array(["good", *(f"flaw {flaw}" for flaw in range(1, 6))], object)[classes]
    return Dataset(Path("synthetic"), pd.DataFrame(values), [*map(str, range(rows))], labels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("case", choices=CASES)
    case = parser.parse_args().case
    rows, columns, options = CASES[case]
    data, start = draw(rows, columns), time.process_time()
    inspector = train(data, jobs=1, **options)
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"== {case}, synthetic, {rows} × {columns}: {seconds:.0f} s of CPU for all six fits, {peak:.0f} MiB at most")
    print(summary(inspector))


if __name__ == "__main__":
    main()
