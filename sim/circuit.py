"""Gateware compiled to machine code, by the system's C++ compiler."""

import ctypes
import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from numpy.typing import NDArray

from .. import boards, gateware, models
from ..boards.system_programs import install_hint
from ..models.atomic import write_atomically
from ..models.errors import FlawgateError, require
from ..models.progress import task

CACHE = platformdirs.user_cache_path("flawgate") / "circuits"
KEPT = 200
"""Circuits in the cache."""

_SHIM = Path(__file__).with_name("shim.cc")
_FLAGS = "-std=c++14", "-O1", "-fno-strict-aliasing", "-shared", "-fPIC", "-w"
"""-O2 takes longer, and runs slower."""

Wiring = Callable[[], tuple[Any, Any, Any]]
"""Makes a design with one clock and no reset, and gives it with the values that are its inputs and its outputs."""


class Circuit:
    """A running copy of a design. ``key`` is text that names it: it is made only if the cache holds none."""

    def __init__(self, key: str, wiring: Wiring) -> None:
        self.clocks = 0
        self._library = library = ctypes.CDLL(str(_compiled(key, wiring)))
        address, size = ctypes.c_void_p, ctypes.c_size_t
        library.power_up.restype = address
        library.play.argtypes = address, address, address, size
        library.pipe_bytes.argtypes = address, address, size, address, size, address
        self._state = address(library.power_up())
        weakref.finalize(self, library.power_down, self._state).atexit = False

    def play(self, inputs: Any) -> NDArray[np.uint32]:
        """Gives the circuit one word of ``inputs`` a clock, and returns its outputs on each."""
        words = np.ascontiguousarray(inputs, np.uint32)
        outputs = np.empty_like(words)
        self._library.play(self._state, words.ctypes.data, outputs.ctypes.data, len(words))
        self.clocks += len(words)
        return outputs

    def pipe_bytes(self, content: bytes, clocks: int) -> tuple[int, bytes]:
        """Offers ``content`` for up to ``clocks``, and returns how much of it was taken and what came back.

        The inputs are a byte, its valid and the other stream's ready, and so are the outputs.
        """
        output, counts = np.empty(clocks, np.uint8), (ctypes.c_size_t * 3)()
        self._library.pipe_bytes(self._state, content, len(content), output.ctypes.data, clocks, counts)
        self.clocks += counts[0]
        return counts[1], output[: counts[2]].tobytes()


def _compiled(key: str, wiring: Wiring) -> Path:
    path = CACHE / f"{hashlib.sha256(_sources() + key.encode()).hexdigest()[:32]}.so"
    if not path.exists():
        write_atomically(path, _compile(wiring))
        with suppress(OSError):  # another process may be tidying too
            for old in sorted(CACHE.glob("*.so"), key=os.path.getmtime)[:-KEPT]:
                old.unlink()
    return path


@cache
def _sources() -> bytes:
    """Changes with anything that goes into a circuit, and is much quicker to find than the circuit itself."""
    digest = hashlib.sha256(repr([sys.platform, os.environ.get("CXX"), version("amaranth")]).encode())
    folders = [Path(package.__path__[0]) for package in (models, gateware, boards)] + [_SHIM.parent]
    for path in [_SHIM, *(path for folder in folders for path in sorted(folder.rglob("*.py")))]:
        digest.update(path.read_bytes())
    return digest.digest()


def _compile(wiring: Wiring) -> bytes:
    compiler = shlex.split(os.environ.get("CXX", ""), posix=os.name == "posix") or ["c++"]
    install = install_hint("c++")
    require(
        shutil.which(compiler[0]),
        f'the virtual board needs a C++ compiler, and "{compiler[0]}" was not found. Install one with: {install}',
    )
    with tempfile.TemporaryDirectory() as temporary, task("Compiling the virtual board (once a model)", 2) as advance:
        folder = Path(temporary)
        (folder / "circuit.cc").write_text(_source(wiring), "utf-8")
        advance(1)
        command = [*compiler, *_FLAGS, "-I.", str(_SHIM), "-o", "circuit.so"]
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        if run.returncode:
            raise FlawgateError(f"{compiler[0]} could not compile the virtual board:\n{run.stderr[-2000:]}")
        return (folder / "circuit.so").read_bytes()


def _source(wiring: Wiring) -> str:
    from amaranth.hdl import ClockDomain, Fragment, Module, Signal
    from amaranth.hdl._ir import build_netlist

    from .cpp_blocks import to_cpp

    m = Module()
    m.domains.sync = sync = ClockDomain(reset_less=True)
    m.submodules.design, inputs, outputs = wiring()
    i, o = Signal(32), Signal(32)
    m.d.comb += [inputs.eq(i), o.eq(outputs)]
    return to_cpp(build_netlist(Fragment.get(m, None), {"clk": (sync.clk, None), "i": (i, None), "o": (o, None)}))
