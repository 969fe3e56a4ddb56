"""The core behind AXI4-Stream ports, for use in another design."""

from collections.abc import Mapping
from typing import Any

from amaranth.hdl import Cat, ClockDomain, Module, Mux, ResetSignal, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.fifo import SyncFIFO
from amaranth.lib.wiring import In, Out

from ..models.classify.decision import BAD_FRAME, Decision
from ..models.errors import require
from ..models.inspector import Inspector
from ..models.vision.measures import Measures
from .axi_coding import RowCoder
from .axi_formats import Field, row_fields, whole_bytes
from .core import Core
from .layouts import SIDE_BITS, result_layout
from .plan import Plan


def answer_layout(decision: Decision) -> data.StructLayout:
    """A result in ``m_axis_tdata``. The score is signed, of 32 bits unless it needs 64."""
    require(max(decision.outcomes, len(decision.reasons)) < 2**16, "an exported core has at most 65535 labels")
    score = result_layout(decision)["score"].shape
    narrow = score.width + (not score.signed) <= 32  # pyright: ignore
    return data.StructLayout({"outcome": 16, "reason": 16, "score": signed(32 if narrow else 64)})


class AxiCore(wiring.Component):
    """One result on ``m_axis`` for each row or frame on ``s_axis``; docs/exported-core.md describes the ports.

    It adds no register to the core, unless ``inputs`` (see ``row_fields``) need coding. Its clock is ``aclk`` and its
    reset ``aresetn``; with ``own_clock=False`` it has neither port, and runs in the ``sync`` domain.
    """

    aclk: Any
    aresetn: Any
    s_axis_tdata: Any
    s_axis_tvalid: Any
    s_axis_tready: Any
    s_axis_tuser: Any
    s_axis_tlast: Any
    frame_width: Any
    frame_height: Any
    m_axis_tdata: Any
    m_axis_tvalid: Any
    m_axis_tready: Any
    m_axis_tlast: Any
    s_axis_load_tdata: Any
    s_axis_load_tvalid: Any
    s_axis_load_tready: Any
    s_axis_load_tuser: Any
    loaded: Any

    def __init__(
        self, inspector: Inspector, plan: Plan, inputs: str | Mapping[str, str] | None = None, own_clock: bool = True
    ) -> None:
        self.inspector, self.plan, self._own_clock = inspector, plan, own_clock
        self.core = Core(inspector, plan)
        self.fields: list[Field] = []
        self.coder = None
        ports: dict[str, Any] = {"aclk": In(1), "aresetn": In(1)} if own_clock else {}
        if isinstance(inspector.source, Measures):
            require(not inputs, "input formats are for tables, and this model takes pictures")
            ports |= _stream("s_axis", In, whole_bytes(len(self.core.i.payload.pixels.as_value())), "tuser", "tlast")
            ports |= {"frame_width": In(SIDE_BITS), "frame_height": In(SIDE_BITS)}
        else:
            self.fields = row_fields(inspector.source, inputs)
            self.coder = RowCoder(inspector.source, self.fields)
            ports |= _stream("s_axis", In, self.fields[-1].end)
        ports |= _stream("m_axis", Out, answer_layout(inspector.decision).size, "tlast")
        if plan.reloadable:
            ports |= {**_stream("s_axis_load", In, 8, "tuser"), "loaded": Out(1)}
        super().__init__(ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        if self._own_clock:
            m.domains.sync = sync = ClockDomain(local=True)
            m.d.comb += [sync.clk.eq(self.aclk), sync.rst.eq(~self.aresetn)]
        m.submodules.core = core = self.core
        refused = self._take_rows(m, self.coder) if self.coder else self._take_frames(m)
        result, answer = core.o.payload, data.View(answer_layout(self.inspector.decision), self.m_axis_tdata)
        for name, if_refused in ("outcome", self.inspector.decision.outcomes), ("reason", BAD_FRAME), ("score", 0):
            m.d.comb += answer[name].eq(result[name] if refused is None else Mux(refused, if_refused, result[name]))
        m.d.comb += [self.m_axis_tvalid.eq(core.o.valid), core.o.ready.eq(self.m_axis_tready), self.m_axis_tlast.eq(1)]
        if self.plan.reloadable:
            load = core.load
            m.d.comb += [load.payload.byte.eq(self.s_axis_load_tdata), load.payload.first.eq(self.s_axis_load_tuser)]
            # The model outlasts a reset, so whatever the port carries during one, or on a simulation's first edge,
            # must not reach it.
            awake = Signal()
            m.d.sync += awake.eq(1)
            running = awake & ~ResetSignal()
            m.d.comb += [
                load.valid.eq(self.s_axis_load_tvalid & running),
                self.s_axis_load_tready.eq(load.ready & running),
            ]
            m.d.comb += self.loaded.eq(core.loaded)
        return m

    def _take_frames(self, m: Module) -> None:
        core, beat = self.core, self.core.i.payload
        m.d.comb += [
            beat.pixels.eq(self.s_axis_tdata),
            Cat(beat.first, beat.last).eq(Cat(self.s_axis_tuser, self.s_axis_tlast)),
        ]
        m.d.comb += [core.i.valid.eq(self.s_axis_tvalid), self.s_axis_tready.eq(core.i.ready)]
        m.d.comb += [core.width.eq(self.frame_width), core.height.eq(self.frame_height)]

    def _take_rows(self, m: Module, coder: RowCoder) -> Any:
        """Gives the signal that says the result on offer is that of a refused row, if there can be one."""
        core = self.core
        m.submodules.coder = coder
        m.d.comb += [coder.i.payload.eq(self.s_axis_tdata), coder.i.valid.eq(self.s_axis_tvalid)]
        m.d.comb += self.s_axis_tready.eq(coder.i.ready)
        if not coder.refuses:
            wiring.connect(m, coder.o, core.i)
            return None
        inside = core.classifier.latency // core.classifier.clocks_per_decision + 3
        m.submodules.refusals = refusals = SyncFIFO(width=1, depth=1 << inside.bit_length())
        m.d.comb += [core.i.payload.eq(coder.o.payload), core.i.valid.eq(coder.o.valid & refusals.w_rdy)]
        m.d.comb += coder.o.ready.eq(core.i.ready & refusals.w_rdy)
        m.d.comb += [refusals.w_data.eq(coder.bad), refusals.w_en.eq(coder.o.valid & core.i.ready)]
        m.d.comb += refusals.r_en.eq(core.o.valid & core.o.ready)
        return refusals.r_data


def _stream(name: str, flow: Any, width: int, *marks: str) -> dict[str, Any]:
    forward = {f"{name}_{signal}": flow(1) for signal in ("tvalid", *marks)}
    return {f"{name}_tdata": flow(width), **forward, f"{name}_tready": flow(1).flip()}
