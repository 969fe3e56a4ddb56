"""How long the virtual board takes to compile and to start, and how fast it runs. Run it on a quiet machine.

python benchmarks/virtual_board.py MODEL PICTURES      # such as those that `flawgate demo` writes
"""

import os
import subprocess
import sys
import tempfile
import time

from figures import HOST, Figure, report

from flawgate.host import connect, read_data
from flawgate.models import Inspector

FRAMES = 100
START = """
import sys
from flawgate.host import connect
from flawgate.models import Inspector
connect("sim", Inspector.load(sys.argv[1])).close()
"""


def started(model: str, cache: str) -> float:
    """The seconds that a new Python process takes to connect."""
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", START, model], check=True, env=os.environ | {"XDG_CACHE_HOME": cache})
    return time.perf_counter() - start


def main(model: str, pictures: str) -> None:
    with tempfile.TemporaryDirectory() as cache:
        report(Figure("virtual board, first start", started(model, cache), "s", HOST))
        cached = min(started(model, cache) for _ in range(3))
        report(Figure("virtual board, cached start", cached, "s", HOST, 1, less_is_better=True))
    inspector = Inspector.load(model)
    frames = list(read_data(pictures, model=inspector, labelled=False).parts[:FRAMES])
    with connect("sim", inspector) as board:
        start = time.perf_counter(), time.process_time()
        results = board.inspect(frames)
        seconds, cpu_seconds = time.perf_counter() - start[0], time.process_time() - start[1]
    if results != inspector.inspect(frames):
        sys.exit("the board and the golden model differ")
    megapixels = sum(frame.shape[0] * frame.shape[1] for frame in frames) / 1e6
    report(Figure(f"virtual board, {os.cpu_count()} cores", megapixels / seconds, "Mpixel/s", HOST, 1))
    report(Figure("virtual board, one core", megapixels / cpu_seconds, "Mpixel/s", HOST, 1))


if __name__ == "__main__":
    main(*sys.argv[1:])
