import csv

import numpy as np
from command_line import flawgate
from PIL import Image

from flawgate.host import save_maps
from flawgate.models import Camera, Condition, Measure, Recipe, gauge
from flawgate.models.vision import operators as op
from flawgate.models.vision import segmenting as seg

GREY = op.grey(Camera())
EDGES = op.sobel_x(GREY)
MARKED = Measure("marks.count", seg.threshold(EDGES, 100), "count", threshold=1)
RECIPE = Recipe((), conditions=(Condition(MARKED, 0, 0, "marked"),), named={"../up/edges": EDGES})
FRAME = np.tile(np.array([90, 90, 90, 40, 40, 40], np.uint8), (4, 1))


def test_each_map_is_saved_under_a_safe_and_telling_name(tmp_path):
    files = save_maps(RECIPE, FRAME, tmp_path)
    assert [file.relative_to(tmp_path).stem for file in files] == [
        *("1-grey", "2-filter3x3-for-.._up_edges", "3-.._up_edges", "4-marks")
    ]
    assert [np.asarray(Image.open(file))[0].tolist() for file in files] == [
        FRAME[0].tolist(),
        [255, 255, 0, 0, 255, 255],
        [0, 0, 255, 255, 0, 0],
        [0, 0, 255, 255, 0, 0],
    ]
    with open(tmp_path / "maps.csv", encoding="utf-8") as index:
        signed = list(csv.DictReader(index))[1]
    assert (signed["from"], signed["least"], signed["greatest"]) == ("1-grey", "-200", "0")


def test_the_command_takes_a_model_or_a_recipe(tmp_path):
    picture, model = tmp_path / "part.png", tmp_path / "m.flawgate"
    Image.fromarray(FRAME).save(picture)
    gauge(RECIPE, (6, 4)).save(model)
    assert len(flawgate("maps", model, picture, "-o", tmp_path / "a", "--json").json["pictures"]) == 4
    assert flawgate("maps", "signatures", picture, "-o", tmp_path / "b").status == 0
    assert len(list((tmp_path / "b").glob("??-facing.png"))) == 1
    small = flawgate("maps", "default", picture, "-o", tmp_path / "c")
    assert small.status == 1 and "part.png: the picture is 6 × 4" in small.err and not (tmp_path / "c").exists()
