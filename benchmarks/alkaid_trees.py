"""The peer for boosted trees: the same model through alkaid, and then through flawgate's own place-and-route flow."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from alkaid.codegen import RTLModel
from alkaid.trace import FVArray, trace
from sklearn.ensemble import GradientBoostingClassifier

from flawgate.boards.alone import CHIPS
from flawgate.boards.flow import Report, place_and_route, synthesise
from flawgate.boards.tools import run_tool

LOGIC_DEPTHS = 1, 2
"""alkaid's ``latency_cutoff``: how much logic lies between two registers."""


def traced(model: GradientBoostingClassifier, rows: np.ndarray, fraction_bits: int) -> Any:
    """For 8-bit features, with each leaf rounded."""
    count = rows.shape[1]
    features = FVArray.from_kif(np.zeros(count, int), np.full(count, 8), np.zeros(count, int))

    def leaf(tree: Any, node: int) -> Any:
        if tree.children_left[node] < 0:
            return np.round(tree.value[node].ravel() * model.learning_rate * 2**fraction_bits)
        above = features[tree.feature[node] : tree.feature[node] + 1] > int(tree.threshold[node])
        return np.where(above, leaf(tree, tree.children_right[node]), leaf(tree, tree.children_left[node]))

    trees = model.estimators_[:, 0]
    prior = model.decision_function(rows[:1])[0] - model.learning_rate * sum(t.predict(rows[:1])[0] for t in trees)
    total = np.sum(np.concatenate([leaf(each.tree_, 0) for each in trees]), keepdims=True)
    return trace(features, total > round(-prior * 2**fraction_bits))


def best_placed(model: GradientBoostingClassifier, rows: np.ndarray, seed: int) -> Report:
    """With the narrowest leaves that change none of ``rows``, and the pipeline with most decisions for each LUT."""
    candidates = (traced(model, rows, bits) for bits in range(4, 20))
    logic = next(each for each in candidates if (each.predict(rows.astype(float)).ravel() == model.predict(rows)).all())
    return max((_placed(logic, depth, seed) for depth in LOGIC_DEPTHS), key=lambda r: r.fmax_mhz / r.resources.luts)


def _placed(logic: Any, depth: int, seed: int) -> Report:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        RTLModel(logic, folder, "top", latency_cutoff=depth).write()
        sources = " ".join(path.relative_to(folder).as_posix() for path in folder.glob("src/**/*.v"))
        run_tool("yosys", ["-p", f"read_verilog -sv {sources}; hierarchy -top top; write_rtlil top.il"], folder)
        synthesise(folder, "ecp5")
        return place_and_route(folder, "ecp5", [*CHIPS["ecp5"], "--seed", seed])
