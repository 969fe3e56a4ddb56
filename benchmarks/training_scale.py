"""`flawgate train` on synthetic data of the usual size and of ten times that: its time, and its processes' memory."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from figures import HOST, Figure, report
from processes import Usage, run_flawgate

from flawgate.host.synthetic import write_parts
from flawgate.models.training.options import METHODS

FLAWS = (18, 42, 24, 78, 83)


def write_table(path: Path, rows: int, columns: int) -> None:
    """Correlated columns, and five flaws that each move four of them."""
    random = np.random.default_rng(0)
    classes = np.zeros(rows, int)
    flawed = np.repeat(np.arange(1, 6), [count * rows // 1851 for count in FLAWS])
    classes[: len(flawed)] = flawed
    values = random.normal(size=(rows, columns)) + random.normal(size=(rows, 8)) @ random.normal(0, 0.3, (8, columns))
    for flaw in range(1, 6):
        values[classes == flaw, 4 * flaw : 4 * flaw + 4] += 2.5
    labels = np.array(["good", *(f"flaw {flaw}" for flaw in range(1, 6))], object)[classes]
    pd.DataFrame(values.round(4)).add_prefix("c").assign(label=labels).to_csv(path, index=False)


def train(name: str, data: Path, *options: object) -> Usage:
    """The cache of features lies beside the data."""
    usage = run_flawgate("train", data, "-o", data.with_name("model.flawgate"), *options, cache=data.parent)
    print(usage.printed, f"{usage.seconds:.0f} s in all")
    report(Figure(f"{name}: CPU time", usage.cpu_seconds, "s", HOST, less_is_better=True))
    report(Figure(f"{name}: memory", usage.gigabytes, "GB", HOST, 2, less_is_better=True))
    return usage


def report_growth(name: str, usual: Usage, large: Usage) -> None:
    growth = large.cpu_seconds / usual.cpu_seconds
    report(Figure(f"training on ten times the {name}: CPU time", growth, "times", HOST, 10, less_is_better=True))


def rows(folder: Path, method: str) -> None:
    usages = []
    for count in 20_000, 200_000:
        write_table(data := folder / "parts.csv", count, 50)
        usages.append(train(f"training {method} on {count:,} synthetic rows of 50", data, "--method", method))
    report_growth(f"rows ({method})", *usages)


def pictures(folder: Path) -> None:
    usages = []
    for count in 2600, 26_000:
        data = write_parts(folder / str(count) / "parts", count * 3 // 4, count // 4, size=(300, 300), strength=0.2)
        name = f"training on {count:,} synthetic pictures of 300 × 300"
        usages.append(first := train(name, data))
        again = train(f"{name} again", data)
        report(Figure(f"{name} again: CPU time saved", first.cpu_seconds - again.cpu_seconds, "s", HOST))
    report_growth("pictures", *usages)


def frames(folder: Path) -> None:
    usages = []
    for side in 1581, 5000:
        data = write_parts(folder / str(side) / "parts", 16, 16, size=(side, side))
        usages.append(train(f"training on 32 synthetic pictures of {side} × {side}", data))
    report_growth("pixels", *usages)


def floating(folder: Path, flaws: str) -> None:
    write_table(data := folder / "parts.csv", 1851, 180)
    name = f"floating selection on 1851 synthetic rows of 180, flaws {flaws}"
    train(name, data, "--select", "floating", "--flaws", flaws)


CASES: dict[str, Callable[[Path], None]] = {
    "pictures": pictures,
    "frames": frames,
    **{f"rows-{method}": partial(rows, method=method) for method in METHODS},
    **{f"floating-{flaws}": partial(floating, flaws=flaws) for flaws in ("together", "union")},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=CASES, default=["pictures", "frames", "rows-svm"])
    for case in parser.parse_args().only:
        with TemporaryDirectory() as folder:
            CASES[case](Path(folder))


if __name__ == "__main__":
    main()
