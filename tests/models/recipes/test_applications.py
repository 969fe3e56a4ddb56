import numpy as np
import pytest

from flawgate.models import Camera, FlawgateError, Zone, find_recipe, gauge
from flawgate.models.recipes import ean, masks
from flawgate.models.recipes.proportions import proportions
from flawgate.models.recipes.signatures import FACINGS
from flawgate.models.recipes.sizes import Sizes
from flawgate.models.vision import operators as op
from flawgate.models.vision import segmenting as seg
from flawgate.models.vision.blobs import Blobs
from flawgate.models.vision.measures import Measures
from flawgate.models.vision.table import Figure

GREY = op.grey(Camera())
SIX = ("cups", "banknotes", "signatures", "tiles", "plates", "barcodes")


@pytest.mark.parametrize("name", [*SIX, *(f"{name}-masks" for name in SIX[:5])])
@pytest.mark.parametrize("camera", [Camera(), Camera(12, 3)], ids=["grey", "deep colour"])
def test_features_keep_their_bounds_on_any_frame(name, camera):
    source = find_recipe(name, camera, readers=True).source
    noise = np.random.default_rng(0).integers(2**camera.bits, size=(60, 65, camera.channels))
    least = source.camera.smallest
    words = source.words([noise, noise * 0, noise * 0 + 2**camera.bits - 1, noise[:least, :least]])
    assert np.all((source.bounds[0] <= words) & (words <= source.bounds[1]))


def test_training_on_a_readers_recipe_points_to_enrolment():
    with pytest.raises(FlawgateError, match="flawgate enrol DATA --recipe plates"):
        find_recipe("plates", Camera())


def mask_counts(picture, rotations):
    source = Measures(masks.frequencies(seg.threshold(GREY, 1), Zone(), rotations))
    return {
        name: word * picture.size >> 20 for name, word in zip(source.names, source.of(picture), strict=True) if word
    }


def test_a_masks_name_spells_its_pattern():
    picture = np.zeros((8, 8), np.uint8)
    picture[3, 3] = picture[3, 4] = picture[4, 3] = 1
    counts = mask_counts(picture, rotations=False)
    assert (counts["mask.000-011-010"], counts["mask.110-100-000"], counts["mask.000-000-000"]) == (1, 1, 49)
    assert "mask.000-110-010" not in counts


def test_pooled_masks_do_not_change_when_the_picture_turns():
    picture = np.random.default_rng(0).integers(2, size=(16, 16), dtype=np.uint8)
    assert mask_counts(picture, True) == mask_counts(np.rot90(picture), True)
    assert mask_counts(picture, False) != mask_counts(np.rot90(picture), False)


@pytest.mark.parametrize("eighth", range(8))
def test_an_edge_faces_its_brighter_side(eighth):
    recipe = find_recipe("signatures", Camera())
    y, x = np.indices((15, 15)) - 7
    ramp = 128 + 20 * (x * np.cos(eighth * np.pi / 4) + y * np.sin(eighth * np.pi / 4))
    facing = dict(recipe.source.planes(Camera().accept(ramp.clip(0, 255).astype(np.uint8))))[recipe.named["facing"]]
    assert FACINGS[facing[7, 7]] == ("e", "se", "s", "sw", "w", "nw", "n", "ne")[eighth]


def test_a_blank_page_is_no_signature():
    checker = gauge(find_recipe("signatures", Camera()), (40, 40))
    blank = np.full((40, 40), 250, np.uint8)
    written = np.where(np.eye(40), 0, blank).astype(np.uint8)
    assert [each.reason for each in checker.inspect([blank, written])] == ["no writing", None]


def test_proportions_leave_out_the_pixels_that_are_0():
    source = Measures(tuple(proportions("grey", GREY, {1: "one", 2: "two", 3: "three"})))
    assert source.of(np.array([[0, 0, 0, 1, 2, 2, 2]], np.uint8)) == [2048, int(4096 * 0.75**0.5), 0]


def test_sizes_of_a_rectangle():
    picture = np.zeros((20, 20), np.uint8)
    picture[4:9, 10:17] = 1
    table = Sizes(Blobs(seg.threshold(GREY, 1)))
    assert Measures(tuple(Figure(name, table, name) for name in table.columns)).of(picture) == [35, 7, 5, 13, 6]


def test_ean_widths_are_those_of_the_standard():
    assert ean.with_check_digit("400638133393") == "4006381333931"
    widths = ean.widths_of("4006381333931")
    modules = "".join(str(1 - place % 2) * width for place, width in enumerate(widths))
    left = "0001101 0100111 0101111 0111101 0001001 0110011"
    right = "1000010 1000010 1000010 1110100 1000010 1100110"
    assert modules == f"101 {left} 01010 {right} 101".replace(" ", "")
