"""What training tells the user."""

from collections.abc import Mapping
from typing import Any

from ..inspector import Inspector
from ..scoring import Score

_FORMATS = {"accuracy": "accuracy {:.2%}", "auc": "AUC {:.3f}", "lambda": "lambda {:.2f}"}


def summary(inspector: Inspector) -> str:
    """The out-of-fold figures of a trained model, with what shrinking cost."""
    record = inspector.record
    board = f" for {inspector.board}" if inspector.board else ""
    lines = [
        f"Trained {record['method']} on {record['settings']['features']} features{board}.",
        f"The integer model, on parts held out in {record['folds']} folds:",
        Score.from_json(record["scores"]).text(),
    ]
    if shrunk := record.get("shrunk"):
        lines.append(
            f"Shrunk from {shrunk['from']} {shrunk['entries']} to {shrunk['to']}. "
            f"Before: {_brief(shrunk)}. After: {_brief(record['scores'])}."
        )
    if "methods" in record:
        lines.append(
            "Each fold chose its method without its held-out parts, so the choice does not flatter this figure."
        )
    return "\n".join([*lines, *record["notes"]])


def comparison(inspector: Inspector) -> tuple[list[str], list[list[str]]]:
    """The headings and rows of the table of methods that "auto" compared."""
    columns = {"accuracy": ("Accuracy", "{:.2%}")}
    if inspector.good is not None:
        columns |= {"auc": ("AUC", "{:.3f}"), "far": ("FAR", "{:.2%}"), "ndr": ("NDR", "{:.2%}")}
        columns["lambda"] = "Lambda", "{:.2f}"
    columns |= {"luts": ("LUTs", "{}"), "dsps": ("DSPs", "{}"), "brams": ("Block RAMs", "{}")}
    rows = []
    for name, figures in inspector.record["methods"].items():
        cells = [form.format(figures[key]) if key in figures else "-" for key, (_, form) in columns.items()]
        rows.append([name, *cells, "kept" if name == inspector.record["method"] else figures.get("refused", "")])
    return ["Method", *(heading for heading, _ in columns.values()), ""], rows


def _brief(figures: Mapping[str, Any]) -> str:
    return ", ".join(form.format(figures[key]) for key, form in _FORMATS.items() if figures.get(key) is not None)
