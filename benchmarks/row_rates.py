"""How fast rows are decided, on the host and in a simulated core."""

import time
from collections.abc import Callable

import numpy as np

from flawgate.boards.cost_classify import classify_cost
from flawgate.gateware.core import Core
from flawgate.gateware.plan import Plan
from flawgate.models import Inspector
from flawgate.sim.bench import Run, pack, run_bench, unpack


def host_rate(predict: Callable[[np.ndarray], object], rows: np.ndarray) -> float:
    """Decisions a second of CPU time, the best of 5."""
    best = float("inf")
    for _ in range(5):
        start = time.process_time()
        predict(rows)
        best = min(best, time.process_time() - start)
    return len(rows) / best


def simulated_clocks(inspector: Inspector, plan: Plan, rows: np.ndarray) -> float:
    """Clocks a decision. It prints them, with the latency, the mismatches and the estimated cost."""
    core, words = Core(inspector, plan), inspector.features(rows)
    (seen,) = run_bench(core, [Run([pack(core.i.payload.shape(), row) for row in words], len(rows))])
    results = [unpack(core.o.payload.shape(), bits) for bits in seen.beats["o"]]
    mismatches = sum(a != b for a, b in zip(results, inspector.decide(words).tolist(), strict=True))
    clocks, latency = np.diff(seen.clocks["o"]).mean(), seen.clocks["o"][0] - seen.clocks["i"][0]
    print(f"simulated: clocks a decision {clocks:g}, latency {latency}, {mismatches} mismatches in {len(rows)} rows")
    print(f"estimated: {classify_cost(inspector, plan, 'ecp5')}", flush=True)
    return clocks
