"""What training needs of a classifier."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from ..classify.coding import Coding
from ..classify.decision import Decision
from ..errors import FlawgateError
from .examples import Examples

Setting = Mapping[str, Any]


class Unable(FlawgateError):
    """The method has no model of these parts."""


class TooLarge(Unable):
    """It might have one with fewer features."""


class Learned(NamedTuple):
    decision: Decision
    """With no guard yet. Its outcomes are the classes that are present, in order."""
    unit: float
    """What 1 of its score is worth."""


@dataclass(frozen=True)
class Method:
    """Learns an integer machine from coded features.

    With a good class the score rises with the flaw, and training moves the threshold afterwards.
    """

    seed: int = 0

    entry: ClassVar[str]
    """What its machine stores, in the plural."""
    bits: ClassVar[int] = 8
    most_rows: ClassVar[int]
    """It learns from a sample of larger sets."""
    start: ClassVar[Setting] = {}
    axes: ClassVar[Mapping[str, tuple[Any, ...]]] = {}
    """The values, in order, along which tuning may move each entry of ``start``."""
    takes_nominal: ClassVar[bool] = False
    """Whether it reads a nominal column as one word, instead of a word for each value."""
    learns_good_alone: ClassVar[bool] = False

    def learn(self, coding: Coding, examples: Examples, setting: Setting, entries: int | None) -> Learned:
        """``entries`` is the most that each machine may store."""
        raise NotImplementedError
