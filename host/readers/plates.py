"""Reading a plate: the inspector finds boxes, names what is cut out of each, and the best row of them is the text."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...models.inspector import Inspector, Result
from ...models.recipes.plates import CUT_SIZE, PLATE_SIZE, CharacterBoxes
from ...models.stage import Integers
from ...models.vision.measures import Measures
from .reading import Reading

NO_CHARACTER = "no character"
"""The class of hyphens, seals, bolts, halves of characters and pairs of them."""
FEWEST = 3
DOUBTFUL, SURE = -0.45, -0.3
"""A box that scores less than the first is no character. A character that scores less than the second is no read."""


def read_plate(inspector: Inspector, frame: NDArray[Any], board: Any = None) -> Reading:
    assert isinstance(inspector.source, Measures)
    plate, layouts = zoomed(frame), inspector.record["reader"]["layouts"]
    boxes = boxes_in(inspector.source, plate, board)
    decisions: list[Result] = []
    reason, needed = "no characters found", FEWEST
    for bright in 0, 1:
        these = boxes[boxes[:, 4] == bright]
        results = (board or inspector).inspect([cut_out(plate, box) for box in these]) if len(these) else []
        decisions += results
        row = [results[place] for place in best_row(these, results)]
        if len(row) < needed:
            continue
        needed = len(row) + 1  # the gaps between dark characters can look like a few light ones
        if (weakest := min(result.score for result in row)) < SURE:
            reason = "unsure of a character"
        elif len(row) not in map(len, layouts):  # more likely, one was missed
            reason = f"{len(row)} characters, unlike any enrolled plate"
        else:
            text = with_letters("".join(str(each.label) for each in row), layouts)
            return Reading(text, None, tuple(decisions), weakest)
    return Reading(None, reason, tuple(decisions))


def zoomed(frame: NDArray[Any]) -> NDArray[Any]:
    height, width = frame.shape[:2]
    columns = min(max(width * PLATE_SIZE[1] // height, 1), PLATE_SIZE[0])
    return _sampled(frame, (0, 0, width, height), (columns, PLATE_SIZE[1]))


def boxes_in(source: Measures, plate: NDArray[Any], board: Any = None) -> Integers:
    """(boxes, 5): left, top, right, bottom and bright. A plate that overflows a table has none."""
    survey = next(iter(board.survey([plate]))).survey if board else source.survey(plate)
    (table,) = (table for table in source.tables if isinstance(table, CharacterBoxes))
    boxes = np.column_stack([*survey[table].values()])
    return boxes[:0] if any(survey[blobs].overflowed for blobs in table.inputs) else boxes


def cut_out(plate: NDArray[Any], box: Sequence[int] | Integers) -> NDArray[Any]:
    """The box with a margin. A narrow one is widened, or an I would fill the frame."""
    left, top, right, bottom = map(int, box[:4])
    width, height = right - left + 1, bottom - top + 1
    beside, above = max(0, height * 2 // 5 - width) // 2 + height // 12, height // 12
    return _sampled(plate, (left - beside, top - above, width + 2 * beside, height + 2 * above), CUT_SIZE)


def best_row(boxes: Integers, results: Sequence[Result]) -> list[int]:
    """The places of the characters that lie side by side and together score most, for their width."""
    rows: list[tuple[float, list[int]]] = [(0, [])]
    for place, (box, result) in enumerate(zip(boxes, results, strict=True)):
        if result.label != NO_CHARACTER and not result.reason and result.score > DOUBTFUL:
            total, row = max(each for each in rows if not each[1] or boxes[each[1][-1], 2] <= box[0] + 2)
            rows.append((total + (min(result.score, 1) - DOUBTFUL) * (box[2] - box[0] + 1), [*row, place]))
    return max(rows)[1]


def layout_of(text: str) -> str:
    """Where it has letters and digits: AA999AA."""
    return "".join("9" if character.isdigit() else "A" for character in text)


def with_letters(text: str, layouts: Mapping[str, int]) -> str:
    """With O for each 0 where the commonest enrolled layout that fits has a letter; with none, between letters."""
    own = layout_of(text)
    fitting = [
        layout
        for layout in sorted(layouts)
        if len(layout) == len(text) and all(a == b or c == "0" for a, b, c in zip(layout, own, text, strict=True))
    ]
    guess = "".join("9" if "9" in own[max(0, at - 1) : at] + own[at + 1 : at + 2] else "A" for at in range(len(text)))
    layout = max(fitting, key=layouts.__getitem__, default=guess)
    return "".join("O" if pair == ("0", "A") else pair[0] for pair in zip(text, layout, strict=True))


def _sampled(frame: NDArray[Any], window: tuple[int, int, int, int], size: tuple[int, int]) -> NDArray[Any]:
    """The window (left, top, width, height) at ``size``. Pixels are repeated or skipped, never computed."""
    xs, ys = (window[k] + (2 * np.arange(size[k]) + 1) * window[k + 2] // (2 * size[k]) for k in range(2))
    return frame.take(ys, axis=0, mode="clip").take(xs, axis=1, mode="clip")
