"""Installed outside the checkout, with only what the package declares."""

import json
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    # A copy, since building leaves files beside the source.
    shutil.copytree(ROOT, folder / "source", ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__"))
    run(folder, sys.executable, "-m", "pip", "wheel", "--no-deps", "./source")
    shutil.rmtree(folder / "source")
    return next(folder.glob("flawgate-*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.long
@pytest.mark.parametrize("source", [wheel, git_url])
def test_installed_package_trains_verifies_runs_and_builds(tmp_path, source):
    venv.create(tmp_path / "venv", with_pip=True)
    programs = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin")
    run(tmp_path, programs / "python", "-m", "pip", "install", "--no-compile", source(tmp_path))

    def flawgate(line):
        return json.loads(run(tmp_path, programs / "flawgate", *line.split(), "--json"))

    run(tmp_path, programs / "python", "-m", "flawgate.host.synthetic", "parts")
    assert flawgate("train parts -o m.flawgate --board icebreaker")["auc"] > 0.9
    assert flawgate("evaluate m.flawgate parts --report report.html")["rows"] == 80
    assert flawgate("verify m.flawgate parts --clocks 5000")["mismatches"] == 0
    assert flawgate("run m.flawgate parts")["mismatches"] == 0
    assert (tmp_path / flawgate("build m.flawgate -o built")["bitstream"]).stat().st_size > 100_000
