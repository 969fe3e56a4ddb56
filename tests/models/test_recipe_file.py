import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from flawgate.models import Camera, FlawgateError, Measure, Zone, find_recipe, gauge
from flawgate.models.recipe_file import OPERATORS
from flawgate.models.recipes import BUILT_IN
from flawgate.models.vision import operators as op
from flawgate.models.vision import segmenting as seg

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "recipes.md").read_text(encoding="utf-8")
MEAN = '{ map = "grey", statistics = ["mean"] }'


@pytest.fixture
def load(tmp_path):
    def loaded(maps="", measures=MEAN, more="", area=Zone()):  # noqa: B008
        path = tmp_path / "own.toml"
        path.write_text(f'measures = [{measures}]\n{more}\n[maps]\ngrey = {{ operator = "grey" }}\n{maps}')
        return find_recipe(path, Camera(), area)

    return loaded


def test_the_manuals_python_and_toml_are_one_recipe(tmp_path):
    recipes = []
    for language, name in ("python", "spots.py"), ("toml", "spots.toml"):
        (tmp_path / name).write_text(re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.M | re.S)[0], encoding="utf-8")
        recipes.append(find_recipe(tmp_path / name, Camera(), Zone(2, 3, 60, 50)))
    python, toml = recipes
    assert set(python.source.measures) == set(toml.source.measures)
    assert (python.guarded, python.conditions, python.advice) == (toml.guarded, toml.conditions, toml.advice)


def test_the_manual_lists_every_operator_and_recipe():
    assert [name for name in OPERATORS if not re.search(rf"^\|[^|]*`{name}\(", PAGE, re.M)] == []
    applications = (DOCS / "applications.md").read_text(encoding="utf-8")
    assert [name for name in BUILT_IN if f"`{name}`" not in PAGE + applications] == []


def test_arguments_may_be_maps_lists_of_maps_or_tables_of_numbers(load):
    recipe = load(
        'mean = { operator = "local_mean", source = "grey", size = 5 }\n'
        'above = { operator = "threshold", source = "grey", level = "mean" }\n'
        'dark = { operator = "colour", lows = [0], highs = [9] }\n'
        'any = { operator = "either", masks = ["above", "dark"] }\n'
        'sum = { operator = "filter", source = "any", kernel = [[1, 2, 1]] }\n',
        '{ map = "sum", statistics = ["share"], threshold = 3, rectangle = [1, 2, 30, 40], ring = 2 }',
    )
    grey = op.grey(Camera())
    either = seg.either(seg.threshold(grey, op.local_mean(grey, 5)), seg.colour(Camera(), [0], [9]))
    assert recipe.measures == (
        Measure("sum.share", op.Filter(either, np.array([[1, 2, 1]])), "share", Zone(1, 2, 30, 40, ring=2), 3),
    )


def test_a_grid_measures_each_zone(load):
    recipe = load(measures='{ map = "grey", statistics = ["maximum"], grid = [2, 2] }')
    assert recipe.source.of(np.kron([[1, 2], [3, 4]], np.ones((4, 4), int))) == [1, 2, 3, 4]


def test_a_reference_lies_beside_the_recipe_and_a_condition_is_inclusive(load, tmp_path):
    Image.fromarray(np.full((4, 6), 100, np.uint8)).save(tmp_path / "good.png")
    recipe = load(
        'off = { operator = "from_reference", source = "grey", picture = "good.png" }',
        '{ map = "off", statistics = ["maximum"] }',
        'size = [6, 4]\nconditions = [{ feature = "off.maximum", high = 5, reason = "unlike" }]',
    )
    results = gauge(recipe, (6, 4)).inspect([np.full((4, 6), level, np.uint8) for level in (95, 105, 106)])
    assert [(each.label, each.reason) for each in results] == [("good", None), ("good", None), ("reject", "unlike")]


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"maps": "= 3"}, "not TOML: .*line 5"),
        ({"maps": "a = 3"}, "maps.a: needs the form"),
        ({"maps": 'a = { operator = "sobol" }'}, 'maps.a: "sobol" is no operator; did you mean "sobel"'),
        ({"maps": 'a = { operator = "sobel" }'}, 'maps.a: the key "source" is missing'),
        ({"maps": 'a = { operator = "sobel", source = "a" }'}, 'maps.a: source: "a" is no earlier entry'),
        ({"maps": 'a = { operator = "median", source = "grey", sise = 3 }'}, 'did you mean "size"'),
        ({"maps": 'a = { operator = "median", source = "grey", size = 3.0 }'}, "size: 3.0 is not a whole number"),
        ({"maps": 'a = { operator = "local_mean", source = "grey", size = 4 }'}, "sides are odd"),
        ({"maps": 'a = { operator = "local_mean", source = "grey", size = -1 }'}, "maps.a: size: "),
        ({"maps": 'a = { operator = "local_mean", source = "grey", size = 99999999 }'}, "maps.a: size: "),
        ({"maps": 'a = { operator = "divide", source = "grey", divisor = 0 }'}, "maps.a: divisor: "),
        ({"maps": 'a = { operator = "filter", source = "grey", kernel = [[1], [1, 2]] }'}, "rows differ"),
        ({"maps": 'a = { operator = "from_reference", source = "grey", picture = "x" }'}, "x cannot be read"),
        ({"maps": 'a = { operator = "sizes", blobs = "grey" }'}, '"grey" is no blobs'),
        ({"measures": ""}, "needs a measure"),
        ({"measures": f"{MEAN}, {MEAN}"}, 'measure 2: there is a measure "grey.mean" already'),
        ({"measures": '{ map = "grey", statistics = "mean" }'}, "statistics: 'mean' is not a list"),
        ({"measures": '{ table = "grey" }'}, '"grey" is no table'),
        ({"more": 'conditions = [{ feature = "grey.meen", reason = "x" }]'}, 'did you mean "grey.mean"'),
        ({"more": 'conditions = [{ feature = "grey.mean", reason = "x", low = nan }]'}, "condition 1: low is not"),
        ({"more": "training = { folds = 3 }"}, 'training: "folds" is no key'),
    ],
)
def test_a_mistake_is_named_with_its_place(load, entries, message):
    with pytest.raises(FlawgateError, match=f"own.toml: .*{message}"):
        load(**entries)
