"""A self-checking bench in plain Verilog for an exported core, and its vectors."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from ..gateware.axi import AxiCore, answer_layout
from ..gateware.classify.design import load_image
from ..models.classify.row import Row
from ..models.errors import require
from ..models.stage import Integers
from ..models.vision.measures import Measures
from .rates import blanking, latency_clocks, part_clocks

MOST_BEATS = 2**20
"""Later parts are left out of the vectors."""
_SIDE_BAND = 72
"""Bits of a stimulus below its ``tdata``: idle clocks after it (32), height (16), width (16), and tlast and tuser."""

_BENCH = """\
// Checks {top} against the golden model's results. Run it in this folder:
//   iverilog -g2005 -o bench {top}_tb.v {top}.v && vvp bench
// Round 1 keeps the stated blanking, under which no beat may wait. Round 2 has random gaps and stalls.
module {top}_tb;
  localparam BEATS = {beats}, RESULTS = {results}, IMAGE = {image}, PATIENCE = {patience};
  // Each is {{tdata, 6'b0, tlast, tuser, width[16], height[16], idle clocks after it[32]}}.
  reg [{stimulus}:0] stimulus [0:BEATS-1];
  reg [{answer}:0] expected [0:RESULTS-1];
  reg [7:0] image [0:IMAGE];
  reg aclk = 0, aresetn = 0, rough = 0, s_valid = 0, m_ready = 1, load_valid = 0, load_first = 0;
  reg [{stimulus}:0] beat = 0;
  reg [7:0] load_byte = 0;
  wire s_ready, m_valid, load_ready, loaded;
  wire [{answer}:0] result;
  integer sent = 0, received = 0, stored = 0, idle = 32, quiet = 0, errors = 0, seed = 1;

  {top} core (
{ports}
  );

  initial begin
{reads}
    repeat (4) @(negedge aclk);
    aresetn = 1;
  end
  always #5 aclk = !aclk;

  always @(posedge aclk) if (aresetn) begin
    quiet = quiet + 1;
    if (s_valid && s_ready === 1'b1) begin
      sent = sent + 1;
      idle = rough ? $random(seed) & $random(seed) & 3 : beat[31:0];
      quiet = 0;
    end else if (s_valid && !rough) begin
      $display("beat %0d had to wait", sent);
      errors = errors + 1;
    end
    if (!s_valid || s_ready === 1'b1) begin
      s_valid <= idle == 0 && sent < (rough ? 2 * BEATS : BEATS);
      beat <= stimulus[sent % BEATS];
      if (idle != 0) idle = idle - 1;
    end

    if (m_valid !== 1'b0 && m_ready) begin
      if (received >= 2 * RESULTS || result !== expected[received % RESULTS] || ^result === 1'bx) begin
        $display("result %0d is %h, not %h", received, result, expected[received % RESULTS]);
        errors = errors + 1;
      end
      received = received + 1;
      quiet = 0;
    end
    m_ready <= !rough || ($random(seed) & 1) != 0;

    // Between the rounds, a core that can reload is given its own model again.
    if (load_valid && load_ready === 1'b1) begin
      stored = stored + 1;
      quiet = 0;
    end
    load_valid <= received >= RESULTS && stored < IMAGE;
    load_first <= stored == 0;
    load_byte <= image[stored];
    if (received >= RESULTS && stored == IMAGE && loaded === 1'b1) rough <= 1;

    if (errors > 10 || quiet > (received == 2 * RESULTS ? 100 : PATIENCE)) begin
      if (errors != 0 || received != 2 * RESULTS)
        $fatal(1, "FAIL: %0d errors, and %0d of %0d results", errors, received, 2 * RESULTS);
      $display("PASS: %0d results", received);
      $finish;
    end
  end
{unused}endmodule
"""
_WIRES = {
    "aclk": "aclk",
    "aresetn": "aresetn",
    "s_axis_tdata": "beat[{stimulus}:72]",
    "s_axis_tlast": "beat[65]",
    "s_axis_tuser": "beat[64]",
    "frame_width": "beat[63:48]",
    "frame_height": "beat[47:32]",
    "s_axis_tvalid": "s_valid",
    "s_axis_tready": "s_ready",
    "m_axis_tdata": "result",
    "m_axis_tvalid": "m_valid",
    "m_axis_tready": "m_ready",
    "m_axis_tlast": "",
    "s_axis_load_tdata": "load_byte",
    "s_axis_load_tuser": "load_first",
    "s_axis_load_tvalid": "load_valid",
    "s_axis_load_tready": "load_ready",
    "loaded": "loaded",
}


def bench_files(core: AxiCore, top: str, parts: Any) -> dict[str, str]:
    """The bench, what it sends, what it expects and, for a core that reloads, the model's image, by file name."""
    inspector, plan, source = core.inspector, core.plan, core.inspector.source
    beats, words = _frames(core, source, parts) if isinstance(source, Measures) else _rows(core, source, parts)
    require(beats, "the bench needs at least one part")
    layout = answer_layout(inspector.decision)
    answers = [
        layout.const({"outcome": outcome, "score": score, "reason": reason}).as_bits()
        for outcome, score, reason in inspector.decide(words).tolist()
    ]
    width = len(core.s_axis_tdata) + _SIDE_BAND
    image = load_image(inspector, plan) if plan.reloadable else b""
    files = {f"{top}_in.hex": _hex(beats, width), f"{top}_out.hex": _hex(answers, layout.size)}
    if image:
        files[f"{top}_load.hex"] = _hex(image, 8)
    ports = ",\n".join(f"    .{port}({_WIRES[port]})" for port in core.signature.members)
    memories = zip(files, ("stimulus", "expected", "image, 0, IMAGE - 1"), strict=False)
    files[f"{top}_tb.v"] = _BENCH.format(
        top=top,
        beats=len(beats),
        results=len(answers),
        image=len(image),
        patience=1000 + 2 * (part_clocks(inspector, plan, plan.max_frame) + latency_clocks(inspector, plan)),
        stimulus=width - 1,
        answer=layout.size - 1,
        ports=ports.format(stimulus=width - 1),
        reads="\n".join(f'    $readmemh("{name}", {memory});' for name, memory in memories),
        unused="" if image else "  assign load_ready = 0, loaded = 1;\n",
    )
    return files


def row_beats(core: AxiCore, row: Row, parts: Any) -> tuple[list[int], Integers]:
    """The ``tdata`` of each row, with its values rounded to their formats, and the words that it stands for."""
    table = pd.DataFrame(row.by_name(parts))
    bits = {}
    for field in core.fields:
        if not field.coded:
            bits[field] = field.format.nearest(row.columns[field.words[0]].numbers(table[field.name].to_numpy()))
            table[field.name] = field.format.values(bits[field])
    words = row.words(table)
    beats = np.zeros(len(words), object)
    for field in core.fields:
        values = words[:, field.words[0]] if field.coded else bits[field]
        beats |= (values.astype(object) & (2 ** (field.end - field.offset) - 1)) << field.offset
    return beats.tolist(), words


def _rows(core: AxiCore, row: Row, parts: Any) -> tuple[list[int], Integers]:
    beats, words = row_beats(core, row, parts[:MOST_BEATS])
    idle = blanking(core.inspector, core.plan)[1]
    return [beat << _SIDE_BAND | idle for beat in beats], words


def _frames(core: AxiCore, source: Measures, frames: Iterable[Any]) -> tuple[list[int], Integers]:
    beats, words = [], []
    for index, picture in enumerate(frames):
        words.append(source.of(picture, index))
        beats += _frame(core, source, source.camera.accept(picture))
        if len(beats) >= MOST_BEATS:
            break
    return beats, np.array(words, np.int64)


def _frame(core: AxiCore, source: Measures, frame: Any) -> Iterator[int]:
    (height, width, channels), plan = frame.shape, core.plan
    fits = width <= plan.max_frame[0] and height <= plan.max_frame[1]
    require(fits, f"a picture for the bench is {width} × {height}, beyond the core's largest: raise --max-frame")
    per_row = -(-width // plan.pixels)
    samples = np.pad(frame, ((0, 0), (0, per_row * plan.pixels - width), (0, 0))).reshape(height * per_row, -1)
    places = 1 << np.arange(plan.pixels * channels).astype(object) * source.camera.bits
    after_row, after_frame = blanking(core.inspector, plan, (width, height))
    for index, pixels in enumerate(samples.astype(object) @ places):
        last = (index + 1) % per_row == 0
        idle = after_frame if index == len(samples) - 1 else after_row * last
        yield pixels << _SIDE_BAND | last << 65 | (index == 0) << 64 | width << 48 | height << 32 | idle


def _hex(values: Iterable[int], bits: int) -> str:
    return "".join(f"{value:0{bits // 4}x}\n" for value in values)
