"""Inspecting a live source."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ...gateware.link.protocol import Kind
from ...gateware.plan import Plan
from ...models.errors import FlawgateError
from ...models.inspector import Inspector, Result
from ...models.vision.measures import Measures
from .batches import blocks_of, frames_of, naming_part
from .channel import POLL
from .feed import Arrival, Feed
from .journal import Journal
from .pump import BATCH, Pump
from .records import Batch, pack_bytes, pack_frame, pack_rows
from .triggers import Triggers

if TYPE_CHECKING:
    from .survey_pump import SurveyPump

FRAMES_AHEAD = 4


@dataclass
class _Sent:
    numbers: Sequence[int | None]
    """Of the parts that have no result yet."""
    picture: Any


def serve(
    pump: "Pump | SurveyPump", inspector: Inspector, parts: Iterable[Any], journal: Journal, camera_delay: float
) -> Generator[list[Result], None, None]:
    """Results as they come. If the source fails, those of the parts before it are given first."""
    channel, sent = pump.channel, deque[_Sent]()
    triggers = Triggers(channel.triggers, camera_delay) if channel.identity.line else None

    def turn() -> Iterator[list[Result]]:
        results, start = inspector.results(pump.turn()), 0
        if triggers:
            triggers.observe(channel.triggers, time.monotonic())
        while start < len(results):
            oldest = sent[0]
            some = results[start : start + len(oldest.numbers)]
            journal.note(some, oldest.numbers[: len(some)], oldest.picture)
            oldest.numbers, start = oldest.numbers[len(some) :], start + len(some)
            if not oldest.numbers:
                sent.popleft()
        if results:
            yield results

    def number_on_line(arrival: Arrival, batch: Batch) -> Generator[list[Result], None, int | None]:
        assert triggers
        channel.send(pack_bytes(Kind.MARK, b"\0", channel.identity.plan))
        while not channel.delivered:
            yield from turn()
        number = triggers.claim(arrival) if batch.parts == 1 else None
        if number != (None if pump.number is None else (pump.number + pump.waiting) % 2**16):
            while pump.waiting:
                yield from turn()
            pump.start(serving=True, number=number)
        return number

    failure = None
    with closing(_feed(inspector, parts)) as feed:
        ready = _packed(inspector, channel.identity.plan, feed, lambda: 0 if pump.waiting else POLL / 4, not triggers)
        while True:
            try:
                packed = next(ready)
            except Exception as end:
                failure = None if isinstance(end, StopIteration) else end
                break
            if packed:
                arrival, batch, numbers = packed
                if triggers:
                    numbers = [(yield from number_on_line(arrival, batch))] * batch.parts
                sent.append(_Sent(numbers, getattr(batch, "picture", None)))
                pump.send(batch)
            yield from turn()
            while not pump.hungry:
                yield from turn()
        while pump.waiting:
            yield from turn()
    if failure:
        raise failure


def _feed(inspector: Inspector, parts: Iterable[Any]) -> Feed:
    if isinstance(inspector.source, Measures):
        return Feed(frames_of(inspector.source, parts), lambda frame: 1, FRAMES_AHEAD)
    items = (rows for _, rows in blocks_of(parts)) if _is_table(parts) else parts
    return Feed(items, lambda item: len(item) if _is_table(item) else 1, BATCH)


def _packed(
    inspector: Inspector, plan: Plan, feed: Feed, patience: Callable[[], float], joined: bool
) -> Iterator[tuple[Arrival, Batch, Sequence[int | None]] | None]:
    """Each batch with its parts' places from 1, or None while the source has nothing. Rows may be ``joined``."""
    count = 0
    while (arrivals := feed.take(patience())) is not None:
        for arrival, batch in _batches(inspector, plan, arrivals, count, joined):
            yield arrival, batch, range(count + 1, count + 1 + batch.parts)
            count += batch.parts
        if not arrivals:
            yield None


def _batches(
    inspector: Inspector, plan: Plan, arrivals: list[Arrival], count: int, joined: bool
) -> Iterator[tuple[Arrival, Batch]]:
    source = inspector.source
    if joined and arrivals and not inspector.takes_frames and not any(_is_table(each.part) for each in arrivals):
        try:
            words = source.words(_table([each.part for each in arrivals]))
        except FlawgateError:
            pass  # one at a time, then, so that the rows before the bad one are decided
        else:
            yield arrivals[0], pack_rows(inspector, words)
            return
    for arrival in arrivals:
        tables = not inspector.takes_frames and _is_table(arrival.part)
        for _, part in blocks_of(arrival.part) if tables else [(0, arrival.part)]:
            with naming_part(count):
                if isinstance(source, Measures):
                    batch = pack_frame(source.camera, plan, part)
                else:
                    batch = pack_rows(inspector, source.words(part if tables else _table([part])))
            if batch.parts:
                yield arrival, batch
            count += batch.parts


def _is_table(item: Any) -> bool:
    return getattr(item, "ndim", 0) == 2


def _table(rows: list[Any]) -> Any:
    """Rows that name their values are matched by name."""
    if not hasattr(rows[0], "keys"):
        return rows
    import pandas as pd

    return pd.DataFrame(rows)
