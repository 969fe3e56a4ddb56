"""The six applications on real pictures: the published method (mask frequencies) beside our best recipe.

    python benchmarks/applications.py DATA [cups plates ...]

DATA holds the public sets, a folder each. Every figure is the integer model's, on pictures that it did not learn from.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold

from flawgate.boards import find_board, least_cost
from flawgate.host import Dataset, check_claims, connect, enrol, read, read_data, train
from flawgate.host.readers import barcodes, plates
from flawgate.host.readers.plate_lessons import PlateSchool
from flawgate.models import Inspector, Rules3Classifier, find_recipe
from flawgate.models.recipes import READERS
from flawgate.models.training.digests import out_of_fold
from flawgate.models.training.examples import Examples
from flawgate.models.training.fitting import fit
from flawgate.models.training.methods import Rules3
from flawgate.models.training.options import Options, Room
from flawgate.models.training.pictures import recipe_features

FOLDS = 5


def classify(name: str, recipe: str, folder: Path) -> None:
    data = read_data(folder / name)
    for chosen, method in (f"{recipe}-masks", "rules3"), (f"{recipe}-masks", "template"), (recipe, None):
        inspector = train(data, recipe=chosen, method=method, jobs=1)
        scores = inspector.record["scores"]
        figures = [f"{key} {scores[key]:.4f}" for key in ("accuracy", "auc", "far", "ndr") if key in scores]
        if len(inspector.labels) > 2 and inspector.good:
            truth, results = out_of_fold(inspector)
            caught = [(a, b.label) for a, b in zip(truth, results, strict=True) if inspector.good not in (a, b.label)]
            figures.append(f"flaw named rightly in {sum(a == b for a, b in caught)} of the {len(caught)} caught")
        print(f"  {chosen}, {inspector.record['method']}: {', '.join(figures)}", flush=True)


def bad_cups(folder: Path) -> None:
    """Each cup in turn is set against the other nine. Only the good side is learned from."""
    data = read_data(folder / "cups")
    for own, others in ("good", "bad"), ("bad", "good"):
        for recipe, select in ("cups-masks", None), ("cups", "none"):
            rounds = []
            for cup in sorted(set(data.true_labels)):
                lot = replace(data, labels=np.where(data.labels == cup, own, others).astype(object))
                inspector = train(lot, recipe=recipe, method="template", select=select, good_only=True, jobs=1)
                rounds.append(inspector.record["scores"])
            means = (f"{key} {np.mean([each[key] for each in rounds]):.4f}" for key in ("auc", "far", "ndr"))
            print(f"  one cup {own}, nine {others}; {recipe}: {', '.join(means)}", flush=True)


def claims(folder: Path) -> None:
    """Each round holds out two names and four writers. Every held-out picture claims to be each enrolled writer."""
    data = read_data(folder / "signatures")
    names, writers = (np.unique(each, return_inverse=True)[1] for each in (data.groups, data.true_labels))
    counts = {kind: np.zeros(2, int) for kind in ("true claims", "other writers' claims", "strangers' claims")}
    for fold in range(FOLDS):
        held, stranger = names % FOLDS == fold, writers % (FOLDS + 1) == fold
        inspector = train(data.subset(~held & ~stranger), recipe="signatures", folds=4, jobs=1)
        tested = data.subset(held)
        decided = _Decided(inspector, tested.parts)
        for writer in inspector.labels:
            accepted = np.array(check_claims(inspector, tested.parts, [writer] * len(tested), decided))
            own = tested.labels == writer
            for tally, these in zip(counts.values(), (own, ~own & ~stranger[held], stranger[held]), strict=True):
                tally += accepted[these].sum(), these.sum()
    for kind, (accepted, made) in counts.items():
        print(f"  {kind}: {accepted} of {made} accepted ({accepted / made:.4f})")


class _Decided:
    """Stands in for a board, so that the pictures are measured once for all the claims."""

    def __init__(self, inspector: Inspector, parts: Any) -> None:
        self.results = inspector.inspect(parts)

    def inspect(self, parts: Any) -> Any:
        return self.results


def read_plates(folder: Path) -> None:
    data = read_data(folder / "plates")
    frames, texts = list(data.parts), np.array(data.true_labels)
    school = PlateSchool(find_recipe("plates", data.camera(), readers=True))
    masks = recipe_features(find_recipe("plates-masks", data.camera()), plates.CUT_SIZE)
    found: dict[str, list[Any]] = {name: [None] * len(data) for name in ("masks, RULES-3", "plates")}
    for taught, held in GroupKFold(FOLDS, shuffle=True, random_state=0).split(texts, groups=data.groups):
        pictures = [frames[at] for at in taught]
        reader = school.enrol(pictures, texts[taught])
        # The published method names the very boxes that our reader chose.
        lessons = school.lessons(pictures, texts[taught])
        cuts, characters = zip(*(pair for each in lessons for pair in each if len(pair[1]) == 1), strict=True)
        plate_of = [at for at, each in enumerate(lessons) for pair in each if len(pair[1]) == 1]
        examples = Examples.of(masks.source.words(cuts), characters, plate_of)
        common = [each for each in examples.present if len(set(examples.groups[examples.classes == each])) >= FOLDS]
        examples = examples.rows(np.isin(examples.classes, common))
        rules = fit(Rules3(), masks, examples, Options("rules3", features=20), Room()).inspector
        for at, reading in zip(held, read(reader, [frames[at] for at in held]), strict=True):
            found["plates"][at], found["masks, RULES-3"][at] = reading.text, _named_by(rules, reader, frames[at])
    unseen = np.arange(len(data)) % 3 > 0
    for name, got in found.items():
        scores = np.array([max(0, 1 - edit_distance(a or "", b) / len(b)) for a, b in zip(got, texts, strict=True)])
        print(f"  {name}: {scores.mean():.4f}; {_tally(got, texts)}")
        print(f"    on the {unseen.sum()} plates not looked at in development: {scores[unseen].mean():.4f}")
        alike = [each and each.replace("O", "0") for each in got], [each.replace("O", "0") for each in texts]
        print(f"    with O and 0 as one: {_tally(*alike)}")


def _named_by(rules: Inspector, reader: Any, frame: Any) -> str:
    plate = plates.zoomed(frame)
    boxes = plates.boxes_in(reader.source, plate)
    boxes = boxes[boxes[:, 4] == 0]
    cuts = [plates.cut_out(plate, box) for box in boxes]
    row = [cuts[place] for place in plates.best_row(boxes, reader.inspect(cuts))]
    return plates.with_letters("".join(rules.predict(row)), reader.record["reader"]["layouts"])


def edit_distance(one: str, other: str) -> int:
    above = list(range(len(other) + 1))
    for count, character in enumerate(one, 1):
        row = [count]
        for place, each in enumerate(other):
            row.append(min(above[place + 1] + 1, row[-1] + 1, above[place] + (character != each)))
        above = row
    return above[-1]


def read_barcodes(folder: Path) -> None:
    data = read_data(folder / "barcodes")
    codes = np.array(data.true_labels)
    first = np.array([np.sum(codes[:at] == code) % 2 == 0 for at, code in enumerate(codes)])
    print("  Every other picture of a code is enrolled, and the rest are read:")
    _barcode_round(data.subset(first), data.subset(~first))
    print("  Every other code is enrolled, and all pictures of the others are read (any text is wrong):")
    known = np.unique(codes, return_inverse=True)[1] % 2 == 0
    _barcode_round(data.subset(known), data.subset(~known))


def _barcode_round(taught: Dataset, held: Dataset) -> None:
    reader: Any = enrol(taught, "barcodes")
    learned, unseen = ([barcodes.widths_in(reader.source, frame) for frame in each.parts] for each in (taught, held))
    bars = [(widths[::2], code) for widths, code in zip(learned, taught.true_labels, strict=True) if widths]
    rules = Rules3Classifier(nominal=tuple(range(30)), otherwise="unknown").fit(*map(list, zip(*bars, strict=True)))
    ruled = [widths and rules.predict([widths[::2]])[0] for widths in unseen]
    print(f"    bars alone, RULES-3: {_tally([None if each == 'unknown' else each for each in ruled], held.labels)}")
    print(f"    barcodes: {_tally([each.text for each in read(reader, held.parts)], held.labels)}")


def _tally(got: Sequence[Any], texts: Any) -> str:
    right, unread = sum(a == b for a, b in zip(got, texts, strict=True)), sum(not each for each in got)
    return f"{right} of {len(got)} right ({right / len(got):.3f}), {len(got) - right - unread} wrong, {unread} no read"


def on_the_board(folder: Path) -> None:
    """Each model of all its pictures, and five of them through the virtual board."""
    for name in "cups", "banknotes", "signatures", "magnetic-tiles", "plates", "barcodes":
        data, recipe = read_data(folder / name), name.removeprefix("magnetic-")
        inspector = enrol(data, recipe) if recipe in READERS else train(data, recipe=recipe, folds=3, jobs=1)
        frames = [data.parts[int(at)] for at in np.linspace(0, len(data) - 1, 5)]
        with connect("sim", inspector) as board:
            if recipe in READERS:
                pairs = zip(read(inspector, frames, board), read(inspector, frames), strict=True)
                mismatches = sum(got != golden for got, golden in pairs)
            else:
                mismatches = len(board.compare(frames).mismatches)
        cost = least_cost(inspector, find_board(None, inspector))
        print(f"  {recipe}: {mismatches} mismatches, simulated. Estimated for {inspector.board}: {cost}", flush=True)


CASES: dict[str, Callable[[Path], None]] = {
    "cups": partial(classify, "cups", "cups"),
    "bad-cups": bad_cups,
    "banknotes": partial(classify, "banknotes", "banknotes"),
    "signatures": partial(classify, "signatures", "signatures"),
    "claims": claims,
    "magnetic-tiles": partial(classify, "magnetic-tiles", "tiles"),
    "paper": partial(classify, "paper", "tiles"),
    "plates": read_plates,
    "barcodes": read_barcodes,
    "board": on_the_board,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"default: all of {', '.join(CASES)}")
    arguments = parser.parse_args()
    for case in arguments.cases or CASES:
        start = time.process_time()
        print(case, flush=True)
        CASES[case](arguments.data)
        print(f"  ({time.process_time() - start:.0f} s of CPU on the host)", flush=True)


if __name__ == "__main__":
    main()
