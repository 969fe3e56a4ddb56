"""flawgate predict"""

from .decisions import say_decisions
from .options import Data, DecisionsFile, Json, Model, open_data, spare_inputs


def predict(model: Model, data: Data, output: DecisionsFile = None, as_json: Json = False) -> None:
    """Decide each part on the host, bit for bit as a board would."""
    from ...models.inspector import Inspector

    spare_inputs(output, model)
    inspector = Inspector.load(model)
    dataset = open_data(data, output, model=inspector, labelled=False)
    with dataset.naming_parts():
        results = inspector.inspect(dataset.parts)
    say_decisions(dataset, results, output, as_json)
