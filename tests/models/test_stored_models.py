"""Model files of each released format still open, and give the results that they gave. Never rewrite those files."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

from flawgate.models import Inspector
from flawgate.models.kinds import KINDS
from flawgate.models.stage import in_order

STORED = Path(__file__).with_name("stored")
EXPECTED = json.loads((STORED / "expected.json").read_text(encoding="utf-8"))


def outcome(inspector):
    """A digest of its features and decisions, on inputs that no random generator has a part in."""
    if inspector.takes_frames:
        y, x = np.indices(inspector.frame_size[::-1] if inspector.frame_size else (96, 256))
        frame = (x // 3 * x // 40 % 3 * 70 + y // 17 % 2 * 60 + x * y % 23).astype(np.uint8)
        words = inspector.features([frame, frame[::-1], 255 - frame])
    else:
        lows, highs = inspector.source.bounds
        words = lows + (highs - lows) * (np.outer(np.arange(50), np.arange(len(lows)) + 3) % 53) // 52
    return hashlib.sha256(repr((words.tolist(), inspector.decide(words).tolist())).encode()).hexdigest()[:16]


@pytest.mark.parametrize("name", EXPECTED)
def test_stored_model_gives_what_it_gave(name):
    assert outcome(Inspector.load(STORED / name)) == EXPECTED[name]


def test_every_kind_of_node_is_in_a_stored_model():
    stored = {node.kind for name in EXPECTED for node in in_order([Inspector.load(STORED / name).decision])}
    shipped = {kind for kind, made in KINDS.items() if made.__module__.startswith("flawgate.")}
    assert shipped - stored == {"cell"}  # which a cell score makes for itself
