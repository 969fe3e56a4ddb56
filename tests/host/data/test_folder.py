import unicodedata

import numpy as np
import pytest
from PIL import Image

from flawgate.host import read_data
from flawgate.models import Camera, FlawgateError


def put(folder, *names, picture=None):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.zeros((4, 6), np.uint8) if picture is None else picture).save(folder / name, "PNG")
    return folder


def test_class_folders_among_stray_files(tmp_path):
    put(tmp_path, "good/10.png", "good/2.PNG", "rayé fin/lot 1/a.png", ".cache/b.png", "__MACOSX/good/c.png")
    for stray in "Thumbs.db", "good/Thumbs.db", "good/._2.PNG", "good/.DS_Store", "notes.txt":
        (tmp_path / stray).write_text("stray")
    data = read_data(tmp_path)
    assert list(data.names) == ["good/2.PNG", "good/10.png", "rayé fin/lot 1/a.png"]
    assert list(data.labels) == ["good", "good", "rayé fin"]
    assert (data.good_label(), data.camera(), data.frame_size) == ("good", Camera(8, 1), (6, 4))


def test_mvtec_layout_gives_classes_and_masks(tmp_path):
    put(tmp_path, "train/good/000.png", "test/good/000.png", "test/cut/000.png", "ground_truth/cut/000_mask.png")
    data = read_data(tmp_path)
    assert list(data.labels) == ["cut", "good", "good"]
    assert list(data.masks) == [tmp_path / "ground_truth/cut/000_mask.png", None, None]


def test_picture_outside_the_class_folders_is_named(tmp_path):
    put(tmp_path, "good/a.png", "loose.png")
    with pytest.raises(FlawgateError, match=r"loose\.png: it has no label"):
        read_data(tmp_path)
    assert list(read_data(tmp_path, labelled=False).names) == ["good/a.png", "loose.png"]


def test_picture_of_an_unread_format_is_not_passed_over(tmp_path):
    with pytest.raises(FlawgateError, match=r"b\.HEIC: this format is not read"):
        read_data(put(tmp_path, "a.png", "b.HEIC"), labelled=False)


def test_one_colour_picture_makes_all_colour(tmp_path):
    put(put(tmp_path, "good/a.png"), "bad/b.png", picture=np.full((5, 3, 3), [1, 2, 3], np.uint8))
    data = read_data(tmp_path)
    assert (data.camera().channels, data.frame_size) == (3, (6, 5))
    assert [frame.shape for frame in data.parts] == [(5, 3, 3), (4, 6, 3)]


def test_mixed_depths_name_a_file_of_each(tmp_path):
    put(put(tmp_path, "good/a.png"), "bad/b.png", picture=np.zeros((4, 6), np.uint16))
    with pytest.raises(FlawgateError, match=r"a\.png has 8 bits and .*b\.png has 16"):
        read_data(tmp_path).camera()


def test_two_names_for_good_are_not_guessed_between(tmp_path):
    data = read_data(put(tmp_path, "good/a.png", "OK/b.png"))
    with pytest.raises(FlawgateError, match="OK and good"):
        data.good_label()
    assert data.good_label(" ok") == "OK"


@pytest.mark.parametrize(
    "text",
    [
        "file,label,group\nx/a.png,007,1.5\nx/é b.png,Good,1.5\nc.png,Good,2\n",
        "\ufeffFile;Label;Group\r\nx\\a.png;007;1,5\r\nx\\é b.png;Good;1,5\r\nc.png;good ;2\r\n",
        "Line 3, May;;\nOn;today;\n;;\ngroup;file;label\n\nA;x/a.png;007\n;;\na;X/É B.PNG;Good\n;./c.png;GOOD\n;;\n",
        "Pictures of line 3\nx/a.png\t007\t1\nx/é b.png\tGood\t1\nc.png\tGood\t2",
        'file, label, group, mask\na.png, 007, 1\n"é b.png", Good, 1\nc.png, Good\n',
    ],
)
def test_labels_csv_as_people_save_it_wins_over_the_folders(tmp_path, text):
    files = "x/a.png", unicodedata.normalize("NFD", "x/é b.png"), "c.png"
    (put(tmp_path, *files) / "labels.csv").write_bytes(text.encode())
    data = read_data(tmp_path)
    assert all(path.samefile(tmp_path / name) for path, name in zip(data.parts.paths, files, strict=True))
    assert list(data.labels) == ["007", "Good", "Good"]
    assert data.groups[0] == data.groups[1] != data.groups[2]
    assert not data.notes


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a.png,good\n\nb.png,bad", 'row 4, column "file": there is no picture "b.png"'),
        ("a.png,good\nc.png,", 'row 3, column "label": the value is missing'),
        ("a.png,good\na.png,bad", 'row 3, column "file": row 2 gives "a.png" another label'),
    ],
)
def test_mistake_in_labels_csv_is_named_with_its_row(tmp_path, rows, message):
    (put(tmp_path, "a.png", "c.png") / "labels.csv").write_text("file,label\n" + rows)
    with pytest.raises(FlawgateError, match=message):
        read_data(tmp_path)


def test_unlisted_pictures_are_noted_and_a_subset_keeps_its_masks(tmp_path):
    put(tmp_path, "a.png", "b.png", "m.png", "new.png")
    (tmp_path / "labels.csv").write_text("file,label,mask\na.png,good,\nb.png,bad,m.png\n")
    data = read_data(tmp_path)
    assert "1 picture(s)" in data.notes[0] and "new.png" in data.notes[0]
    flawed = data.subset(data.labels == "bad")
    assert (flawed.names, flawed.masks, flawed.place(0)) == (("b.png",), (tmp_path / "m.png",), str(tmp_path / "b.png"))


def test_labels_csv_of_numbers_is_a_table(tmp_path):
    (tmp_path / "labels.csv").write_text("width,label\n1.5,good\n")
    assert list(read_data(tmp_path / "labels.csv").parts) == ["width"]


def test_masks_are_never_taken_for_parts_nor_dropped_unsaid(tmp_path):
    put(tmp_path, "nut/test/cut/0.png", "nut/ground_truth/cut/1_mask.png")
    assert "1_mask.png are taken for masks" in read_data(tmp_path / "nut").notes[0]
    with pytest.raises(FlawgateError, match="one kind of part"):
        read_data(tmp_path)


def test_linked_folders_are_followed_but_not_in_circles(tmp_path):
    put(tmp_path, "parts/good/a.png", "elsewhere/b.png")
    (tmp_path / "parts/cut").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "parts/good/up").symlink_to(tmp_path / "parts")
    assert list(read_data(tmp_path / "parts").names) == ["cut/b.png", "good/a.png"]
