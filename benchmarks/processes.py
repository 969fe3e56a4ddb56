"""What a flawgate command takes, with all the processes that it starts."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from typing import NamedTuple

import psutil


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float
    """The most that was resident at once, sampled ten times a second. Shared pages count once for each process."""
    printed: str


def run_flawgate(*arguments: object, cache: object = None) -> Usage:
    """``cache`` is a folder to use in place of the user's cache folder."""
    command = [sys.executable, "-m", "flawgate.host.cli", *map(str, arguments)]
    environment = os.environ | ({"XDG_CACHE_HOME": str(cache)} if cache else {})
    with tempfile.TemporaryFile("w+", encoding="utf-8") as printed:
        start, spent, peak, samples = time.perf_counter(), sum(os.times()[2:4]), 0, 0
        process = psutil.Popen(command, stdout=printed, env=environment)
        while process.poll() is None:
            if time.perf_counter() - start > samples / 10:
                peak, samples = max(peak, _resident_bytes(process)), samples + 1
            time.sleep(0.005)
        seconds = time.perf_counter() - start
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        printed.seek(0)
        return Usage(seconds, sum(os.times()[2:4]) - spent, peak / 1e9, printed.read())


def _resident_bytes(process: psutil.Process) -> int:
    total = 0
    with suppress(psutil.NoSuchProcess):
        for member in process, *process.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                total += member.memory_info().rss
    return total
