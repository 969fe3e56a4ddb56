"""The blocks of the link against the cobs package and zlib, with gaps and stalls."""

import numpy as np
from amaranth.hdl import Module
from amaranth.lib import wiring
from cobs import cobs

from flawgate.gateware.link.cobs import LONGEST, Decoder, Encoder
from flawgate.gateware.link.crc import Sealer
from flawgate.gateware.link.requests import Requests
from flawgate.host.link.packets import seal
from flawgate.sim.bench import Run, run_bench

END = 256
PACES = (0, 0), (0.4, 0), (0, 0.8)


def packets(*lengths):
    rng = np.random.default_rng(0)
    made = [rng.integers(1, 256, length) * (rng.random(length) >= zeros) for length in lengths for zeros in (0, 0.2, 1)]
    return [packet.astype(np.uint8).tobytes() for packet in made]


def beats(contents):
    return [beat for content in contents for beat in (*content, END)]


def passed(component, given, wanted):
    runs = [Run(given[: len(given) // 3], 0), *(Run(given, len(wanted), *pace) for pace in PACES)]
    return [[min(beat, END) for beat in seen.beats["o"]] for seen in run_bench(component, runs)[1:]]


class Chain(wiring.Component):
    def __init__(self, first, second):
        self.blocks = first, second
        super().__init__({"i": first.signature.members["i"], "o": second.signature.members["o"]})

    def elaborate(self, platform):
        m, (first, second) = Module(), self.blocks
        m.submodules += self.blocks
        for ends in (wiring.flipped(self.i), first.i), (first.o, second.i), (second.o, wiring.flipped(self.o)):
            wiring.connect(m, *ends)
        return m


def test_decoder_undoes_the_library_on_runs_of_any_length():
    contents = packets(1, 253, 254, 255)
    stuffed = b"".join(cobs.encode(content) + b"\0" for content in contents)
    assert passed(Decoder(), list(stuffed), beats(contents)) == [beats(contents)] * len(PACES)


def test_replies_are_sealed_and_stuffed_as_the_libraries_do_it():
    contents = packets(1, 7, LONGEST - 4)
    wanted = list(b"".join(map(seal, contents)))
    assert passed(Chain(Sealer(), Encoder()), beats(contents), wanted) == [wanted] * len(PACES)


def test_only_sound_packets_in_sequence_pass():
    def data(number, payload, attempt=0):
        return seal(bytes([attempt, number]) + payload)

    first, second, third = packets(248)
    flipped = bytearray(data(255, first))
    flipped[100] ^= 4
    before_start, start = data(0, b"early"), seal(bytes([2, 254]))
    wire = [before_start, start, data(254, first), flipped, data(0, b"gap"), data(255, b"same attempt")]
    wire += [data(255, second, 1)[:-3] + b"\0", b"\1\0\0"]
    wire += [
        data(255, b"overlong" * 80, 1),
        data(255, b"", 1),
        data(255, second, 1),
        data(255, second, 1),
        data(0, third),
    ]
    wanted = list(first + second + third)
    assert passed(Chain(Decoder(), Requests(512)), list(b"".join(wire)), wanted) == [wanted] * len(PACES)
