"""Every map of a recipe or a model as a picture, to see what it sees."""

import io
import os
import re
from collections.abc import Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ..models.atomic import write_atomically
from ..models.errors import FlawgateError
from ..models.inspector import Inspector
from ..models.recipe import Recipe
from ..models.vision.map import Map, Plane, Window
from ..models.vision.measure import Measure
from ..models.vision.measures import Measures
from ..models.vision.pixels import Pixels
from .data.write import write_table

INDEX = "maps.csv"


def save_maps(subject: Recipe | Inspector, frame: Any, folder: str | os.PathLike[str]) -> list[Path]:
    """Writes a PNG for each map, in the order they are made, and an index with each one's inputs and range.

    Black is 0, or the least value if that is below 0, and white is the greatest value in this frame. The camera's own
    channels keep their brightness.
    """
    source = subject.source
    if not isinstance(source, Measures):
        raise FlawgateError("the model reads a table, so it has no maps")
    names, files, rows = map_names(source, subject.named if isinstance(subject, Recipe) else {}), [], []
    for stage, plane in source.planes(source.camera.accept(frame)):
        low, high = int(plane.min()), int(plane.max())
        files.append(Path(folder, f"{names[stage]}.png"))
        write_atomically(files[-1], _png(plane, *(stage.span if isinstance(stage, Pixels) else (min(low, 0), high))))
        made_from = " ".join(names[each] for each in stage.maps)
        rows.append((files[-1].name, stage.kind, made_from, stage.pass_number, *plane.shape[::-1], low, high))
    write_table(Path(folder, INDEX), ("file", "kind", "from", "pass", "width", "height", "least", "greatest"), rows)
    return files


def map_names(source: Measures, named: Mapping[str, Map]) -> dict[Map, str]:
    """A number, then the recipe's name for the map; else its measures' name; else what it is and what it leads to."""
    given: dict[Map, str] = {stage: name for name, stage in reversed(list(named.items()))}
    for stage in source.maps:
        stems = [each.name.split(".") for each in source.tallied if each.source == stage]
        if isinstance(stage, Pixels):
            given.setdefault(stage, ("red", "green", "blue")[stage.channel] if stage.camera.channels > 1 else "grey")
        elif stems:
            given.setdefault(stage, _stem(stems, source.tallied, stage))
    goals = dict(given)
    for stage in reversed(source.maps):
        for each in stage.maps if stage in goals else ():
            goals.setdefault(each, goals[stage])
    digits, names = len(str(len(source.maps))), {}
    for place, stage in enumerate(source.maps, 1):
        name = given.get(stage) or _what(stage) + (f"-for-{goals[stage]}" if stage in goals else "")
        names[stage] = f"{place:0{digits}}-" + re.sub(r"[^\w.-]+", "_", name)[:80]
    return names


def _stem(stems: list[list[str]], measures: list[Measure], stage: Map) -> str:
    """What the names of a map's measures begin with, less the last word where that only says which statistic."""
    agreed = takewhile(lambda words: len(set(words)) == 1, zip(*stems, strict=False))
    common = [words[0] for words in agreed] or stems[0]
    shorter = common[:-1] if common in stems and len(common) > 1 else common
    taken = any(each.source != stage and each.name.split(".")[:-1] == shorter for each in measures)
    return ".".join(common if taken else shorter)


def _what(stage: Map) -> str:
    fields = stage.parts()
    kind = ("greatest" if fields["greatest"] else "least") if "greatest" in fields else stage.kind
    return kind + ("{1}x{0}".format(*(2 * radius + 1 for radius in stage.radii)) if isinstance(stage, Window) else "")


def _png(plane: Plane, black: int, white: int) -> bytes:
    packed = io.BytesIO()
    levels = np.rint((plane.astype(float) - black) * 255 / max(1, white - black))
    Image.fromarray(levels.astype(np.uint8)).save(packed, "PNG")
    return packed.getvalue()
