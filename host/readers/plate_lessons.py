"""Teaching a plate reader. Nobody marks characters: a reader taught on drawn plates finds them in the real ones."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...models.errors import PartError
from ...models.gauging import condition_guards
from ...models.inspector import Inspector
from ...models.progress import track
from ...models.recipe import Recipe
from ...models.recipes.plates import PLATE_SIZE
from ...models.stage import Integers
from ...models.training.codes import fit_coding
from ...models.training.examples import Examples
from ...models.training.svm import Svm
from ...models.vision.measures import Measures
from .lettering import GLYPHS, draw_plate
from .plates import NO_CHARACTER, best_row, boxes_in, cut_out, layout_of, zoomed

Lesson = list[tuple[NDArray[Any], str]]
"""Cut-outs, each with its character."""

DRAWN_PLATES = 400
VECTORS = 512
SETTING = {"gamma": 1, "C": 8}
SAME, OTHER = 0.75, 0.5
"""Columns in common over columns in all, above which a box shows a character, and below which it does not."""


@dataclass(frozen=True)
class PlateSchool:
    recipe: Recipe
    seed: int = 0
    drawn_plates: int = DRAWN_PLATES
    vectors: int = VECTORS

    def enrol(self, frames: Sequence[Any], labels: Sequence[Any]) -> Inspector:
        texts = [plain_text(label, index) for index, label in enumerate(labels)]
        lessons = self.lessons(frames, texts)
        real = [pair for lesson in lessons for pair in lesson]
        reader = self._taught(self._drawn + self._measured(real)) if real else self.first_reader
        layouts = Counter(layout_of(text) for text in texts)
        unused = [index for index, lesson in enumerate(lessons) if not lesson]
        return reader.but(record={"reader": {"kind": "plates", "layouts": dict(layouts), "unused": unused}})

    def lessons(self, frames: Sequence[Any], texts: Sequence[str]) -> list[Lesson]:
        """For each plate; empty where the first reader does not find as many characters as the text has."""
        pairs = zip(track(frames, "Cutting out characters", len(texts)), texts, strict=True)
        return [self._aligned(zoomed(frame), text.replace("O", "0")) for frame, text in pairs]

    def drawn_lesson(self) -> Iterator[tuple[NDArray[Any], str]]:
        random, camera = np.random.default_rng(self.seed), self.recipe.source.camera
        for _ in track(range(self.drawn_plates), "Drawing plates"):
            text = "".join(random.choice([*GLYPHS], 7))
            gap, bright = random.integers(1, 5), random.random() < 0.08
            picture, sides = draw_plate(f"{text[:gap]} {text[gap:]}", random, int(random.integers(16, 41)), bright)
            picture = picture.astype(np.uint16) << camera.bits - 8 if camera.bits > 8 else picture
            plate = zoomed(np.dstack([picture] * camera.channels))
            boxes = boxes_in(self._finder, plate)
            yield from _labelled(plate, boxes, bright, sides * plate.shape[1], text, random)

    @cached_property
    def first_reader(self) -> Inspector:
        """Taught on drawn plates alone."""
        return self._taught(self._drawn)

    @cached_property
    def _drawn(self) -> list[tuple[list[int], str]]:
        return self._measured(list(self.drawn_lesson()))

    @cached_property
    def _finder(self) -> Measures:
        return Measures(self.recipe.guarded)

    def _measured(self, lesson: Lesson) -> list[tuple[list[int], str]]:
        shapes = Measures(self.recipe.measures)
        return [(shapes.of(cut), character) for cut, character in track(lesson, "Measuring characters")]

    def _aligned(self, plate: NDArray[Any], text: str) -> Lesson:
        found = boxes_in(self._finder, plate)
        for bright in False, True:
            boxes = found[found[:, 4] == bright]
            results = self.first_reader.inspect([cut_out(plate, box) for box in boxes]) if len(boxes) else []
            row = best_row(boxes, results)
            if len(row) == len(text) < 2 * sum(results[at].label == c for at, c in zip(row, text, strict=False)):
                sides = boxes[row][:, [0, 2]] + [0, 1]
                return _labelled(plate, found, bright, sides, text, np.random.default_rng(self.seed), every=True)
        return []

    def _taught(self, measured: list[tuple[list[int], str]]) -> Inspector:
        source, shapes = self.recipe.source, np.array([words for words, _ in measured])
        words = np.pad(shapes, ((0, 0), (source.size - shapes.shape[1], 0)))  # the tables' features come first
        examples = Examples.of(words, [character for _, character in measured]).sample(Svm.most_rows, self.seed)
        coding = fit_coding(source, words, range(source.size - shapes.shape[1], source.size), Svm.bits)
        decision, unit = Svm(self.seed).learn(coding, examples, SETTING, self.vectors)
        decision = decision.but(guards=condition_guards(self.recipe))
        return Inspector(decision, examples.labels, score_unit=unit, frame_size=PLATE_SIZE)


def plain_text(label: Any, index: int = 0) -> str:
    text = re.sub(r"[\s.·-]", "", str(label)).upper()
    if not re.fullmatch("[A-Z0-9]+", text):
        raise PartError(index, f'its label "{label}" is not made of A to Z and 0 to 9')
    return text


def _labelled(
    plate: NDArray[Any],
    boxes: Integers,
    bright: bool,
    sides: NDArray[Any],
    text: str,
    random: np.random.Generator,
    every: bool = False,
) -> Lesson:
    """``sides`` are the true ones. Of a real plate nearly ``every`` box is wanted, and of a drawn one a few."""
    lefts, rights = boxes[:, :1], boxes[:, 2:3] + 1
    common = np.minimum(rights, sides[:, 1]) - np.maximum(lefts, sides[:, 0])
    shares = (common + 2) / (np.maximum(rights, sides[:, 1]) - np.minimum(lefts, sides[:, 0]) + 2)
    shares[boxes[:, 4] != bright] = 0
    lesson = []
    for character, own in zip(text, shares.T, strict=True):
        taken = random.permutation(np.flatnonzero(own >= SAME))[: 2 if every else 1]
        lesson += [(cut_out(plate, boxes[place]), character) for place in taken]
    others = np.flatnonzero(shares.max(axis=1) < OTHER)
    # The other ink's boxes are read only when the plate's own give nothing, so few of them are needed.
    others = others[(boxes[others, 4] == bright) | (random.random(len(others)) < 0.1)]
    return lesson + [
        (cut_out(plate, boxes[place]), NO_CHARACTER) for place in random.permutation(others)[: 12 if every else 4]
    ]
