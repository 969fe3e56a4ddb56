"""Every method and recipe through every interface, on small and large synthetic inputs.

Commands are timed whole, in CPU time, and `run` includes compiling the virtual board. The peer of `predict` on a table
is a script that reads it with pandas, and decides it with scikit-learn's nearest kind of model.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import joblib
import pandas as pd
from figures import HOST, Figure, best_time, report
from processes import run_flawgate
from sklearn import ensemble, neighbors, svm
from sklearn.datasets import make_classification
from threadpoolctl import threadpool_limits

from flawgate.host import read_data
from flawgate.host.synthetic import write_parts
from flawgate.models import Inspector

PEERS: dict[str, Callable[[], Any]] = {
    "svm": svm.SVC,
    "boxes": ensemble.RandomForestClassifier,
    "adaboost": ensemble.AdaBoostClassifier,
    "trees": ensemble.HistGradientBoostingClassifier,
    "rules3": ensemble.RandomForestClassifier,
    "template": lambda: neighbors.KNeighborsClassifier(1),
}
TABLES = {"small": (300, 100, 8), "large": (3000, 100_000, 40)}
"""Rows to learn from, rows to decide, and columns."""
RECIPES = "default", "tiles", "cups", "banknotes"
DRAWN_BY_EXAMPLES = "signatures", "plates", "barcodes"
"""Recipes that need pictures of their own kind, and the driver between their passes."""
PICTURES = {"small": (96, 64), "large": (1024, 768)}
PEER_SCRIPT = """
import sys, joblib, pandas
model, rows = joblib.load(sys.argv[1]), pandas.read_csv(sys.argv[2])
pandas.DataFrame({"label": model.predict(rows.drop(columns="label"))}).to_csv(sys.argv[3])
"""


def seconds(name: str, value: float, peer: float | None = None) -> Figure:
    return Figure(name, value, "s", HOST, peer="scikit-learn" * bool(peer), peer_value=peer, less_is_better=True)


def through_each(name: str, learned: Path, new: Path, options: list[str], peer: Any = None) -> Iterator[Figure]:
    folder = learned.parent
    model, cache = folder / "model.flawgate", folder / "cache"
    trained = run_flawgate("train", learned, "-o", model, *options, "--jobs", 1, cache=cache)
    yield seconds(f"{name}, train", trained.cpu_seconds)

    inspector, script, call = Inspector.load(model), None, None
    parts = read_data(new, model=inspector, labelled=False).parts
    parts = list(parts) if inspector.takes_frames else parts
    with threadpool_limits(1):
        if peer is not None:
            joblib.dump(peer, stored := folder / "peer.joblib")
            before = sum(os.times()[2:4])
            subprocess.run([sys.executable, "-c", PEER_SCRIPT, stored, new, folder / "peer.csv"], check=True)
            script, call = sum(os.times()[2:4]) - before, best_time(lambda: peer.predict(parts), 2)
        yield seconds(f"{name}, predict in Python", best_time(lambda: inspector.predict(parts), 2), call)
    yield seconds(f"{name}, predict", run_flawgate("predict", model, new, "-o", folder / "out.csv").cpu_seconds, script)
    yield seconds(f"{name}, report", run_flawgate("evaluate", model, new, "--report", folder / "out.html").cpu_seconds)
    yield seconds(f"{name}, run", run_flawgate("run", model, new, "-o", folder / "out.csv", cache=cache).cpu_seconds)
    exported = run_flawgate("export", model, "-o", folder / "core", "--json")
    print(f"{name}: the exported core takes {json.loads(exported.printed)['clocks_per_decision']} clocks a decision")
    yield seconds(f"{name}, export", exported.cpu_seconds)


def method_figures(method: str, size: str, folder: Path) -> Iterator[Figure]:
    learned, new, columns = TABLES[size]
    rows, flawed = make_classification(learned + new, columns, n_informative=5, weights=[0.7], random_state=7)
    table = pd.DataFrame(rows.round(4)).add_prefix("x").assign(label=["flawed" if each else "good" for each in flawed])
    table[:learned].to_csv(folder / "learned.csv", index=False)
    table[learned:].to_csv(folder / "new.csv", index=False)
    peer = PEERS[method]().fit(table[:learned].drop(columns="label"), table["label"][:learned])
    name = f"{method}, {new:,} rows"
    return through_each(name, folder / "learned.csv", folder / "new.csv", ["--method", method], peer)


def recipe_figures(recipe: str, size: str, folder: Path) -> Iterator[Figure]:
    width, height = PICTURES[size]
    learned, new = write_parts(folder / "learned", 40, 20, 7, PICTURES[size]), folder / "new"
    write_parts(new, 6, 2, 8, PICTURES[size])
    return through_each(f"{recipe}, 8 pictures of {width} × {height}", learned, new, ["--recipe", recipe])


def example_figures(name: str, folder: Path) -> Iterator[Figure]:
    script = Path(__file__).parents[1] / "examples" / f"{name}.py"
    subprocess.run([sys.executable, script, folder], check=True, stdout=subprocess.DEVNULL)
    (model,), (pictures,) = folder.glob("*/*.flawgate"), folder.glob("*/*/")
    title = f"{name}, {len([*pictures.rglob('*.png')])} pictures"
    for command in "predict", "run":
        yield seconds(f"{title}, {command}", run_flawgate(command, model, pictures, cache=folder).cpu_seconds)


def figures_of(name: str, sizes: list[str]) -> Iterator[Figure]:
    for size in sizes[:1] if name in DRAWN_BY_EXAMPLES else sizes:
        with TemporaryDirectory() as scratch:
            if name in DRAWN_BY_EXAMPLES:
                yield from example_figures(name, Path(scratch))
            else:
                yield from (method_figures if name in PEERS else recipe_figures)(name, size, Path(scratch))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    names = [*PEERS, *RECIPES, *DRAWN_BY_EXAMPLES]
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--sizes", nargs="+", choices=TABLES, default=[*TABLES])
    options = parser.parse_args()
    for name in options.only:
        for figure in figures_of(name, options.sizes):
            report(figure)


if __name__ == "__main__":
    main()
