import cv2
import numpy as np
import pytest
from command_line import flawgate
from PIL import Image

from flawgate.host import enrol, read
from flawgate.models import FlawgateError, Inspector
from flawgate.models.recipes.ean import widths_of, with_check_digit

TEA, RICE, STRANGER = map(with_check_digit, ("200123456789", "001234567890", "200123456788"))


def picture(code, module=2.3, blur=0.6, spread=0):
    widths = 16 * widths_of(code) + spread * np.resize([1, -1], 59)
    row = np.pad(np.repeat(np.resize([30.0, 220.0], 59), widths), 160, constant_values=220)[None]
    row = cv2.resize(row, (round(row.size * module / 16), 1), interpolation=cv2.INTER_AREA)
    scene = cv2.GaussianBlur(np.tile(row, (round(12 * module), 1)), (0, 0), blur)
    return (scene + np.random.default_rng(0).normal(0, 3, scene.shape)).astype(np.uint8)


def folder_of(path, *parts):
    for place, (label, frame) in enumerate(parts):
        (path / label).mkdir(exist_ok=True)
        Image.fromarray(frame).save(path / label / f"{place}.png")
    return path


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    path = tmp_path_factory.mktemp("codes")
    enrol(folder_of(path, ("tea", picture(TEA)), (RICE, picture(RICE))), "barcodes").save(path / "reader.flawgate")
    return Inspector.load(path / "reader.flawgate")


@pytest.mark.parametrize(
    "frame",
    [
        picture(TEA, module=1.6, blur=0.3),
        picture(TEA, module=25, blur=8),
        picture(TEA, module=4, blur=2),
        picture(TEA, module=4, spread=6),
        picture(TEA, module=4, spread=-6),
        picture(TEA)[:, ::-1],
        picture(TEA).T,
    ],
    ids=["small", "huge", "blurred", "spread ink", "thin ink", "upside down", "on its side"],
)
def test_an_enrolled_code_is_read(reader, frame):
    assert [each.text for each in read(reader, [frame])] == ["tea"]


def test_leading_zeros_are_kept(reader):
    assert reader.predict([picture(RICE)]).tolist() == [RICE]


@pytest.mark.parametrize(
    ("frame", "reason"),
    [
        (picture(STRANGER), "not enrolled"),
        (picture(TEA[:-1] + str((int(TEA[-1]) + 1) % 10)), "no barcode found"),
        (picture(TEA)[:, :200], "no barcode found"),
        (np.vstack([picture(TEA), picture(RICE)]), "no barcode found"),
        (np.zeros((1, 1), np.uint8), "no barcode found"),
        (np.random.default_rng(0).integers(256, size=(200, 300), dtype=np.uint8), "no barcode found"),
        (np.tile(np.array([0, 0, 255, 255], np.uint8), (512, 128)), "too many runs"),
    ],
    ids=["one digit off", "wrong check digit", "cut off", "two codes", "one pixel", "noise", "stripes"],
)
def test_anything_else_is_no_read(reader, frame, reason):
    (reading,) = read(reader, [frame])
    assert (reading.text, str(reading), reading.reason) == (None, "no read", reason)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ([("a", picture(TEA)), ("b", picture(TEA))], '1.png: it is labelled "b", and has the same bars as "a"'),
        ([(RICE[1:], picture(TEA))], "0.png: its bars are not those of its label"),
        ([("a", picture(TEA) * 0)], "no picture shows"),
    ],
)
def test_enrolment_refuses_what_would_be_read_wrongly(tmp_path, parts, message):
    with pytest.raises(FlawgateError, match=message):
        enrol(folder_of(tmp_path, *parts), "barcodes")


def test_the_commands_enrol_and_read(tmp_path):
    (tmp_path / "in").mkdir()
    data, model = folder_of(tmp_path / "in", ("tea", picture(TEA)), ("z", picture(TEA) * 0)), tmp_path / "m.flawgate"
    enrolled = flawgate("enrol", data, "--recipe", "barcodes", "-o", model, "--json")
    assert enrolled.json["not_enrolled"] == ["z"] and "z is not enrolled" in enrolled.err
    assert [each["label"] for each in flawgate("read", model, data, "--json").json["decisions"]] == ["tea", "no read"]
    assert [each["score"] for each in flawgate("predict", model, data, "--json").json["decisions"]] == [0, None]
    assert "use it with flawgate read" in flawgate("evaluate", model, data).err
    assert list(flawgate("show", model, "--json").json["layouts"]) == ["build"]
    refused = flawgate("enrol", data, "--recipe", "cups", "-o", model)
    assert refused.status == 1 and "is no reader" in refused.err
