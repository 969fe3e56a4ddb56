"""The options that override the compiler's choice of layout."""

import re
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ...models.errors import FlawgateError

if TYPE_CHECKING:
    from ...boards.planning import Overrides

Pixels = Annotated[int | None, Option("--pixels", metavar="N", help="Pixels a clock: 1, 2, 4, 8, 16 or 32.")]
Lanes = Annotated[int | None, Option("--lanes", metavar="N", help="Entries that a folded machine takes at once.")]
Baked = Annotated[
    bool | None, Option("--baked/--folded", help="Keep the model's constants in logic, or in memory that can reload.")
]
MaxFrame = Annotated[str | None, Option("--max-frame", metavar="WxH", help="The largest frame, such as 2048x1536.")]
Baud = Annotated[int | None, Option("--baud", metavar="N", help="The serial link's rate. Default: 3000000.")]


def overrides(
    pixels: int | None, lanes: int | None, baked: bool | None, max_frame: str | None, baud: int | None = None
) -> "Overrides":
    from ...boards.planning import Overrides

    frame = None
    if max_frame is not None:
        sides = re.fullmatch(r"\s*([0-9]{1,9})(?:\s*[xX×,]\s*([0-9]{1,9}))?\s*", max_frame)
        if not sides:
            raise FlawgateError(f'--max-frame takes a width and a height, such as 2048x1536, not "{max_frame}"')
        frame = int(sides[1]), int(sides[2] or sides[1])
    return Overrides(pixels, lanes, baked, frame, baud)
