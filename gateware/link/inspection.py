"""A core behind the link: bytes from the host in, bytes to the host out."""

from dataclasses import replace
from typing import Any

from amaranth.hdl import Cat, Module, ResetInserter, Signal, Value
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from ...models.errors import require
from ...models.inspector import Inspector
from ...models.vision.measures import Measures
from ..core import Core
from ..line import VERDICT
from ..plan import Plan
from .cobs import Decoder, Encoder
from .crc import Sealer
from .protocol import SMALLEST_BUFFER, Flag, Identity, Kind, good_outcome, has_tables, whole_bytes
from .records import Records
from .replies import Replies
from .requests import Requests
from .streams import BYTES


class LinkedCore(wiring.Component):
    """Speaks the protocol on ``i`` and ``o``, a byte a clock each way.

    ``buffer`` is the bytes that wait for the core, a power of two. A sender that cannot be stalled may drop the
    bytes that ``i`` does not take: the host sends them again.

    Cost on an iCE40, with a UART: about 640 logic cells, one more for each bit of a row, and two block RAMs (three if
    the model can be reloaded).
    """

    i: Any
    o: Any
    heard: Any
    loaded: Any
    parts: Any
    verdict: Any
    alive: Any

    def __init__(self, inspector: Inspector, plan: Plan, *, buffer: int = SMALLEST_BUFFER, line: bool = False) -> None:
        require(buffer >= SMALLEST_BUFFER and buffer.bit_count() == 1, "the link's buffer is 512, 1024, 2048 … bytes")
        self.core: Any
        if has_tables(inspector):
            from ..survey import SurveyCore

            require(not line, "this model is decided on the host, so it cannot work an ejector")
            plan = replace(plan, reloadable=False)
            self.core = SurveyCore(inspector, plan)
        else:
            self.core = Core(inspector, plan)
        self._inspector, self._plan = inspector, plan
        self._buffer, self._identity = buffer, Identity.of(inspector, plan, buffer, line)
        members = {
            "i": In(BYTES),
            "o": Out(BYTES),
            "heard": Out(1),  # a pulse for each sound packet
            "loaded": Out(1),  # the model is whole
        }
        if line:
            members |= {
                "parts": In(16),  # triggers so far, which is the newest part's number
                "verdict": Out(VERDICT),  # may repeat; none means reject
                "alive": Out(1),  # a pulse for each sound packet of a host that serves the line
            }
        super().__init__(members)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        core, source, plan = self.core, self._inspector.source, self._plan
        identity = memory.Memory(
            shape=8, depth=len(content := self._identity.to_bytes()), init=content, attrs={"no_rw_check": 1}
        )
        if isinstance(source, Measures):
            sample_bytes, samples = whole_bytes(source.camera.bits), plan.pixels * source.camera.channels
            records = Records(sample_bytes * samples, plan.pixels, plan.max_frame)
            element, bits = records.o.payload, source.camera.bits
            pixels = Cat(element.content.word_select(k, 8 * sample_bytes)[:bits] for k in range(samples))
            m.d.comb += [
                core.i.payload.eq(Cat(pixels, element.first, element.last)),
                core.width.eq(records.width),
                core.height.eq(records.height),
            ]
        else:
            records = Records(whole_bytes(core.i.payload.shape().size))
            m.d.comb += core.i.payload.eq(records.o.payload.content)

        m.submodules.decoder = decoder = Decoder()
        m.submodules.requests = requests = Requests(self._buffer)
        m.submodules.records = ResetInserter(requests.start)(records)
        m.submodules.core = ResetInserter(requests.start)(core)
        m.submodules.identity = identity
        tables = has_tables(self._inspector)
        result_bytes = whole_bytes(len(Value.cast(core.o.payload)))
        m.submodules.replies = replies = Replies(
            result_bytes, identity, linger=tables or not self._inspector.takes_frames
        )
        m.submodules.sealer = sealer = Sealer()
        m.submodules.encoder = encoder = Encoder()
        wiring.connect(m, wiring.flipped(self.i), decoder.i)
        for before, after in (decoder, requests), (requests, records), (replies, sealer), (sealer, encoder):
            wiring.connect(m, before.o, after.i)
        wiring.connect(m, encoder.o, wiring.flipped(self.o))

        m.d.comb += [
            replies.i.valid.eq(core.o.valid),
            replies.i.payload.eq(core.o.payload),
            core.o.ready.eq(replies.i.ready),
            replies.heard.eq(requests.heard),
            replies.start.eq(requests.start),
            replies.flags[Flag.ATTEMPT].eq(requests.attempt),
            replies.flags[Flag.GAP].eq(requests.gap),
            replies.flags[Flag.STARTED].eq(requests.started),
            replies.flags[Flag.LOADED].eq(self.loaded),
            replies.awaited.eq(requests.awaited),
            replies.use.eq(Cat(requests.used, ~(requests.empty & records.idle))),
            self.heard.eq(requests.heard),
            self.loaded.eq(core.loaded if plan.reloadable else 1),
            records.o.ready.eq(1),
        ]
        with m.If(records.kind == Kind.PARTS):
            m.d.comb += [core.i.valid.eq(records.o.valid), records.o.ready.eq(core.i.ready)]
        if tables:
            m.d.comb += core.setup.payload.eq(records.o.payload.content[-8:])
            with m.If(records.kind == Kind.SETUP):
                m.d.comb += [core.setup.valid.eq(records.o.valid), records.o.ready.eq(core.setup.ready)]
        if plan.reloadable:
            self._reload(m, records, identity.write_port())
        if self._identity.line:
            self._number_parts(m, records, requests)
            m.d.comb += replies.parts.eq(self.parts)
        return m

    def _reload(self, m: Module, records: Records, name: Any) -> None:
        load, byte = self.core.load, records.o.payload.content[-8:]
        m.d.comb += [
            load.payload.byte.eq(byte),
            load.payload.first.eq(records.o.payload.first & (records.kind == Kind.LOAD)),
            name.addr.eq(records.place),  # the hash follows the version's byte
            name.data.eq(byte),
            name.en.eq(records.o.valid & (records.kind == Kind.NAME)),
        ]
        with m.If(records.kind.matches(Kind.LOAD, Kind.LOAD_MORE)):
            m.d.comb += [load.valid.eq(records.o.valid), records.o.ready.eq(load.ready)]

    def _number_parts(self, m: Module, records: Records, requests: Requests) -> None:
        result, verdict = self.core.o, self.verdict
        numbered, part = Signal(), verdict.payload.part
        m.d.comb += self.alive.eq(requests.serving & self.loaded)
        m.d.sync += [
            verdict.valid.eq(result.valid & result.ready & numbered),
            verdict.payload.passed.eq(result.payload.outcome == good_outcome(self._inspector)),
        ]
        with m.If(records.o.valid & (records.kind == Kind.NUMBER)):
            m.d.sync += [part.eq(Cat(part[8:], records.o.payload.content[-8:])), numbered.eq(records.o.payload.last)]
        with m.Elif(verdict.valid):
            m.d.sync += part.eq(part + 1)
        with m.If(requests.start):
            m.d.sync += numbered.eq(0)
