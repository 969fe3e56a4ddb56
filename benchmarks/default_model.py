"""The demo's model on 1024 × 1024 frames, from pixels to decision, in the core that `flawgate export` chooses."""

import argparse

import numpy as np
from figures import PLACED, SIMULATED, Figure, best_time, report
from placing import placed
from video import streamed

from flawgate.boards import Overrides, choose_plan, estimate, find_board
from flawgate.gateware.core import Core
from flawgate.host.demo import solar_cells
from flawgate.models import Inspector
from flawgate.sim.stimulus import frame_beats

NAME, SIDE = "Default picture model at 1024 × 1024", 1024


def mosaics(count: int) -> list[np.ndarray]:
    """Each of 4 × 4 solar cells."""
    cells = solar_cells().parts
    rows = [np.hstack([np.squeeze(cells[4 * row + k]) for k in range(4)]) for row in range(4 * count)]
    return [np.vstack(rows[4 * k : 4 * k + 4])[:SIDE, :SIDE] for k in range(count)]


def simulated(inspector: Inspector, core: Core, frames: list[np.ndarray]) -> tuple[int, int]:
    """Clocks a frame, and from a frame's last pixel to its decision."""
    chance, words = np.random.default_rng(0), inspector.source.words(frames)
    beats = [frame_beats(frame, inspector.source.camera, core.plan.pixels, chance) for frame in frames]
    key = f"streamed {inspector.hash} {core.plan}"
    taken, (results, measures) = streamed(key, core, [core.features.o], beats, len(frames))
    mismatches = np.count_nonzero(np.array(measures.beats)[:, 0] != words.ravel())
    mismatches += np.count_nonzero(results.beats != inspector.decide(words))
    clocks = int(np.diff(results.clocks).max())
    latency = int((np.array(results.clocks) - taken[len(beats[0]) - 1 :: len(beats[0])]).max())
    print(f"{SIMULATED}: {clocks} clocks a frame, latency {latency}, {mismatches} mismatches in measures and results")
    assert not mismatches
    return clocks, latency


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="as `flawgate demo` writes it")
    parser.add_argument("--keep", help="a folder for the netlist and the logs")
    options = parser.parse_args()
    inspector, board, frames = Inspector.load(options.model), find_board(), mosaics(2)
    plan = choose_plan(inspector, board, "export", Overrides(max_frame=(SIDE, SIDE)))
    print(plan, flush=True)

    clocks, latency = simulated(inspector, Core(inspector, plan), frames)
    mhz = placed(NAME, Core(inspector, plan), estimate(inspector, plan, board), options.keep).fmax_mhz
    golden = len(frames) / best_time(lambda: inspector.predict(frames))
    report(Figure(NAME, mhz * 1e6 / clocks, "frames/s", PLACED, 500, "golden model on the host", golden))
    report(Figure(f"{NAME}, last pixel to decision", latency / mhz, "µs", PLACED, 20, less_is_better=True))


if __name__ == "__main__":
    main()
