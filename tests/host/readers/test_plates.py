from types import SimpleNamespace

import numpy as np
import pytest

from flawgate.host import read
from flawgate.host.readers import plates
from flawgate.host.readers.lettering import draw_plate
from flawgate.host.readers.plate_lessons import PlateSchool, plain_text
from flawgate.host.readers.plates import NO_CHARACTER, best_row, with_letters
from flawgate.models import Camera, FlawgateError, Inspector, Result, find_recipe


def plate(text, seed=1, bright=False):
    return draw_plate(text, np.random.default_rng(seed), 36, bright)[0]


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    school = PlateSchool(find_recipe("plates", Camera(), readers=True), drawn_plates=200, vectors=256)
    path = tmp_path_factory.mktemp("plates") / "reader.flawgate"
    school.enrol(
        [plate("AB 1234", 6), plate("CD 5678", 6), plate("EF 9012", 6)], ["ab-1234", "CD 5678", "XY3456"]
    ).save(path)
    return Inspector.load(path)


def test_a_plate_with_the_wrong_text_teaches_nothing(reader):
    assert reader.record["reader"]["unused"] == [2]


@pytest.mark.parametrize("bright", [False, True], ids=["dark ink", "light ink"])
def test_most_new_plates_are_read_and_few_wrongly(reader, bright):
    texts = [each.text for each in read(reader, [plate("KT 4572", seed, bright) for seed in range(10, 22)])]
    assert texts.count("KT4572") >= 7 and texts.count("KT4572") + texts.count(None) >= 11, texts


def test_what_is_no_enrolled_kind_of_plate_is_no_read(reader):
    noise = np.random.default_rng(0).integers(256, size=(30, 130), dtype=np.uint8)
    covered = plate("KT 4572", 2)
    covered[:, -32:] = 200
    frames = [noise, noise * 0, noise[:1, :1], noise.T, covered, plate("KT 4572", 2)[::-1]]
    assert [each.text for each in read(reader, frames)] == [None] * len(frames)


def test_gaps_are_not_read_as_light_characters_when_the_dark_ones_are_refused(monkeypatch):
    boxes = [(20 * place, 5, 20 * place + 15, 40, bright) for bright in (0, 1) for place in range(7 - 3 * bright)]
    monkeypatch.setattr(plates, "boxes_in", lambda *_: np.array(boxes))
    sure = SimpleNamespace(
        source=find_recipe("plates", Camera(), readers=True).source,
        record={"reader": {"layouts": {"AAAA": 1}}},
        inspect=lambda cuts: [Result("H", 1, None)] * len(cuts),
    )
    assert plates.read_plate(sure, plate("KT 45722"))[:2] == (None, "7 characters, unlike any enrolled plate")


def test_predict_does_not_take_a_plate_for_a_character(reader):
    assert [(each.label, "flawgate read" in each.reason) for each in reader.inspect([plate("I")])] == [("reject", True)]


def test_a_picture_of_another_camera_is_refused(reader):
    with pytest.raises(FlawgateError, match="3 channel"):
        list(read(reader, [np.zeros((30, 100, 3), np.uint8)]))


def test_one_wide_character_beats_its_weaker_halves():
    boxes = np.array([[0, 0, 14, 30], [0, 0, 29, 30], [15, 0, 29, 30], [32, 0, 40, 30]])
    results = [Result("V", 0.7, None), Result("W", 0.9, None), Result("V", 0.7, None), Result(NO_CHARACTER, 1, None)]
    assert best_row(boxes, results) == [1]


def test_the_enrolled_layout_tells_o_from_0():
    assert with_letters("B0100Z", {"AA99AA": 5, "A9999A": 2, "999999": 9}) == "BO10OZ"
    assert with_letters("B0X100", {}) == "BOX100"


def test_a_label_beyond_the_alphabet_is_refused():
    with pytest.raises(FlawgateError, match="A to Z"):
        plain_text("MÜ 123")
