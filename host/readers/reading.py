"""What a reader answers."""

from typing import NamedTuple

from ...models.inspector import Result

NO_READ = "no read"


class Reading(NamedTuple):
    text: str | None
    """None is no read."""
    reason: str | None
    """Why there is no text."""
    decisions: tuple[Result, ...]
    """The inspector's answer to each frame that the reader sent for this picture."""
    score: float | None = None
    """Of a plate, its weakest character's. Of a barcode, the distance to the enrolled widths, which is 0."""

    def __str__(self) -> str:
        return NO_READ if self.text is None else self.text
