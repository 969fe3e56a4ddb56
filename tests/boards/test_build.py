import json
import re
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from command_line import flawgate
from linked import frame_model
from random_inspectors import inspector_of

from flawgate.boards import BOARDS, Overrides, Report, bitstream, build, building, find_board
from flawgate.boards.bitstream import Placed, TooLargeError
from flawgate.gateware.line import Ejector
from flawgate.host.build_check import check_build
from flawgate.models import FlawgateError, Resources
from flawgate.models.classify.boxes import Boxes
from flawgate.models.classify.row import IntegerColumn, Row

BAKED = Overrides(baked=True)
DOCS = Path(__file__).parents[2] / "docs"


@cache
def tiny_model(bound=99):
    row = Row(("a", "holes"), (IntegerColumn("a", 0, 255), IntegerColumn("holes", 0, 255)))
    lows, highs = np.array([[0, 0], [0, 40]]), np.array([[bound, 255], [255, 200]])
    boxes = Boxes(row, lows, highs, np.array([[5], [-3]]), np.array([1]))
    return inspector_of(boxes).but(labels=("good", "flawed"), good="good", board="icebreaker")


@pytest.fixture(scope="module", autouse=True)
def own_cache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bitstream, "cache_folder", lambda: folder)
        yield


@pytest.fixture
def model(tmp_path):
    tiny_model().save(tmp_path / "tiny.v2.flawgate")
    return tmp_path / "tiny.v2.flawgate"


def fake_tools(monkeypatch, fmax):
    """Stands in for synthesis and placement, and records each design."""
    tried = []

    def implement(design):
        tried.append(design)
        if fmax is None:
            raise TooLargeError(Resources(luts=6000))
        report = Report(Resources(), {"core": (fmax, design.clock_mhz)})
        return Placed(report, 1, b"", b"", b"bits" * (fmax >= design.clock_mhz))

    monkeypatch.setattr(building, "implement", implement)
    return tried


def test_netlist_and_bitstream_decide_as_the_golden_model(model, tmp_path):
    about = flawgate("build", model, "-o", tmp_path / "out", "--baked", "--check", "--json").json
    assert about["checked"] == {"synthesised netlist": 24, "bitstream": 24}
    assert about["fmax_mhz"] >= about["clock_mhz"] == 24 and 0 < about["ffs"] <= about["luts"] and about["dsps"] == 0
    assert about["link_rate"] == 150_000 and about["core_rate"] == 24e6
    assert b"\x7e\xaa\x99\x7e" in (tmp_path / "out/tiny.v2.bin").read_bytes()[:64]
    assert json.loads((tmp_path / "out/tiny.v2.build.json").read_text())["model_hash"] == tiny_model().hash.hex()


def test_second_build_comes_from_the_cache(tmp_path, monkeypatch):
    first = build(tiny_model(), tmp_path / "first", overrides=BAKED)
    monkeypatch.setattr(bitstream, "synthesise", lambda *_: 1 / 0)
    second = build(tiny_model(), tmp_path / "second", overrides=BAKED)
    assert second.placed == first.placed and second.bitstream.read_bytes() == first.bitstream.read_bytes()
    with pytest.raises(ZeroDivisionError):
        build(tiny_model(100), tmp_path / "third", overrides=BAKED)


def test_check_catches_a_circuit_with_another_bound(tmp_path):
    built, other = build(tiny_model(), tmp_path, overrides=BAKED), tiny_model(98).but()
    other.__dict__["hash"] = tiny_model().hash  # or the driver would refuse the board
    with pytest.raises(FlawgateError, match="netlist differs from the golden model"):
        check_build(replace(built.design, inspector=other), built.placed)


def test_missed_timing_lowers_the_clock(tmp_path, monkeypatch):
    tried = fake_tools(monkeypatch, 30)
    assert build(tiny_model(), tmp_path, "ulx3s-85f").to_json()["clock_mhz"] == 25
    assert [design.clock_mhz for design in tried] == [50, 25]


def test_close_timing_tries_other_seeds_and_keeps_the_best(tmp_path, monkeypatch):
    def place(files, board, seed):
        fmax = {1: 23.5, 2: 24.5, 3: 23.9}[seed]
        return Placed(Report(Resources(), {"core": (fmax, 24)}), seed, b"", b"", b"bits" * (fmax >= 24))

    monkeypatch.setattr(bitstream, "_place", place)
    monkeypatch.setattr(bitstream, "synthesise", lambda folder, _: (folder / "top.json").touch())
    assert build(tiny_model(7), tmp_path, overrides=BAKED).placed.seed == 2


@pytest.mark.parametrize(("fmax", "message"), [(15, "misses timing.*18 MHz.*--baud"), (None, "6,000 LUTs.*--board")])
def test_failed_build_gives_no_bitstream_and_says_what_to_change(tmp_path, monkeypatch, fmax, message):
    fake_tools(monkeypatch, fmax)
    with pytest.raises(FlawgateError, match=message):
        build(tiny_model(), tmp_path / "out")
    assert not (tmp_path / "out").exists()
    (tmp_path / "flawgate.bin").write_bytes(b"old")
    with pytest.raises(FlawgateError, match="from an earlier build"):
        build(tiny_model(), tmp_path)


def test_clock_suits_the_baud_rate():
    board = find_board("icebreaker")
    assert [building.clocks_for(board, mega * 10**6) for mega in (3, 6, 12)] == [[24, 18], [24], [48]]


@pytest.mark.parametrize("flag", ["--program", "--flash"])
def test_programmer_gets_the_bitstream_and_its_failure_is_an_error(model, tmp_path, monkeypatch, flag):
    fake_tools(monkeypatch, 99)
    script = "import sys; print(*sys.argv[1:]); sys.exit(1)"
    commands = {way: (sys.executable, "-c", script, way) for way in ("program", "flash")}
    monkeypatch.setitem(BOARDS, "icebreaker", replace(BOARDS["icebreaker"], **commands))
    outcome = flawgate("build", model, "-o", tmp_path, flag)
    assert outcome.status == 1 and f"{flag[2:]} {tmp_path / 'tiny.v2.bin'}" in outcome.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--program", "--flash"], "not both"),
        (["--program"], "needs iceprog. Install it with"),
        (["--check", "--board", "ulx3s-85f"], "iCE40 builds only"),
        (["--baud", "4000000", "--board", "ulx3s-85f"], "at most 3000000 baud"),
        (["--reject-for", "5ms"], "needs --reject-after"),
        (["--max-frame", "big"], "a width and a height"),
    ],
)
def test_command_refuses_before_it_builds(model, tmp_path, monkeypatch, options, message):
    tried = fake_tools(monkeypatch, 99)
    monkeypatch.setenv("PATH", "")
    outcome = flawgate("build", model, "-o", tmp_path, *options)
    assert outcome.status == 1 and message in outcome.err and not tried


def test_manual_of_boards_and_cores_runs(tmp_path, monkeypatch):
    tried = fake_tools(monkeypatch, 99)
    monkeypatch.chdir(tmp_path)
    inspector = frame_model()
    inspector.save("part.flawgate")
    tiny_model().save("table.flawgate")
    text = "".join((DOCS / page).read_text(encoding="utf-8") for page in ("boards.md", "exported-core.md"))
    for line in re.findall(r"^flawgate ((?:build|export) .*)", text, re.M):
        outcome = flawgate(*line.replace("--check --program", "").split())
        assert outcome.status == 0, outcome.err
    for example in re.findall(r"^```python\n(.*?)^```", text, re.M | re.S):
        exec(example, {"inspector": inspector})
    assert [design.ejector for design in tried[1:3]] == [Ejector(4000, 250), Ejector(1200, encoder=True)]
    assert tried[-1].board.name == "ulx3s-45f" and (tmp_path / "core/part_core.v").exists()


def test_ejector_needs_a_good_class(tmp_path):
    with pytest.raises(FlawgateError, match="good class"):
        build(tiny_model().but(good=None), tmp_path, ejector=Ejector(100))


@pytest.mark.long
@pytest.mark.parametrize("board", BOARDS.values(), ids=list(BOARDS))
def test_every_board_builds_a_line_with_every_clock_met(board, tmp_path):
    check = check_build if board.family == "ice40" else None
    built = build(frame_model().but(frame_size=(64, 64)), tmp_path, board, ejector=Ejector(2500), check=check)
    clocks = built.placed.report.clocks.values()
    assert len(clocks) == 1 + board.usb and all(reached >= wanted > 12 for reached, wanted in clocks)
    assert built.bitstream.stat().st_size > 50_000
