import csv

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flawgate.host import read_data
from flawgate.host.data import sheet
from flawgate.host.data.write import write_table
from flawgate.models import FlawgateError

VALUES = [[1.5, 1200], [-2.25, 987], [3, 1234567]]
LABELS = ["good", "007", "good"]


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "parts.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_data(tmp_path / "parts.csv", **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "width,mass,label\n1.5,1200,good\n-2.25,987,007\n3,1234567,good\n",
        "\ufeffwidth;mass;label\r\n1,5;1200;good\r\n-2,25;987;007\r\n3;1234567;Good \r\n",
        "width\tmass\tkind\r1,5\t1.200\tgood\r−2,25\t987\t007\r3\t1.234.567\tGOOD",
        'width,mass,label\n1.5,"1,200",good\n-2.25,987,007\n3,"1,234,567",good\n',
        'width,mass,label\n"1,5",1200,good\n"-2,25",987,007\n3,1 234 567,good\n',
        "Line 3, May\nLot,42\n\nwidth,mass,kind\n\n1.5,1200,good\n,,\n-2.25,987,007\n3,1234567,good\n,,\n\n",
        "Report;;;;\n;;;;\n;width;mass;kind;\n;1,5;1200;good;\n;-2,25;987;007;\n;3;1234567;good;\n",
        "sep=;\nwidth;mass;label\n1.5;1200;good\n-2.25;987;007\n3;1.234567E+06;good\n",
        ' Label , width , mass\n"good", +1.5 , 1200\n"007", -2.25, 987\n good, 3., 1234567\n',
        "Part No.,width,mass,label\n71,1.5,1200,good\n12,-2.25,987,007\n33,3,1234567,good\n",
        "width,mass,kind,Remarks\n1.5,1200,good,\n-2.25,987,007,cracked\n3,1234567,good,\n",
        ",width,mass,label\n0,1.5,1200,good\n1,-2.25,987,007\n2,3,1234567,good\n",
    ],
)
def test_table_as_people_save_it(read, text):
    data = read(text)
    assert (list(data.parts), data.parts.to_numpy().tolist(), list(data.labels)) == (["width", "mass"], VALUES, LABELS)


@pytest.mark.parametrize("title", ["", "Line 3\n\n"])
@pytest.mark.parametrize(
    "text", ["1.5,1200,good\n-2.25,987,007\n3,1234567,good", "1,5;1200;good\n-2,25;987;007\n3;1234567;good"]
)
def test_first_row_of_a_table_with_no_header_is_kept(read, title, text):
    data = read(title + text)
    assert (list(data.parts), data.parts.to_numpy().tolist(), list(data.labels)) == (["x0", "x1"], VALUES, LABELS)


def test_first_row_with_gaps_is_no_title(read):
    data = read(",,,7,a\n1,2,3,4,b\n5,6,7,8,a\n9,1,2,3,b\n")
    np.testing.assert_array_equal(data.parts.iloc[0], [np.nan, np.nan, np.nan, 7])


@pytest.mark.parametrize("header", ["", "colour,size,kind\n"])
def test_table_of_words(read, header):
    data = read(header + "red,big,a\nblue,small,b\nRed ,small,a\nred,big,b\n")
    assert data.parts.iloc[:, 0].tolist() == ["red", "blue", "red", "red"]


def test_headings_that_are_numbers(read):
    assert list(read("400,410,label\n1,2,a\n3,4,b\n").parts) == ["400", "410"]


def test_workbook_with_a_title_and_other_sheets(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Line 3"], [], ["width", "mass", "label"], *([*v, k] for v, k in zip(VALUES, LABELS, strict=True))]:
        book.active.append(row)
    book.create_sheet("Sheet2")
    notes = book.create_sheet("Read me", 0)
    notes.append(["Measured in May", 2024])
    book.save(tmp_path / "parts.XLSX")
    data = read_data(tmp_path / "parts.XLSX")
    assert (data.parts.to_numpy().tolist(), list(data.labels), list(data.lines)) == (VALUES, LABELS, [4, 5, 6])
    notes.append(["Measured in June", 2024])
    book.save(tmp_path / "parts.xlsx")
    with pytest.raises(FlawgateError, match="several sheets hold a table"):
        read_data(tmp_path / "parts.xlsx")


@pytest.mark.parametrize("name", ["A-{:03}", "{}"])
def test_identifier_with_no_heading_names_the_parts(read, name):
    data = read("".join(f"{name.format(row)},{row % 7}.5,{row % 2}\n" for row in range(1, 30)))
    assert (list(data.parts), data.names[1]) == (["x0"], name.format(2))
    assert data.notes[0].endswith("no features: column 1")


def test_inner_diameter_is_no_identifier(read):
    assert list(read("ID,OD,label\n4.1,6.2,a\n4.2,6.1,b\n").parts) == ["ID", "OD"]


def test_label_by_number_does_not_make_a_row_the_header(read):
    assert list(read("1,0.5\n2,0.7\n", label="1").labels) == ["1", "2"]


def test_label_and_group_by_name(read):
    data = read("kind,lot,width\na,1,0.5\nb,1,0.7\n", label="Kind", group="lot")
    assert (list(data.parts), list(data.labels), list(data.groups)) == (["width"], ["a", "b"], ["1", "1"])


@pytest.mark.parametrize(
    "text", ["mass,note,width\n2,x,1\n", "Width,Mass,label\n1,2,a\n", "1,2\n", "id,label,mass,width\n7,,2,1\n"]
)
def test_columns_are_matched_to_a_models_names(read, text):
    assert read(text, names=["width", "mass"], labelled=False).parts.to_dict("list") == {"width": [1], "mass": [2]}


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("Title\n\nwidth,label\n1,a\n\n2,b\nn/a,a\n", {}, 'parts.csv, row 7, column "width": "n/a" is not a number'),
        ("width,label\n1.5 mm,a\n2.5 mm,b\n", {}, 'row 2, column "width": "1.5 mm" is not a number'),
        ("width,label\n1,a\n2,a\n1_0,b\n", {}, '"1_0" is not a number'),
        ("width,label\n1,a\n2,\n", {}, 'row 3, column "label": the value is missing'),
        ("a,b,label\n1,2,x\n1,5,2,y\n3,4,x\n", {}, "row 3: it has 4 cell"),
        ("a,b,label\n1,2,x\n1,y\n3,4,x\n", {}, "row 3: it has 2 cell"),
        ('a,label\n"1,234",x\n987,y\n', {}, 'row 2, column "a": "1,234" may have decimals or thousands'),
        ("a;label\n987;x\n1.234;y\n", {}, 'row 3, column "a": "1.234" may have decimals or thousands'),
        ("a;label\n1,5;x\n2,5;x\n2.5;y\n", {}, 'row 4, column "a": "2.5" has another decimal mark'),
        ('a,label\n1,x\n2,"y\n3,x\n4,y\n', {}, "row 3: .*quotation mark"),
        ("a,a,label\n1,2,x\n", {}, 'two columns are named "a"'),
        ("kind,a\n" + "".join(f"x,{row}.5\n" for row in range(30)), {}, "--label"),
        ("a,label\n1,x\n", {"group": "lot"}, 'no column "lot"; its columns are a, label'),
        ("width,weight\n1,2\n", {"names": ["width", "mass"], "labelled": False}, r'needs the column\(s\) "mass"'),
        ("a,label\n1,rayé\n".encode("cp1252"), {}, "not UTF-8"),
        ("bad,3,x\n1,2,y\n3,4,y\n", {}, 'row 1, column 1: "bad" is not a number'),
        ("n/a,n/a\n1,2\n3,4\n", {"labelled": False}, 'row 1, column 1: "n/a" is not a number'),
        ("d,x\n1,2\n", {"names": ["d", "D"], "labelled": False}, r'needs the column\(s\) "D"'),
        ("id,a\n1,2.5\n2,3.5\n", {"names": ["x0", "x1"], "labelled": False}, "has 1 column"),
        ("a,label\n", {}, "no rows"),
        ("\n\n", {}, "empty"),
        ("a," * 10_001 + "label\n" + "1," * 10_001 + "x\n", {}, "beyond the limit of 10000"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_doubtful_table_is_refused_with_place_and_cause(read, text, options, message):
    with pytest.raises(FlawgateError, match=message):
        read(text, **options)


def test_too_many_rows_are_refused(read, monkeypatch):
    monkeypatch.setattr(sheet, "MOST_ROWS", 10)
    with pytest.raises(FlawgateError, match="limit of 10 rows"):
        read("a,label\n" + "1,x\n" * 11)


@given(
    st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 2), min_size=2, max_size=20),
    st.sampled_from([(",", "."), ("\t", "."), (";", ",")]),
)
def test_numbers_come_back_exactly(tmp_path_factory, rows, style):
    separator, mark = style
    lines = [["a", "b", "label"], *([*(repr(value).replace(".", mark) for value in row), "x"] for row in rows)]
    path = tmp_path_factory.mktemp("table") / "parts.csv"
    path.write_text("\n".join(map(separator.join, lines)))
    assert read_data(path).parts.to_numpy().tolist() == [list(row) for row in rows]


def test_written_text_is_never_a_formula(tmp_path):
    write_table(tmp_path / "out.csv", ["a"], [["=1+1"], [" @x"], ["-2+3"], ["-1"], [-1.5], ['é,"b']])
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        assert [row[0] for row in csv.reader(file)] == ["a", "'=1+1", "' @x", "'-2+3", "-1", "-1.5", 'é,"b']
