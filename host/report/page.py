"""Gathers what the page shows, and writes it."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ...boards import choose_plan, estimate, find_board
from ...boards.planning import RESOURCE_NAMES
from ...boards.rates import part_clocks, usual_frame
from ...models.atomic import write_atomically
from ...models.errors import FlawgateError
from ...models.inspector import Inspector
from ...models.vision.measures import Measures
from ..evaluation import Evaluation
from ..flaw_map import FlawFinder
from ..shell import quoted
from . import findings, tradeoff
from .thumbnails import thumbnail, uninspected

MOST_MISTAKES = 12
"""Of each kind."""


def write_report(
    path: str | os.PathLike[str], evaluation: Evaluation, model: str | os.PathLike[str] = "MODEL", credit: str = ""
) -> None:
    """``model`` is the file that the page names. ``credit`` says whose pictures it shows."""
    pages = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    inspector, data, score = evaluation.inspector, evaluation.data, evaluation.score
    given = {label for row in score.confusion.values() for label in row}
    page = pages.get_template("page.html").render(
        name=Path(model).name,
        model=quoted(model),
        credit=credit,
        evaluation=evaluation,
        inspector=inspector,
        score=score,
        lines=[line.split(maxsplit=1) for line in score.text().splitlines()],
        columns=[*score.confusion, *sorted(given - set(score.confusion))],
        chart=tradeoff,
        curve=tradeoff.tradeoff(evaluation),
        kinds=findings.tallies(evaluation, data.true_labels),
        groups=[] if data.groups is None else findings.tallies(evaluation, list(data.groups)),
        mistakes=[
            (heading, len(places), [_mistake(evaluation, place) for place in places[:MOST_MISTAKES]])
            for heading, places in findings.worst_mistakes(evaluation).items()
        ],
        mapped=FlawFinder.of(inspector) is not None,
        features=findings.deciding_features(inspector, evaluation.features),
        area=_area(evaluation),
        hardware=_hardware(inspector),
    )
    write_atomically(path, page.encode("utf-8", "backslashreplace"))


def _mistake(evaluation: Evaluation, place: int) -> dict[str, Any]:
    data, source, result = evaluation.data, evaluation.inspector.source, evaluation.results[place]
    finder = FlawFinder.of(evaluation.inspector)
    return {
        "name": data.names[place],
        "truth": data.true_labels[place],
        "result": result,
        "outside": findings.guarded_features(evaluation.inspector, evaluation.features[place]) if result.reason else [],
        "picture": thumbnail(data.parts[place], source.camera.bits) if isinstance(source, Measures) else None,
        "map": finder and thumbnail(finder.map(data.parts[place]).overlay(), 8),
    }


def _area(evaluation: Evaluation) -> dict[str, Any] | None:
    source = evaluation.inspector.source
    if not isinstance(source, Measures):
        return None
    passed = (place for place, result in enumerate(evaluation.results) if result.label == evaluation.inspector.good)
    frame = evaluation.data.parts[next(passed, 0)]
    left_out = uninspected(source, frame)
    return {"share": float(left_out.mean()), "picture": thumbnail(frame, source.camera.bits, left_out)}


def _hardware(inspector: Inspector) -> dict[str, Any]:
    """Of the core that `export` would write."""
    board = find_board(None, inspector)
    try:
        plan = choose_plan(inspector, board, "export")
    except FlawgateError as error:
        return {"board": board.name, "refusal": str(error)}
    cost = asdict(estimate(inspector, plan, board))
    return {
        "board": board.name,
        "refusal": None,
        "plan": plan,
        "frame": usual_frame(inspector, plan),
        "clocks": part_clocks(inspector, plan),
        "mhz": board.clocks_mhz[0],
        "cost": [(title, cost[name], getattr(board.chip, name)) for name, title in RESOURCE_NAMES.items()],
    }
