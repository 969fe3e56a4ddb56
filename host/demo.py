"""The demonstration: real solar cells, from training to the virtual board."""

import os
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..boards.system_programs import require_program
from ..models.atomic import write_atomically
from ..models.errors import FlawgateError
from ..models.inspector import Inspector
from .data.dataset import Dataset
from .data.pictures import Frames

if TYPE_CHECKING:
    from .evaluation import Evaluation

HELD_OUT = 200
CREDIT = (
    "The solar cells are the ELPV data set, made and labelled by Claudia Buerhop-Lutz, Sergiu Deitsch and others "
    "(https://github.com/zae-bayern/elpv-dataset). Its licence, CC BY-NC-SA 4.0, allows no commercial use."
)


@dataclass(frozen=True)
class Demo:
    inspector: Inspector
    held_out: "Evaluation"
    mismatches: int
    """Held-out cells on which the virtual board and the golden model differ."""
    clocks: int | None
    model: Path
    cells: Path
    """A copy of the held-out cells, in class folders."""
    report: Path


def solar_cells() -> Dataset:
    """Electroluminescence pictures of 2624 cells. One is flawed if its authors gave it a probability above a half."""
    package = find_spec("elpv_dataset")
    if not (package and package.origin):
        raise FlawgateError("the demo's solar cells are a package of their own: python -m pip install elpv-dataset")
    folder = Path(package.origin).with_name("data")
    rows = [line.split() for line in (folder / "labels.csv").read_text(encoding="utf-8").splitlines() if line]
    paths = tuple(folder / name for name, *_ in rows)
    labels = np.array(["flawed" if float(probability) > 0.5 else "good" for _, probability, *_ in rows], object)
    return Dataset(folder, Frames(paths), [path.name for path in paths], labels)


def run_demo(folder: str | os.PathLike[str], cells: Dataset, held_out: int = HELD_OUT) -> Demo:
    """Trains on all but ``held_out`` of the cells, and sends those to the virtual board as pixels."""
    if not os.environ.get("CXX"):
        require_program("c++", "the virtual board")  # now, and not after minutes of training
    model, copies, report = (Path(folder, name) for name in ("solar.flawgate", "cells", "report.html"))
    unseen = np.random.default_rng(0).permutation(len(cells)) < held_out
    trial = cells.subset(unseen)
    write_atomically(copies / "CREDIT.txt", f"{CREDIT}\n".encode())
    for path, label in zip(trial.parts.paths, trial.true_labels, strict=True):
        write_atomically(copies / label / path.name, path.read_bytes())

    from . import connect, evaluate, train, write_report

    inspector = train(cells.subset(~unseen))
    inspector.save(model)
    evaluation = evaluate(inspector, trial)
    write_report(report, evaluation, model, CREDIT)
    with connect("sim", inspector) as board, trial.naming_parts():
        comparison = board.compare(trial.parts)
    return Demo(inspector, evaluation, len(comparison.mismatches), comparison.clocks, model, copies, report)
