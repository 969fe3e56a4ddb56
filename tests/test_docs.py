"""The manual's commands run as they are written."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from command_line import flawgate

from flawgate.host.cli import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def follow_tutorial(leaving_out):
    for line in "".join(blocks(ROOT / "docs/tutorial.md", "sh")).splitlines():
        program, *words = shlex.split(line)
        if program == "python":
            subprocess.run([sys.executable, *words], check=True)
        elif words[0] not in leaving_out:
            outcome = flawgate(*words)
            assert outcome.status == 0, f"{line}\n{outcome.err}"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("leaving_out", [("verify", "build"), pytest.param((), marks=pytest.mark.long)])
def test_tutorial(tmp_path, leaving_out):
    follow_tutorial(leaving_out)
    assert {"report.html", "strict.flawgate", "core"} <= {path.name for path in tmp_path.iterdir()}
    assert (tmp_path / "board.csv").read_bytes() == (tmp_path / "decisions.csv").read_bytes()
    exec(*blocks(ROOT / "docs/tutorial.md", "python"), {})


def test_python_of_the_data_page(capsys):
    exec(*blocks(ROOT / "docs/data.md", "python"), {})
    assert "(64, 64)" in capsys.readouterr().out


def test_every_command_is_in_the_table_of_commands():
    table = (ROOT / "docs/cli.md").read_text(encoding="utf-8").split("##")[0]
    assert tuple(re.findall(r"^\| `(\w+)", table, re.M)) == COMMANDS


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_options_exist(page):
    text = page.read_text(encoding="utf-8")
    for target in re.findall(r"\]\((?!\w+:)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    for command, rest in re.findall(rf"\bflawgate ({'|'.join(COMMANDS)})\b([^`\n#|]*)", text):
        known = re.findall(r"--[\w-]+", flawgate(command, "--help").out)
        assert set(re.findall(r"--[\w-]+", rest)) <= set(known), command + rest
