"""Each example runs as a user would run it, through the virtual board, and gives the answers that it should."""

import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"
ANSWERS = {
    "banknotes": ["5: 5", "10: 10", "20: 20", "50: 50"],
    "barcodes": ["tea: tea", "down: rice", "side: soap", "from tea: no read (not enrolled)"],
    "cups": ["white: white", "cream: cream", "green: green", "good: good", "stained: reject", "wrong glaze: reject"],
    "dimensions": ["good: good", "large: reject (width", "tight: reject (bore", "blank: reject (not one bore)"],
    "flaw_maps": ["good: good, at None", "scratch: scratch, at (", "spot: spot, at ("],
    "plates": ["KO-4072: KO4072", "BX-9158: BX9158", "blank: no read"],
    "reference": ["good: good", "break: reject (differs", "bridge: reject (differs"],
    "signatures": [
        *(f"{writer}: {writer}" for writer in ("upright", "slanted", "looped")),
        *(f"{writer}, claiming to be slanted: rejected" for writer in ("upright", "looped", "backhand")),
        "slanted, claiming to be slanted: accepted",
    ],
    "tiles": ["good: good", "spot: spot", "crack: crack"],
}


@pytest.mark.parametrize("name", ANSWERS)
def test_example(name, tmp_path):
    command = [sys.executable, "-X", "utf8", EXAMPLES / f"{name}.py", tmp_path]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "\n0 mismatches" in done.stdout
    assert [answer for answer in ANSWERS[name] if answer not in done.stdout] == [], done.stdout
