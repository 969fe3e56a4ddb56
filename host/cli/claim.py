"""flawgate claim"""

from contextlib import nullcontext
from typing import Annotated

from typer import Option

from .options import Data, Json, Model, open_data
from .output import say, say_json, say_table
from .read import Device


def claim(
    model: Model,
    data: Data,
    claimed: Annotated[str, Option("--as", metavar="LABEL", help="The class that every part claims to be.")],
    impostors: Annotated[float, Option(metavar="PERCENT", help="False claims that may be accepted.")] = 1,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Accept or reject each part's claim to be of one class, such as a signature's to be one writer's."""
    from ...models.inspector import Inspector
    from ..claims import check_claims
    from ..link.connection import connect

    inspector = Inspector.load(model)
    dataset = open_data(data, model=inspector, labelled=False)
    with connect(device, inspector) if device else nullcontext() as board, dataset.naming_parts():
        accepted = check_claims(inspector, dataset.parts, [claimed] * len(dataset), board, impostors / 100)
    rows = [(name, "accept" if each else "reject") for name, each in zip(dataset.names, accepted, strict=True)]
    if as_json:
        say_json({"decisions": [{"part": name, "label": label} for name, label in rows]})
    else:
        say_table(("part", "claim"), rows)
        say(f"Accepted {sum(accepted)} of {len(rows)} as {claimed}.")
