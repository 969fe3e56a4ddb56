"""A function of a narrow map, for one lane. Cost: the table, in block RAM unless it is small."""

from ...models.vision.lookup import Lookup
from ..pipeline import Pipeline, Timed
from .scan import as_map, bits_of, read_only


def lookup(pipe: Pipeline, stage: Lookup, value: Timed) -> Timed:
    bits = bits_of(stage)
    word = read_only(pipe, (stage.values % 2**bits).tolist(), bits, value)
    return as_map(stage, word.value, word.time)
