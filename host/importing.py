"""Reading a fitted estimator from a file, and compiling it for a board."""

import os
import sys
import zipfile
from bisect import bisect_left
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from ..boards.planning import least_cost, shortfall
from ..boards.table import BOARDS, Board, find_board
from ..models.classify.boxes import Boxes
from ..models.classify.kernels import Kernels, Templates
from ..models.classify.row import unnamed
from ..models.errors import FlawgateError, require
from ..models.inspector import Inspector
from ..models.lowering.compiler import compile_estimator
from ..models.lowering.native import as_classifier
from ..models.lowering.sample import Sample, names_of, spelled
from ..models.lowering.wrappers import unwrap
from .data.dataset import Dataset
from .data.read import read_data
from .data.sheet import SUFFIXES, read_sheet
from .data.table import read_table

LARGEST = 2**30
"""Bytes that an estimator's file may unpack to."""
PICKLED = (".pkl", ".pickle", ".joblib", ".sav")
TRUSTED = {
    "collections.OrderedDict",
    "flawgate.models.learners.hyperrectangles.HyperrectangleClassifier",
    "flawgate.models.learners.rules3.Rules3Classifier",
    "flawgate.models.learners.templates.NearestTemplateClassifier",
    "functools.partial",
    "numpy.dtype",
    "numpy.number",
    "sklearn.compose._column_transformer._RemainderColsList",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.utils.validation.check_array",
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.tree._tree.Tree",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
    "xgboost.sklearn.XGBRFClassifier",
}
"""The types that fitted estimators hold, beyond those that skops trusts by itself. None runs code from the file."""
TRUSTED_PACKAGES = (
    "sklearn.feature_selection.",
    "sklearn.metrics.",
    "sklearn.model_selection.",
    "sklearn.utils._metadata_requests.",
)
"""Of the scorers and splitters that a search keeps."""


def load_estimator(path: str | os.PathLike[str]) -> Any:
    """From a skops file, or from XGBoost's or LightGBM's own model file. It never unpickles."""
    path = Path(path)
    with path.open("rb") as file:
        start = file.read(64).lstrip()
    require(path.stat().st_size <= LARGEST, f"{path}: larger than the limit of {LARGEST >> 20} MiB")
    if start.startswith(b"PK"):
        kind, read = "skops", _from_skops
    elif start.startswith(b"{"):
        kind, read = "XGBoost", lambda path: _extra("xgboost").Booster(model_file=bytearray(path.read_bytes()))
    elif start.startswith(b"tree"):
        kind, read = "LightGBM", lambda path: _extra("lightgbm").Booster(model_str=path.read_text("utf-8"))
    else:
        require(
            not (start.startswith(b"\x80") or path.suffix.lower() in PICKLED),
            f"{path}: this is a pickle, which can run any code, so it is not opened. If you trust it, convert it:\n"
            "  import joblib, skops.io\n"
            f"  skops.io.dump(joblib.load({str(path)!r}), {str(path.with_suffix('.skops'))!r})",
        )
        raise FlawgateError(f"{path}: not a skops file, nor a model file of XGBoost or LightGBM")
    try:
        return read(path)
    except FlawgateError as error:
        raise FlawgateError(f"{path}: {error}") from None
    except Exception as error:  # each library has errors of its own for a damaged file
        raise FlawgateError(f"{path}: not a whole {kind} file ({str(error).strip().splitlines()[:1]})") from error


def _extra(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise FlawgateError(f"it needs {name}: pip install 'flawgate[{name}]'") from None


def _trusted(name: str) -> bool:
    module, _, own = name.rpartition(".")
    if not name.startswith(TRUSTED_PACKAGES):
        return name in TRUSTED
    # Only what the module defines, not what it imports.
    return getattr(getattr(sys.modules.get(module), own, None), "__module__", None) == module


def _from_skops(path: Path) -> Any:
    import skops.io

    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
    require(size <= LARGEST, f"it unpacks to more than the limit of {LARGEST >> 20} MiB")
    held = skops.io.get_untrusted_types(file=path)
    strange = ", ".join(name for name in held if not _trusted(name))
    advice = "Of a search, save its best_estimator_ alone. Else, if you trust it, call compile_estimator in Python"
    require(not strange, f"it holds {strange}, which the command line does not open. {advice}")
    for library in {name.partition(".")[0] for name in held} & {"xgboost", "lightgbm"}:
        _extra(library)
    return skops.io.load(path, trusted=held)


def read_sample(path: str | os.PathLike[str], estimator: Any, floats: bool = False) -> Dataset:
    """The estimator's columns of a table, in the types that it was fitted on.

    A file has no types, so unless ``floats``, a column that holds only whole numbers is taken to be of integers.
    """
    parts, path = unwrap(as_classifier(estimator)), Path(path)
    names = names_of(parts.first) or unnamed(parts.first.n_features_in_)
    if type(parts.first).__name__.startswith(("LGBM", "Native")) and path.suffix.lower() in SUFFIXES:
        names = spelled(names, read_sheet(path, names).headings or ())
    data = read_data(path, names=names, labelled=False)
    table = data.parts
    numbers = table.select_dtypes("float")
    whole = ((numbers == numbers.round()) & (numbers.abs() < 2**53)).all() & (not floats)
    table = table.astype(dict.fromkeys(whole.index[whole], np.int64))
    features = parts.features(Sample.of(table, parts.first).features())
    nominal = {
        each.name: each.categories for each in features if each.categories and isinstance(each.categories[0], str)
    }
    if nominal:  # read again as text, or "01" would be the number 1
        table = table.assign(
            **read_table(path, None, None, False, names, dict.fromkeys(names, ()) | nominal, ()).parts[list(nominal)]
        )
    return replace(data, parts=table)


def compile_for_board(estimator: Any, X: Any, board: str | None = None, **options: Any) -> Inspector:
    """``compile_estimator``, refusing a model that does not fit the board and saying what would."""
    chosen = find_board(board)
    inspector = compile_estimator(estimator, X, **options).but(board=chosen.name)
    if _fits(inspector, chosen):
        return inspector
    cures = [f"--board {other.name}" for other in BOARDS.values() if _fits(inspector, other)]
    machine: Any = inspector.decision.machines[0]
    entries = {Boxes: "leaves or boxes", Kernels: "support vectors", Templates: "templates"}.get(type(machine))
    count = len(machine.lows if isinstance(machine, Boxes) else getattr(machine, "vectors", ()))
    sizes = np.unique(np.geomspace(machine.size, max(count, machine.size), 200).astype(int))
    fitting = bisect_left(sizes, True, key=lambda size: not _fits(_cut_to(inspector, size), chosen)) if entries else 0
    cures.append(
        f"about {sizes[fitting - 1]:,} {entries}, where it has {count:,}" if fitting else "fewer features or classes"
    )
    needs = shortfall(least_cost(inspector, chosen), chosen.budget)
    kind = inspector.record["import"]["estimator"]
    raise FlawgateError(
        f"the {kind} does not fit {chosen.name}: it needs about {needs}. What would fit: {'; or '.join(cures)}"
    )


def _fits(inspector: Inspector, board: Board) -> bool:
    return not least_cost(inspector, board).beyond(board.budget)


def _cut_to(inspector: Inspector, entries: int) -> Inspector:
    """A model of the same widths with fewer entries, good only for its cost."""
    machine: Any = inspector.decision.machines[0]
    arrays = {
        name: getattr(machine, name)[:entries]
        for name in ("lows", "highs", "vectors", "weights")
        if hasattr(machine, name)
    }
    if isinstance(machine, Templates):
        arrays["classes"] = np.arange(entries) % machine.size
    return inspector.but(decision=inspector.decision.but(machines=(machine.but(**arrays),)))
