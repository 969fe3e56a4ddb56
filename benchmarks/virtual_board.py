"""How long the virtual board takes to compile and to start, and how fast it runs.

python benchmarks/virtual_board.py MODEL PICTURES      # such as those that `flawgate demo` writes
"""

import os
import resource
import subprocess
import sys
import tempfile
import time

from flawgate.host import connect, read_data
from flawgate.models import Inspector

FRAMES = 40
START = """
import sys
from flawgate.host import connect
from flawgate.models import Inspector
from flawgate.sim import circuit
circuit.CACHE = circuit.Path(sys.argv[2])
connect("sim", Inspector.load(sys.argv[1])).close()
"""


def started(model: str, cache: str) -> tuple[float, float]:
    """The CPU seconds and the most megabytes of a new Python process that connects, with the tools that it runs."""
    before = sum(os.times()[2:4])
    subprocess.run([sys.executable, "-c", START, model, cache], check=True)
    return sum(os.times()[2:4]) - before, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3


def main(model: str, pictures: str) -> None:
    with tempfile.TemporaryDirectory() as cache:
        print("first start, with compiling: {:.1f} s, {:.0f} MB".format(*started(model, cache)))
        print(f"later starts, from a new process: {started(model, cache)[0]:.2f} s")
    inspector = Inspector.load(model)
    frames = list(read_data(pictures, model=inspector, labelled=False).parts[:FRAMES])
    with connect("sim", inspector) as board:
        start = time.process_time()
        results = board.inspect(frames)
        spent = time.process_time() - start
    pixels = sum(frame.shape[0] * frame.shape[1] for frame in frames)
    print(f"{pixels / spent / 1e6:.2f} Mpixel/s, {board.clocks / pixels:.2f} clocks a pixel")
    print(
        f"equal to the golden model: {results == inspector.inspect(frames)}. Times are CPU time, measured on the host."
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
