"""Which features each machine reads, within what the board holds."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ..classify.decision import Decision
from ..classify.guard import Guard
from ..classify.kernels import Kernels
from ..inspector import Inspector
from .codes import fit_coding
from .examples import Examples
from .features import Features, Picks
from .floating import floating_backward
from .method import TooLarge
from .options import Options, Room
from .proxy import Proxy
from .selection import Price, Unit, by_relevance, by_value, by_variety, places_of
from .svm import KERNEL_BITS, SEGMENT_BITS, WEIGHT_BITS, Svm
from .tuning import trial

RESERVED_ENTRIES = 48
"""Selection leaves room for a machine of this size."""


def choose(features: Features, examples: Examples, options: Options, room: Room, bits: int, ceiling: float) -> Picks:
    """``ceiling`` is the share of the board that a small model with these features may take."""
    apart = options.flaws != "together" and not examples.good_only
    lessons = [examples.against(flaw) for flaw in examples.present[1:]] if apart else [examples]
    chosen: Picks = []

    def joined(picks: Picks) -> Picks:
        return picks if options.flaws == "each" else [sorted({place for each in picks for place in each})]

    for lesson in lessons:

        @cache
        def share(places: tuple[int, ...]) -> float:
            # The flaws that are still to come are taken to need as much as this one.
            picks = joined([*chosen, *[list(places)] * (len(lessons) - len(chosen))])
            return room.share(stand_in(features, examples, picks, bits, options.entries))

        def price(places: Sequence[int]) -> float | None:
            return share(tuple(places)) if share(tuple(places)) <= ceiling else None

        units = _select(features, lesson, options, price)
        if not units:
            least = stand_in(features, examples, joined([*chosen, [features.candidates[0]]]), bits, options.entries)
            raise TooLarge(f"even a model of one feature {room.shortfall(least)}. Choose a larger --board")
        favoured = sorted({*places_of(units), *features.favoured})
        roomy = len(favoured) <= _most(features, options) and price(favoured) is not None
        chosen.append(favoured if roomy else places_of(units))
    return joined(chosen)


def stand_in(features: Features, examples: Examples, picks: Picks, bits: int, entries: int | None) -> Inspector:
    """An inspector that costs what a small one with these features would, without training it."""
    kept = features.needed(picks)
    count = min(entries or RESERVED_ENTRIES, RESERVED_ENTRIES)
    source, words = features.only(kept), examples.words[np.linspace(0, len(examples) - 1, count).astype(int)][:, kept]
    outputs = len(examples.present) if len(examples.present) > 2 and len(picks) == 1 else 1
    random, top = np.random.default_rng(0), 2 ** (WEIGHT_BITS - 1)
    machines = []
    for places in picks:
        coding = fit_coding(source, words, [kept.index(place) for place in places], bits)
        weights = random.integers(-top, top, (count, outputs)), np.zeros(outputs, int)
        machines.append(Kernels(coding, coding.evaluate(words), *weights, 2 * bits, KERNEL_BITS, SEGMENT_BITS))
    reasons = ["unknown"] * 2 * examples.has_good + [demand.reason for demand in features.demands]
    guards = tuple(Guard(source, words.min(0), words.max(0), reason, at == 1) for at, reason in enumerate(reasons))
    decision = Decision(tuple(machines), "any" if len(picks) > 1 else "threshold", 0, guards)
    return Inspector(decision, tuple(range(decision.outcomes)), frame_size=features.frame_size)


def _most(features: Features, options: Options) -> int:
    return options.features or (32 if features.frame_size else 64)  # a table's columns cost no window logic


def _select(features: Features, examples: Examples, options: Options, price: Price) -> list[Unit]:
    varied = np.ptp(examples.words, axis=0) > 0
    units = [unit for unit in features.units(features.candidates) if varied[list(unit)].any()]
    units = units or features.units(features.candidates)[:1]
    most = _most(features, options)
    if options.select == "none":
        return units
    if examples.good_only:
        return by_variety(examples, units, most, price, options.seed)

    def svm_loss(chosen: list[Unit]) -> float:
        places = places_of(chosen)
        narrowed = examples.columns(places)
        coding = fit_coding(features.only(places), narrowed.words, range(len(places)), Svm.bits)
        return trial(Svm(options.seed), coding, narrowed, Svm.start, options)

    proxy = Proxy(examples, options.seed)
    if options.select == "floating":
        sets = floating_backward(proxy.loss, units)
        sets = [each for each in sets if each is sets[0] or len(places_of(each)) <= most]
        sets = [sets[size - 1] for size in np.unique(np.geomspace(1, len(sets), 12).round().astype(int))]
        if sets := [each for each in sets if price(places_of(each)) is not None]:
            return min(sets, key=svm_loss)
    else:
        wide, narrow = by_relevance(proxy, units, most)
        if price(places_of(wide)) is not None:
            # The narrow set was fitted to these very parts, so it has to win clearly.
            clear = narrow != wide and svm_loss(narrow) < 0.7 * svm_loss(wide)
            return narrow if clear else wide
    paid_for = [(place,) for place in features.guarded if place not in features.candidates]
    return by_value(proxy, units + paid_for, most, price)
