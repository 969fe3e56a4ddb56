"""A small model trained on synthetic pictures, made once for all tests that need one."""

from functools import cache
from tempfile import TemporaryDirectory

from flawgate.host import train
from flawgate.host.synthetic import write_parts

FAINT = {"size": (40, 40), "strength": 0.15}
"""Flaws so faint that the model makes mistakes."""


@cache
def faint_model():
    """Trained on ``write_parts(folder, 60, 30, **FAINT)``."""
    with TemporaryDirectory() as folder:
        return train(write_parts(folder, 60, 30, **FAINT), far=0.05, folds=3, features=4, jobs=1)
