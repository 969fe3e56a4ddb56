"""A stored picture, read in step with the scan. Cost: its pixels in block RAM."""

import numpy as np
from amaranth.hdl import Signal

from ...models.vision.place import Reference
from ..pipeline import Pipeline, Timed
from .scan import Lanes, Scan, as_map, bits_of, read_only


def reference(pipe: Pipeline, stage: Reference, scan: Scan) -> Lanes:
    bits, spare = bits_of(stage), -stage.picture.shape[1] % scan.lanes
    beats = np.pad(stage.picture % 2**bits, ((0, 0), (0, spare))).reshape(-1, scan.lanes).astype(object)
    words = (beats @ (1 << bits * np.arange(scan.lanes).astype(object))).tolist()
    address = Signal(range(max(2, len(words))))
    with pipe.m.If(scan.valid.value & (address != len(words) - 1)):
        pipe.m.d.sync += address.eq(address + 1)
    word = read_only(pipe, words, bits * scan.lanes, Timed.of(address, scan.time))
    return [as_map(stage, word.value.word_select(lane, bits), word.time) for lane in range(scan.lanes)]
