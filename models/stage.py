"""The nodes of an inspector's graph.

A stage is a frozen dataclass whose fields hold its constants and the stages that feed it. Stages with equal
fields are equal, so work that two features share is done once.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar, TypeVar, dataclass_transform

import numpy as np
from numpy.typing import NDArray

from .errors import require

Integers = NDArray[np.int64]
T = TypeVar("T", bound="Node")

WIDEST = 62
"""Bits of magnitude that any value may reach, so that the golden model's int64 never wraps."""

KINDS: dict[str, type["Node"]] = {}

# Once glibc has seen so large a block freed, it reuses the memory of smaller arrays. Until then it hands each one back
# to the system, and the page faults of the next cost up to ten times the arithmetic. The block is never touched.
np.empty(31 * 2**20, np.uint8)


@dataclass_transform(frozen_default=True, eq_default=False)
def node(kind: str) -> Callable[[type[T]], type[T]]:
    """Makes a class a frozen dataclass, stored in model files as ``kind`` with its field names."""

    def register(cls: type[T]) -> type[T]:
        cls.kind = kind
        KINDS[kind] = cls
        return dataclass(frozen=True, eq=False, repr=False)(cls)

    return register


class Node:
    """Anything that a model file stores: integers, text, int64 arrays, other nodes and tuples of those."""

    kind: ClassVar[str]
    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __post_init__(self) -> None:
        for name, value in self.parts().items():
            object.__setattr__(self, name, _frozen(value))
        self.check()
        _ = self.digest  # now, while the inputs' digests are at hand, so that long chains need no recursion

    def check(self) -> None:
        """Raises FlawgateError if the fields make no sense together."""

    def parts(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def but(self: T, **changes: Any) -> T:
        return replace(self, **changes)

    @cached_property
    def inputs(self) -> tuple["Node", ...]:
        return tuple(_nodes_in(tuple(self.parts().values())))

    @cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(repr(_summary((self.kind, *self.parts().values()))).encode()).digest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return f"<{self.kind} {self.digest.hex()[:8]}>"


class Stage(Node):
    """A step on the way from a part to its decision."""

    place: ClassVar[str] = "board"
    """Where it runs: "board" or "host"."""

    @cached_property
    def pass_number(self) -> int:
        """How many times the frame has been sent when this stage has all its input."""
        return max((source.pass_number for source in self.inputs if isinstance(source, Stage)), default=1)


class Vector(Stage):
    """A stage that gives a fixed number of integers for each part."""

    @property
    def bounds(self) -> tuple[Integers, Integers]:
        """The least and greatest value of each element on any input. Gateware widths come from these."""
        raise NotImplementedError

    @cached_property
    def size(self) -> int:
        return len(self.bounds[0])

    def evaluate(self, *inputs: Integers) -> Integers:
        """From one (parts, size) array for each of ``self.inputs`` to this stage's own."""
        raise NotImplementedError


def in_order(roots: Iterable[Node], stop: Callable[[Node], bool] = lambda _: False) -> list[Node]:
    """All that ``roots`` need, each once and after its inputs. It does not look behind a ``stop`` node."""
    done: dict[Node, None] = {}
    pending = [(root, False) for root in reversed(list(roots))]
    while pending:
        current, expanded = pending.pop()
        if expanded or stop(current):
            done[current] = None
        elif current not in done:
            pending.append((current, True))
            pending.extend((source, False) for source in reversed(current.inputs))
    return list(done)


def require_narrow(magnitude: Any, what: str) -> None:
    """``magnitude`` is a float or Python-integer bound on every value on the way to ``what``."""
    require(np.all(magnitude < 2**WIDEST), f"{what} would need more than {WIDEST} bits")


def _frozen(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        require(value.dtype.kind in "iub" or not value.size, f"a stage holds integers, not {value.dtype}")
        array = np.array(value, np.int64, order="C")
        array.flags.writeable = False
        return array
    if isinstance(value, list | tuple):
        return tuple(_frozen(item) for item in value)
    if isinstance(value, np.generic):
        value = value.item()
    require(value is None or isinstance(value, int | str | Node), f"a stage holds integers and text, not {value!r}")
    return value


def _nodes_in(value: Any) -> Iterator[Node]:
    if isinstance(value, Node):
        yield value
    elif isinstance(value, tuple):
        for item in value:
            yield from _nodes_in(item)


def _summary(value: Any) -> Any:
    if isinstance(value, Node):
        return value.digest
    if isinstance(value, np.ndarray):
        return value.shape, hashlib.sha256(value.astype("<i8", copy=False).tobytes()).digest()
    if isinstance(value, tuple):
        return [_summary(item) for item in value]
    return value
