import sys

import pytest
from command_line import flawgate

from flawgate.host import demo, evaluate, read_data
from flawgate.host.synthetic import write_parts
from flawgate.models import Inspector


def test_missing_cells_get_their_install_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "elpv_dataset", None)
    outcome = flawgate("demo")
    assert outcome.status == 1 and "pip install elpv-dataset" in outcome.err


def test_missing_compiler_is_named_before_training(tmp_path, monkeypatch):
    monkeypatch.setattr(demo, "solar_cells", lambda: read_data(write_parts(tmp_path / "parts", 2, 2)))
    monkeypatch.delenv("CXX", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "needs c++. Install it with" in flawgate("demo", "-o", tmp_path).err


def test_demo_sends_only_unseen_pictures_to_the_board(tmp_path, monkeypatch):
    monkeypatch.setattr(demo, "solar_cells", lambda: read_data(write_parts(tmp_path / "parts", 30, 16, size=(40, 40))))
    monkeypatch.setattr(demo, "HELD_OUT", 6)
    result = flawgate("demo", "-o", tmp_path / "demo", "--json").json
    assert (result["frames"], result["rows"], result["mismatches"]) == (6, 40, 0) and result["clocks"] > 6 * 40 * 40
    again = evaluate(Inspector.load(result["model"]), result["cells"])
    assert (again.score.rows, again.trained_on) == (6, 0)
    assert "Buerhop-Lutz" in (tmp_path / "demo/report.html").read_text(encoding="utf-8")


@pytest.mark.long
def test_demo_on_the_real_cells(tmp_path):
    assert list(demo.solar_cells().labels).count("flawed") == 821
    result = flawgate("demo", "-o", tmp_path, "--json").json
    assert (result["frames"], result["mismatches"]) == (200, 0) and result["auc"] >= 0.87
