"""What the driver asks of a byte pipe."""

from typing import Protocol

from ...models.errors import FlawgateError


class LinkError(FlawgateError):
    """The board cannot be reached, or has stopped."""


class Transport(Protocol):
    name: str
    """What to call it in a message."""
    window: int
    """Bytes that must be under way to keep it busy."""
    slowness: float
    """Seconds that a byte takes, if that is fixed."""

    def exchange(self, content: bytes, wait: bool) -> bytes:
        """Sends ``content`` and returns what has arrived. With ``wait`` it may wait a few milliseconds for more."""
        ...

    def now(self) -> float:
        """Seconds by the clock that the board runs on."""
        ...

    def close(self) -> None: ...
