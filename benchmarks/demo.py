"""Time and peak memory of `flawgate demo`, against 5 minutes and 2 GB on two cores.

    python benchmarks/demo.py

Memory is the resident size of the command and all its children together, sampled five times a second; pages that
they share count once for each. Run it on a quiet machine. It points XDG_CACHE_HOME at a
new folder, so that Yosys is prepared, the pictures measured and the board compiled as on the very first run.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress

import psutil


def resident_bytes(process: psutil.Process) -> Counter[str]:
    sizes: Counter[str] = Counter()
    for member in process, *process.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            sizes[member.name()] += member.memory_info().rss
    return sizes


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as printed:
        command = [sys.executable, "-m", "flawgate.host.cli", "demo", "-o", folder, "--json"]
        start, peak = time.perf_counter(), Counter()
        demo = psutil.Popen(command, stdout=printed, env=os.environ | {"XDG_CACHE_HOME": os.path.join(folder, "cache")})
        while demo.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, resident_bytes(demo), key=Counter.total)
            time.sleep(0.2)
        seconds = time.perf_counter() - start
        if demo.returncode:
            raise subprocess.CalledProcessError(demo.returncode, command)
        printed.seek(0)
        result = json.load(printed)
    print(f"Measured on the host, {os.cpu_count()} cores")
    print(f"time         {seconds:.0f} s (target 300 s)")
    print(f"CPU time     {sum(os.times()[2:4]):.0f} s")
    print(f"peak memory  {peak.total() / 1e9:.2f} GB (target 2 GB)")
    print("  of which   " + ", ".join(f"{name} {size / 1e9:.2f}" for name, size in peak.most_common(3)))
    print(f"AUC {result['auc']:.3f} out of fold; {result['mismatches']} mismatches in {result['frames']} frames")


if __name__ == "__main__":
    main()
