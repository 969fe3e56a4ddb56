"""The heater paper's comparison on SYNTHETIC heaters, and the rate of the heater's core."""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from amaranth.hdl import Cat, EnableInserter, Module, Signal
from figures import HOST, PLACED, Figure, best_time, report
from placing import placed

from flawgate.boards import estimate, find_board, least_cost
from flawgate.gateware.plan import Plan
from flawgate.gateware.survey import SurveyCore
from flawgate.host.synthetic_heaters import COUNTS, SIDE, Heaters, draw_heater
from flawgate.models import Camera, Inspector, find_recipe
from flawgate.models.training import pictures, procedure
from flawgate.models.training.digests import out_of_fold
from flawgate.models.training.examples import Examples, joined
from flawgate.models.training.options import Options, Room
from flawgate.sim.circuit import Circuit
from flawgate.sim.passes import OneInput, replay

EVERY_FEATURE = {"select": "none"}
ROWS = {
    "Boxes": (False, {"method": "boxes", **EVERY_FEATURE}),
    "AdaBoost": (False, {"method": "adaboost", **EVERY_FEATURE}),
    "SVM": (False, EVERY_FEATURE),
    "Selection, SVM": (False, {"flaws": "union"}),
    "Guards, boxes": (True, {"method": "boxes", **EVERY_FEATURE}),
    "Guards, AdaBoost": (True, {"method": "adaboost", **EVERY_FEATURE}),
    "Guards, SVM": (True, EVERY_FEATURE),
    "Guards, one SVM a flaw": (True, {"flaws": "each", "features": 8}),
    "Default options": (True, {}),
}


def compare(share: float, folds: int, jobs: int) -> Inspector:
    """Prints the table, and gives the model of the default options."""
    heaters, recipe, board = Heaters(share), find_recipe("heater", Camera()), find_board("ulx3s-85f")
    words, copies = pictures.measure(recipe.source, heaters, jobs=jobs)
    examples = Examples.of(words, heaters.labels, joined(None, copies), "good")
    room = Room(board.name, board.budget, partial(least_cost, board=board, quick=True))
    guarded = pictures.recipe_features(recipe, (SIDE, SIDE))
    plain = replace(guarded, demands=guarded.demands[: -len(recipe.conditions)])
    flaws = list(COUNTS)[1:]
    print(f"{len(heaters)} synthetic heaters, {len(guarded.candidates)} features, {folds} folds. NDR by flaw in %.\n")
    print(f"| | λ | FAR % | NDR % | {' | '.join(flaws)} |\n{'|---' * (4 + len(flaws))}|")
    for title, (guards, options) in ROWS.items():
        asked = Options(**{**recipe.advice, "folds": folds, "jobs": jobs, **options})
        inspector = procedure.train(guarded if guards else plain, examples, asked, room)
        truth, results = out_of_fold(inspector)
        scores, passed = inspector.record["scores"], np.array([result.label == "good" for result in results])
        rates = [scores["far"], scores["ndr"], *(passed[np.array(truth) == flaw].mean() for flaw in flaws)]
        print(f"| {title} | {scores['lambda']:.2f} | {' | '.join(f'{100 * rate:.1f}' for rate in rates)} |", flush=True)
    return inspector


def rate(inspector: Inspector, pixels: int, keep: str | None) -> None:
    plan, frame = Plan(pixels, (SIDE, SIDE), span=4), inspector.source.camera.accept(draw_heater(seed=2**31))
    words, clocks = at_full_rate(inspector, plan, frame)
    (part,), golden = replay(inspector, [frame], list(words)), inspector.features([frame])
    wrong = [part.features, part.decided] != [*golden.tolist(), *inspector.decide(golden).tolist()]
    print(f"simulated: {clocks} clocks for all passes, {int(wrong)} mismatches")
    host = best_time(lambda: replay(inspector, [frame], list(words)), 50)
    report(Figure("heater, the host's share", 1 / host, "parts/s", HOST, 100))
    core = placed("heater", SurveyCore(inspector, plan), estimate(inspector, plan, find_board("ulx3s-85f")), keep)
    report(Figure("heater, all passes through the core", core.fmax_mhz * 1e6 / clocks, "parts/s", PLACED, 100))


def at_full_rate(inspector: Inspector, plan: Plan, frame: np.ndarray) -> tuple[list[int], int]:
    """The core's answers and its clocks, from the compiled circuit.

    The simulator moves a byte a clock, so the core's clock stops while a beat is gathered or a word is sent.
    """
    core = OneInput(SurveyCore(inspector, plan))
    size = (core.i.payload.shape().size + 8) // 8
    m, (byte, valid, taken), clocks = Module(), (Signal(8), Signal(), Signal()), Signal(32)
    beat, gathered, answer, unsent = Signal(8 * size), Signal(size), Signal(64), Signal(8)
    running = gathered[-1] & ~unsent[0]
    m.submodules.core = EnableInserter(running)(core)
    m.d.comb += [core.i.payload.eq(beat), core.i.valid.eq(~beat[-1]), core.o.ready.eq(1), taken.eq(~gathered[-1])]
    m.d.comb += [core.width.eq(frame.shape[1]), core.height.eq(frame.shape[0])]
    m.d.sync += [answer.eq(answer >> 8), unsent.eq(unsent >> 1), clocks.eq(clocks + running)]
    with m.If(valid & taken):
        m.d.sync += [beat.eq(Cat(beat[8:], byte)), gathered.eq(Cat(1, gathered))]
    with m.If(running & core.i.valid & core.i.ready):
        m.d.sync += gathered.eq(0)
    with m.If(running & core.o.valid):
        m.d.sync += [answer.eq(Cat(core.o.payload, clocks)), unsent.eq(-1)]
    circuit = Circuit(
        repr(("heater", inspector.hash, plan)), lambda: (m, Cat(byte, valid), Cat(answer[:8], unsent[0], taken))
    )

    sent, count = core.script(inspector.source, frame, np.random.default_rng(0))
    payloads = [
        *(payload for beats in sent for payload in beats.payloads),
        1 << 8 * size - 1,
    ]  # the last means "no more"
    content, heard = b"".join(payload.to_bytes(size, "little") for payload in payloads), b""
    while len(heard) < 8 * count:
        used, given = circuit.pipe_bytes(content, 100_000)
        content, heard = content[used:], heard + given
    words, times = np.frombuffer(heard, "<u4").reshape(-1, 2).T.tolist()
    return words, times[-1] + 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--share", type=float, default=1.0, help="of the paper's 1606 good and 245 flawed parts")
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--save", type=Path, metavar="MODEL", help="keep the model of the default options")
    parser.add_argument("--model", type=Path, help="such a model, in place of the comparison")
    parser.add_argument("--rate", action="store_true", help="also time that model's core, with place-and-route")
    parser.add_argument("--keep", help="a folder for the netlist and the logs")
    parser.add_argument("--pixels", type=int, default=4)
    asked = parser.parse_args()
    inspector = Inspector.load(asked.model) if asked.model else compare(asked.share, asked.folds, asked.jobs)
    if asked.save:
        inspector.save(asked.save)
    if asked.rate:
        rate(inspector, asked.pixels, asked.keep)


if __name__ == "__main__":
    main()
