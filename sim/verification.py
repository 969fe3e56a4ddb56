"""Checks a model's gateware against its golden model, bit for bit, with cocotb."""

import reprlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

import numpy as np

from ..gateware.classify.classifier import Classifier
from ..gateware.classify.design import sketch
from ..gateware.core import Core
from ..gateware.layouts import result_layout, vector_layout, word_layout
from ..gateware.plan import Plan
from ..gateware.survey import SurveyCore
from ..gateware.vision.schedule import Schedule
from ..models.classify.decision import BAD_FRAME
from ..models.corner_cases import corner_features, corner_frames, crop
from ..models.errors import FlawgateError, PartError
from ..models.inspector import Inspector
from ..models.stage import Integers
from ..models.vision.map import Plane
from ..models.vision.measures import Measures
from .bench import Run, pack, run_bench, unpack
from .passes import OneInput, replay, table_contents
from .stimulus import frame_beats, video_run

CLOCKS = 60_000
"""About how many clocks a check takes, unless its corner cases alone need more."""
_MOST_ROWS = 4000
_MOST_FRAMES = 24
_FIELDS = ("outcome", "score", "reason")


@dataclass
class Verification:
    vectors: int = 0
    """Rows and frames whose results were compared."""
    mismatches: int = 0
    clocks: int = 0
    differences: list[str] = field(default_factory=list)
    """What differed, for each mismatch."""

    def compare(self, title: str, names: Sequence[str], golden: Sequence[Any], gateware: Sequence[Any]) -> None:
        """Each side has a list of values for each part. None in a golden list is a value that means nothing."""
        for place, (wanted, found) in enumerate(zip_longest(golden, gateware)):
            self.vectors += wanted is not None
            if wanted is None or found is None:
                faults = ["a result too many" if wanted is None else "no result"]
            else:
                values = zip_longest(names, wanted, found)
                faults = [
                    f"{name} is {reprlib.repr(f)}, not {reprlib.repr(w)}"
                    for name, w, f in values
                    if w is not None and w != f
                ]
            if faults:
                self.mismatches += 1
                self.differences.append(f"{title} {place + 1}: {'; '.join(faults[:4])}")


def verify(
    inspector: Inspector,
    parts: Any = None,
    plan: Plan | None = None,
    clocks: int | None = None,
    seed: int = 0,
    circuit: Inspector | None = None,
) -> Verification:
    """Compares features, scores and decisions on a sample of ``parts`` and on corner cases.

    Half of the inputs follow a reset in the middle of a part, and come with random gaps and stalls.
    ``circuit`` builds the gateware from another inspector, to show that a difference is caught.
    """
    plan, circuit, chance, found = plan or Plan(), circuit or inspector, np.random.default_rng(seed), Verification()
    source, clocks = inspector.source, clocks or CLOCKS
    if isinstance(source, Measures):
        frames = _sample_frames(source, parts, chance)
        real = np.array([source.of(frame) for frame in frames], np.int64)
        frames = _frames_to_check(inspector, plan, frames, clocks // 2, chance)
        if source.tables:
            check_passes(inspector, SurveyCore(circuit, plan), frames, chance, found)
        else:
            check_frames(inspector, Core(circuit, plan), frames, chance, found)
        # Crops seldom look like whole parts, so the classifier also gets the features of whole frames.
        _check_vectors(inspector, Classifier(circuit, plan), plan, real, clocks // 2, chance, found)
    else:
        real = np.zeros((0, source.size), np.int64) if parts is None else source.words(parts)
        _check_vectors(inspector, Core(circuit, plan), plan, real, clocks, chance, found)
    return found


def _sample_frames(source: Measures, parts: Any, chance: np.random.Generator) -> list[Plane]:
    frames, parts = [], () if parts is None else parts
    for index in chance.permutation(len(parts))[:_MOST_FRAMES].tolist():
        picture: Any = parts[index]
        try:
            frames.append(source.camera.accept(picture))
        except FlawgateError as error:
            raise PartError(index, str(error)) from None
    return frames


def _check_vectors(
    inspector: Inspector,
    circuit: Any,
    plan: Plan,
    real: Integers,
    clocks: int,
    chance: np.random.Generator,
    found: Verification,
) -> None:
    timing, source = sketch(inspector, plan), inspector.source
    count = int(np.clip(clocks // (2 * max(timing.clocks_per_decision, 4)), 16, _MOST_ROWS))
    real = real[chance.permutation(len(real))[: count // 2]].reshape(-1, source.size)
    rows = np.concatenate([real, corner_features(inspector, count - len(real), chance, real)])[
        chance.permutation(count)
    ]

    def beats(some: Integers) -> list[int]:
        if inspector.takes_frames:
            return [pack(word_layout(source), [word, 0]) for word in some.ravel().tolist()]
        layout = vector_layout(source)
        return [pack(layout, row) for row in some.tolist()]

    steady, rough = np.array_split(rows, 2)
    cut = Run(beats(rows[:3])[:-1], 0)
    runs = [Run(beats(steady), len(steady)), cut, Run(beats(rough), len(rough), gaps=0.3, stalls=0.4)]
    patience = 2 * (timing.latency + timing.clocks_per_decision) + 2000
    first, _, second = run_bench(
        circuit, runs, seed=int(chance.integers(2**31)), patience=patience, linger=timing.latency
    )
    for title, some, seen in ("vector", steady, first), ("vector under stalls", rough, second):
        results = [unpack(result_layout(inspector.decision), bits) for bits in seen.beats["o"]]
        found.compare(title, _FIELDS, inspector.decide(some).tolist(), results)
        found.clocks += max(seen.clocks["o"], default=0)


def _frames_to_check(
    inspector: Inspector, plan: Plan, real: list[Plane], clocks: int, chance: np.random.Generator
) -> list[Plane]:
    """Corner cases, crops of real frames as far as ``clocks`` go, and a frame that fills the line buffers."""
    assert isinstance(inspector.source, Measures)
    camera, schedule = inspector.source.camera, Schedule(inspector.source, plan.pixels, plan.prompt)
    deciding = sketch(inspector, plan).clocks_per_decision
    frames, spent = corner_frames(camera, plan.max_frame, chance), 0
    for frame in real:
        width, height = np.minimum(max(camera.smallest, 24) + chance.integers(24, size=2), plan.max_frame).tolist()
        frames.append(frame if camera.size else crop(frame, width, height, chance))
        spent += max(schedule.clocks(*frames[-1].shape[1::-1]), deciding)
        if spent > clocks // 2:
            break
    width, height = plan.max_frame[0], min(max(camera.smallest, 9), plan.max_frame[1])
    if not camera.size and schedule.clocks(width, height) <= 2 * clocks:
        frames.append(camera.accept(chance.integers(2**camera.bits, size=(height, width, camera.channels))))
    return [frames[place] for place in chance.permutation(len(frames))]


def check_frames(
    inspector: Inspector, core: Core, frames: list[Plane], chance: np.random.Generator, found: Verification
) -> None:
    """These frames, with an oversized and a truncated one among them."""
    source, plan = inspector.source, core.plan
    assert isinstance(source, Measures) and core.features
    parts = [(frame_beats(frame, source.camera, plan.pixels, chance), source.of(frame)) for frame in frames]
    sample = parts[0][0]
    truncated, oversized = sample[: len(sample) // 2], sample[:3].sized(plan.max_frame[0] + 1, sample.heights[0])
    halves = [[(oversized, None), *parts[::2]], [*([(truncated, None)] if truncated else []), *parts[1::2]]]
    steady, rough = ([beats for beats, _ in half] for half in halves)
    runs = [video_run(steady, len(steady)), video_run([truncated], 0), video_run(rough, len(rough), 0.2, 0.4)]
    patience = 2 * (core.features.latency(*plan.max_frame) + core.classifier.latency) + 2000
    first, _, second = run_bench(core, runs, {"words": core.features.o}, int(chance.integers(2**31)), patience)

    rejected = [None] * source.size + [inspector.decision.outcomes, 0, BAD_FRAME]
    for title, half, seen in ("frame", halves[0], first), ("frame under stalls", halves[1], second):
        golden = [rejected if row is None else row + inspector.decide(np.array([row]))[0].tolist() for _, row in half]
        words = [unpack(word_layout(source), bits)[0] for bits in seen.beats["words"]]
        results = [unpack(result_layout(inspector.decision), bits) for bits in seen.beats["o"]]
        gateware = [words[k * source.size :][: source.size] + result for k, result in enumerate(results)]
        found.compare(title, (*source.names, *_FIELDS), golden, gateware)
        found.clocks += max(seen.clocks["o"], default=0)


def check_passes(
    inspector: Inspector, core: SurveyCore, frames: list[Plane], chance: np.random.Generator, found: Verification
) -> None:
    """Every record of every table too. An oversized frame comes first."""
    source, plan, bench = inspector.source, core.plan, OneInput(core)
    assert isinstance(source, Measures)
    halves, runs = [frames[::2], frames[1::2]], []
    for half, rough in zip(halves, (0.0, 0.3), strict=True):
        scripts = [bench.script(source, frame, chance) for frame in half]
        order, sample = bench.script(source, frames[0], chance)[0][:2]
        sent = [
            order,
            sample[:5].sized(plan.max_frame[0] + 1, sample.heights[0]),
            *(b for beats, _ in scripts for b in beats),
        ]
        runs += [
            video_run([order, sample[: len(sample) // 2]], 0),
            video_run(sent, 1 + sum(n for _, n in scripts), rough, rough),
        ]
    patience = 100 * max(getattr(table, "run_capacity", table.capacity) for table in source.tables) + 100_000
    seen = run_bench(bench, runs, seed=int(chance.integers(2**31)), patience=patience)[1::2]

    names = (*_FIELDS, *source.names, *(f"the table of {table.kind}" for table in source.tables))
    for title, half, run in zip(("frame", "frame under stalls"), halves, seen, strict=True):
        golden: list[Any] = [[inspector.decision.outcomes, 0, BAD_FRAME]]
        for survey in map(source.survey, half):
            features = source.features_in(survey)
            golden.append(
                inspector.decide(np.array([features]))[0].tolist() + features + table_contents(source, survey)
            )
        words = list(run.beats["o"])
        parts = replay(inspector, [frames[0], *half], words)
        gateware = [part.decided + part.features + table_contents(source, part.survey) for part in parts]
        found.compare(title, names, golden, gateware + [words] * (bool(words) and len(parts) == len(golden)))
        found.clocks += max(run.clocks["o"], default=0)
