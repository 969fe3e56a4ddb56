import io
import subprocess
import sys
from contextlib import redirect_stderr

import numpy as np
import pytest
from command_line import flawgate

from flawgate.host.cli import COMMANDS, output
from flawgate.models.progress import shown_by, track


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_and_json(command):
    outcome = flawgate(command, "--help")
    assert outcome.status == 0 and "--json" in outcome.out


def test_help_loads_no_heavy_library():
    script = "import sys; from flawgate.host.cli import main; main(['--help']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "typer" in loaded and not {"numpy", "amaranth", "rich"} & set(loaded)


def test_wrong_usage_has_status_2():
    assert (flawgate("predcit").status, flawgate("predict").status) == (2, 2)


def test_error_is_one_line_that_shows_users_text_as_it_is():
    outcome = flawgate("predict", "[red]\x1b[2J.flawgate", "parts")
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (1, "", 1)
    assert outcome.err.startswith("error: [red]\\x1b[2J.flawgate: cannot be read")


def test_json_has_no_nan(capsys):
    output.say_json({"a": np.array([1.5, np.nan]), "b": np.int64(3), "c": (np.True_, None)})
    assert capsys.readouterr().out == '{"a": [1.5, null], "b": 3, "c": [true, null]}\n'


def test_terminal_gets_bars_with_titles_as_they_are(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    with redirect_stderr(terminal), shown_by(output.Bars()):
        assert [inner for _ in track("ab", "[/red] outer", 2) for inner in track("c", "inner")] == ["c", "c"]
    assert "[/red] outer" in terminal.getvalue()


def test_output_that_cannot_be_written_is_refused_before_the_work(tmp_path):
    (tmp_path / "file").touch()
    assert "file is a file" in flawgate("train", "absent", "-o", tmp_path / "file/new/m.flawgate").err
