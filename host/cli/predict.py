"""flawgate predict"""

from .decisions import Maps, check_maps, say_decisions
from .options import Data, DecisionsFile, Json, Model, Scheduler, open_data, spare_inputs
from .read import read


def predict(
    model: Model,
    data: Data,
    output: DecisionsFile = None,
    maps: Maps = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Decide each part on the host, bit for bit as a board would."""
    from ...models.inspector import Inspector
    from ...models.workers import cluster
    from ..flaw_map import locate_flaws

    spare_inputs(output, model)
    inspector = Inspector.load(model)
    if "reader" in inspector.record and not maps:
        return read(model, data, None, output, as_json)
    dataset = open_data(data, output, model=inspector, labelled=False)
    check_maps(maps, inspector, dataset)
    with cluster(scheduler):
        results = inspector.results(inspector.decide(dataset.features(inspector)))
    say_decisions(dataset, results, output, as_json, locate_flaws(inspector, dataset, results, maps))
