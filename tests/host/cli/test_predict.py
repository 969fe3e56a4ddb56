import csv

import numpy as np
import pytest
from command_line import flawgate
from PIL import Image
from trained import FAINT, faint_model

from flawgate.host.synthetic import draw_parts, write_parts
from flawgate.models import Inspector
from flawgate.models.classify.boxes import Boxes
from flawgate.models.classify.decision import Decision
from flawgate.models.classify.row import FixedColumn, Row, unnamed


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save_table_model(names=("width", "mass")):
    """Flawed, with the label 7, when the first value is 10 or more."""
    row = Row(names, tuple(FixedColumn(name, 0, 100) for name in names))
    boxes = Boxes(row, np.array([[10, 0]]), np.array([[100, 100]]), np.array([[1]]), np.array([0]))
    Inspector(Decision((boxes,), "threshold", 0), (3, 7), good=3).save("m.flawgate")


def labels_of(*arguments):
    return [decision["label"] for decision in flawgate("predict", "m.flawgate", *arguments, "--json").json["decisions"]]


def test_pictures_are_decided_as_the_library_decides_them(tmp_path):
    faint_model().save("m.flawgate")
    write_parts("parts", 3, 2, seed=1, **FAINT)
    decisions = flawgate("predict", "m.flawgate", "parts", "--json").json["decisions"]
    expected = faint_model().inspect(draw_parts(3, 2, seed=1, **FAINT)[0])
    assert [(each["label"], each["score"], each["reason"]) for each in decisions] == expected
    assert labels_of("parts/" + decisions[4]["part"]) == [expected[4].label]


@pytest.mark.parametrize(
    ("picture", "cause"),
    [
        (np.zeros((8, 8), np.uint8), "the picture is 8 × 8"),
        (np.zeros((40, 40), np.uint16), "16 bits"),
        (np.full((40, 40, 3), [1, 2, 3], np.uint8), "3 channel"),
    ],
)
def test_unfit_picture_is_named_and_nothing_is_decided(tmp_path, picture, cause):
    faint_model().save("m.flawgate")
    Image.fromarray(picture).save(write_parts("parts", 2, 0) / "odd.png")
    outcome = flawgate("predict", "m.flawgate", "parts", "-o", "out.csv")
    assert (outcome.status, outcome.out) == (1, "") and "odd.png: " in outcome.err and cause in outcome.err
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize(
    ("names", "text"),
    [
        (("width", "mass"), "mass;id;width\n50;A;2,0\n1;B;20\n"),
        (("width", "mass"), "2,50,3\n20,1,7\n"),
        (unnamed(2), "2,50\n20,1\n"),
        (unnamed(2), "id,a,b,kind\n1,2,50,3\n2,20,1,7.0\n"),
    ],
)
def test_table_columns_find_their_place(tmp_path, names, text):
    save_table_model(names)
    (tmp_path / "t.csv").write_text(text)
    assert labels_of("t.csv") == [3, 7]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Lot 4\n\nwidth,mass\n1,2\n\n,2\n1,2\n", 't.csv, row 6, column "width": the value is missing'),
        ("width,weight\n1,2\n", 'needs the column(s) "mass"'),
        ("1,2,55\n1,2,56\n", "no spare column holds the labels"),
    ],
)
def test_bad_table_is_named_with_its_real_row(tmp_path, text, message):
    save_table_model()
    (tmp_path / "t.csv").write_text(text)
    outcome = flawgate("predict", "m.flawgate", "t.csv")
    assert (outcome.status, outcome.out) == (1, "") and message in outcome.err


def test_csv_output_keeps_names_as_text(tmp_path):
    save_table_model()
    (tmp_path / "t.csv").write_text("id,width,mass\n=1+1,20,2\n")
    assert flawgate("predict", "m.flawgate", "t.csv", "-o", "new/out.csv").status == 0
    written = list(csv.DictReader((tmp_path / "new/out.csv").read_text().splitlines()))
    assert written == [{"part": "'=1+1", "label": "7", "score": "1.0", "reason": ""}]


@pytest.mark.parametrize("output", ["m.flawgate", "parts/good/../labels.csv", "parts/good/synthetic-0-0000.png"])
def test_output_never_replaces_an_input(tmp_path, output):
    faint_model().save("m.flawgate")
    (write_parts("parts", 1, 0) / "labels.csv").write_text("file,label\ngood/synthetic-0-0000.png,good\n")
    before = (tmp_path / output).read_bytes()
    outcome = flawgate("predict", "m.flawgate", "parts", "-o", output)
    assert outcome.status == 1 and "is an input" in outcome.err and (tmp_path / output).read_bytes() == before


def test_labels_that_are_numbers_match_a_tables_text(tmp_path):
    save_table_model()
    (tmp_path / "t.csv").write_text("kind,mass,width\n3,1,2\n7.0,1,20\n7,1,2\n3,1,2\n")
    figures = flawgate("evaluate", "m.flawgate", "t.csv", "--json").json
    assert (figures["rows"], figures["accuracy"], figures["far"], figures["ndr"]) == (4, 0.75, 0, 0.5)
