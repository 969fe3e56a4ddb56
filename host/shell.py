"""Paths in the commands that flawgate suggests."""

import os
import shlex
import subprocess


def quoted(path: str | os.PathLike[str]) -> str:
    """As one word of this system's shell."""
    return subprocess.list2cmdline([path]) if os.name == "nt" else shlex.quote(os.fspath(path))
