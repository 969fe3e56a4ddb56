"""What an exported core's ports mean, for programs and for people."""

import json
from dataclasses import asdict
from typing import Any

from amaranth.hdl import Shape
from amaranth.lib.wiring import In

from ..gateware.axi import AxiCore, answer_layout
from ..gateware.axi_formats import Field
from ..models.classify.row import RankColumn, Row
from ..models.inspector import REJECT
from ..models.vision.measures import Measures
from .rates import blanking, latency_clocks, part_clocks, usual_frame


def describe_core(core: AxiCore, top: str) -> dict[str, Any]:
    """Clock counts are upper bounds, and for pictures are those of a frame of the size ``input.frame``."""
    inspector, plan, source = core.inspector, core.plan, core.inspector.source
    after_row, after_part = blanking(inspector, plan)
    if isinstance(source, Measures):
        camera, frame = source.camera, usual_frame(inspector, plan)
        given = {**camera.parts(), "frame": frame, "max_frame": plan.max_frame}
    else:
        given = {"fields": [_field(field, source) for field in core.fields]}
    return {
        "top": top,
        "model_hash": inspector.hash.hex(),
        "plan": asdict(plan),
        "clocks_per_decision": part_clocks(inspector, plan),
        "latency_clocks": latency_clocks(inspector, plan) + (core.coder.latency if core.coder else 0),
        "pixels_per_clock": plan.pixels if inspector.takes_frames else None,
        "passes": inspector.decision.pass_number,
        "blanking": {"after_row": after_row, "after_part": after_part},
        "ports": {
            name: {"direction": "in" if port.flow == In else "out", "bits": Shape.cast(port.shape).width}
            for name, port in core.signature.members.items()
        },
        "input": given,
        "output": {
            "fields": {name: {"offset": f.offset, "bits": f.width} for name, f in answer_layout(inspector.decision)},
            "labels": [*inspector.labels, REJECT],
            "good": None if inspector.good is None else inspector.labels.index(inspector.good),
            "reasons": inspector.decision.reasons,
            "score_unit": inspector.score_unit,
        },
    }


def _field(field: Field, row: Row) -> dict[str, Any]:
    shape = field.format.shape
    where = {"name": field.name, "offset": field.offset, "bits": shape.width, "signed": shape.signed}
    if not field.coded:
        return {**where, "format": field.format.name}
    column = row.columns[field.words[0]]
    coding = {"kind": column.kind, **column.parts()}
    if isinstance(column, RankColumn):
        coding["cuts"] = column.thresholds.tolist()
    return {**where, "format": "code", "meaning": column.describe(), "coding": coding}


def description_text(about: dict[str, Any]) -> str:
    given, result, idle = about["input"], about["output"], about["blanking"]
    lines = [f"{about['top']}: model {about['model_hash'][:24]}", "", "Ports"]
    lines += [f"  {port['direction']:3} {port['bits']:5}  {name}" for name, port in about["ports"].items()]
    if "fields" in given:
        lines += ["", "s_axis_tdata: one row a beat"]
        for field in given["fields"]:
            form = f"a code that you make: {field['meaning']}" if "coding" in field else field["format"]
            lines.append(f"  {_bits(field)} {_quoted(field['name'])}: {form}")
        part, pause = "a row", f"{idle['after_part']} idle clocks after each row"
    else:
        order = "red, green and blue" if given["channels"] == 3 else "grey"
        lines += [
            "",
            f"s_axis_tdata: {about['pixels_per_clock']} pixel(s) a beat, leftmost first, each {order} in "
            f"{given['bits']} bits, packed from bit 0",
            "  A row starts on a new beat. tuser marks a frame's first beat, and tlast each row's last.",
            "  frame_width and frame_height are read with tuser: from {0} x {0} to {1} x {2}.".format(
                given["smallest"], *given["max_frame"]
            ),
        ]
        part = "a frame of {} x {}".format(*given["frame"])
        pause = f"{idle['after_row']} idle clocks after each row and {idle['after_part']} after {part}"
    meanings = {
        "outcome": ", ".join(f"{k} = {_quoted(label)}" for k, label in enumerate(result["labels"])),
        "reason": ", ".join(f"{k} = {_quoted(why) if why else 'none'}" for k, why in enumerate(result["reasons"])),
        "score": f"signed, in units of {result['score_unit']!r}",
    }
    lines += ["", "m_axis_tdata: one result a part, in order"]
    lines += [f"  {_bits(field)} {name}: {meanings[name]}" for name, field in result["fields"].items()]
    if result["good"] is not None:
        lines.append(f"  A part is good only if its outcome is {result['good']}.")
    lines += [
        "",
        "Timing",
        f"  At most {about['clocks_per_decision']} clock(s) for {part}, and {about['latency_clocks']} from its last "
        "beat to its result.",
        f"  With {pause}, and m_axis_tready high, no beat waits for s_axis_tready.",
    ]
    return "\n".join(lines) + "\n"


def _bits(field: dict[str, Any]) -> str:
    return f"[{field['offset'] + field['bits'] - 1}:{field['offset']}]".ljust(11)


def _quoted(text: object) -> str:
    return json.dumps(text, ensure_ascii=False)
