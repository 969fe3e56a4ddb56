"""Progress of long work. The library reports it, and it is silent until a caller says how to show it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
Advance = Callable[[int], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]

_display: ContextVar[Display] = ContextVar("display", default=lambda title, total: nullcontext(lambda steps: None))


@contextmanager
def shown_by(display: Display) -> Iterator[None]:
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def task(title: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """A piece of work of ``total`` steps; the context gives the function that counts steps done."""
    return _display.get()(title, total)


def track(items: Iterable[T], title: str, total: int | None = None) -> Iterator[T]:
    with task(title, total) as advance:
        for item in items:
            yield item
            advance(1)
