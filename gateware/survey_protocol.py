"""What the driver and a core of several passes say to each other about one part, in 32-bit little-endian words.

Each order begins with a word that holds its target in the top byte and a number below:

- ``PASS``: a frame follows, for the pass of that number. The answer is a word that is 1 for a bad frame. If it is 0,
  the measures follow, then each table of the pass: its number of records (or ``OVERFLOWED``), and the records.
- ``DECIDE``: that many features follow. The answer is the outcome, the score in two words, and the reason.
- ``RELAY`` + k: that many words follow for the k-th relayed map: its values, or two words for each of its runs.
"""

from collections.abc import Generator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..models.classify.decision import BAD_FRAME
from ..models.inspector import Inspector
from ..models.stage import Node
from ..models.vision.blobs import BlobRuns
from ..models.vision.map import Plane
from ..models.vision.measures import Measures
from ..models.vision.relay import Painted, Relayed, Setting
from ..models.vision.runs import RunTable
from ..models.vision.table import Records, Table

PASS, DECIDE, RELAY = 0, 1, 2
OVERFLOWED = 2**31
RESULT_WORDS = 4
Words = NDArray[np.uint32]


class Send(NamedTuple):
    setup: bytes
    frame: Plane | None


class Receive(NamedTuple):
    words: int


class Surveyed(NamedTuple):
    decided: list[int]
    """The outcome, the score and the reason."""
    features: list[int]
    survey: dict[Node, Any]
    """As ``Measures.survey`` gives it."""


def conversation(inspector: Inspector, frame: Plane) -> Generator[Send | Receive, Any, Surveyed]:
    """Runs the passes of one accepted frame. Each ``Receive`` is to be answered with that many words.

    Only host stages are worked out here: all that comes from pixels is the board's.
    """
    source, survey = inspector.source, {}
    assert isinstance(source, Measures)
    inspector.check_overflows()
    for number in range(1, source.pass_number + 1):
        yield Send(pass_order(source, number, survey, frame), frame)
        if (yield Receive(1))[0]:
            return Surveyed([inspector.decision.outcomes, 0, BAD_FRAME], [], survey)
        if source.tallied:
            words = yield Receive(len(source.tallied))
            survey |= {
                each: word
                for each, word in zip(source.tallied, words.tolist(), strict=True)
                if each.pass_number == number
            }
        for table in read_back(source, number):
            (count,) = (yield Receive(1)).tolist()
            words = (yield Receive(count * record_words(table))) if 0 < count < OVERFLOWED else np.zeros(0, np.uint32)
            survey[table] = table.records(None) if count >= OVERFLOWED else _records(table, words)
        for table in source.tables:
            if table.pass_number == number and table not in survey:
                survey[table] = table.evaluate(*(survey[each] for each in table.inputs))
    features = source.features_in(survey)
    yield Send(decide_order(features), None)
    outcome, low, high, reason = (yield Receive(RESULT_WORDS)).tolist()
    return Surveyed([outcome, low + (high - (high >> 31 << 32) << 32), reason], features, survey)


def relayed(source: Measures) -> list[Relayed]:
    return [each for each in source.maps if isinstance(each, Relayed)]


def read_back(source: Measures, number: int) -> list[Table]:
    """The tables that the board gives in this pass, in order."""
    return [each for each in source.tables if isinstance(each, RunTable | BlobRuns) and each.pass_number == number]


def pass_order(source: Measures, number: int, survey: Mapping[Node, Any], frame: Plane) -> bytes:
    """Hands over what the pass before found, and starts this one."""
    orders = []
    for target, each in enumerate(relayed(source), RELAY):
        if each.table.pass_number == number - 1 and isinstance(each, Setting):
            orders.append(_order(target, each.values(survey[each.table])))
        elif each.table.pass_number == number - 1 and isinstance(each, Painted):
            y, left, right, value = each.runs(survey[each.table], frame.shape[1], frame.shape[0]).T
            orders.append(_order(target, np.stack([y | value << 16, left | right << 16], axis=1).ravel()))
    return b"".join(orders) + (PASS << 24 | number).to_bytes(4, "little")


def decide_order(features: list[int]) -> bytes:
    return _order(DECIDE, features)


def column_places(table: Table) -> dict[str, tuple[int, int]]:
    """Each column's first bit in a record, and its bits. One that would cross a word's end starts a new word."""
    places, used = {}, 0
    for name, (_, high) in table.columns.items():
        bits = max(1, high.bit_length())
        used += -used % 32 if used % 32 + bits > 32 else 0
        places[name] = used, bits
        used += bits
    return places


def record_words(table: Table) -> int:
    return -(-sum([*column_places(table).values()][-1]) // 32)


def _order(target: int, words: Any) -> bytes:
    return np.concatenate([[target << 24 | len(words)], words]).astype(np.int64).astype("<u4").tobytes()


def _records(table: Table, words: Words) -> Records:
    rows, columns = np.pad(words.reshape(-1, record_words(table)), ((0, 0), (0, 1))).astype(np.int64), {}
    for name, (start, bits) in column_places(table).items():
        columns[name] = (rows[:, start // 32] | rows[:, start // 32 + 1] << 32) >> start % 32 & 2**bits - 1
    return table.records(columns)
