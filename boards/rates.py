"""How long a part takes in a core, and how many bytes it is on the link. Nothing here builds a circuit."""

from functools import lru_cache

from ..gateware.classify.design import sketch
from ..gateware.layouts import vector_layout
from ..gateware.plan import Plan
from ..gateware.vision.schedule import Schedule
from ..models.inspector import Inspector
from ..models.vision.measures import Measures

_schedule = lru_cache(maxsize=16)(Schedule)


def usual_frame(inspector: Inspector, plan: Plan) -> tuple[int, int]:
    """The frame that rates are given for: the one it was trained on, within the built maximum."""
    width, height = map(min, inspector.frame_size or plan.max_frame, plan.max_frame)
    return width, height


def vision_clocks(inspector: Inspector, plan: Plan, frame: tuple[int, int] | None = None) -> int:
    source = inspector.source
    size = frame or usual_frame(inspector, plan)
    return _schedule(source, plan.pixels, plan.prompt).clocks(*size) if isinstance(source, Measures) else 1


def part_clocks(inspector: Inspector, plan: Plan, frame: tuple[int, int] | None = None) -> int:
    """From the start of one part to the start of the next."""
    return max(vision_clocks(inspector, plan, frame), sketch(inspector, plan).clocks_per_decision)


def vision_latency(inspector: Inspector, plan: Plan, frame: tuple[int, int] | None = None) -> int:
    source, size = inspector.source, frame or usual_frame(inspector, plan)
    return _schedule(source, plan.pixels, plan.prompt).latency(*size) if isinstance(source, Measures) else 0


def latency_clocks(inspector: Inspector, plan: Plan, frame: tuple[int, int] | None = None) -> int:
    """From a row, or a frame's last pixel, to its result."""
    return vision_latency(inspector, plan, frame) + sketch(inspector, plan).latency


def blanking(inspector: Inspector, plan: Plan, frame: tuple[int, int] | None = None) -> tuple[int, int]:
    """Idle clocks after each row of pixels, and after each part, with which the input never has to wait."""
    clocks = part_clocks(inspector, plan, frame)
    if not isinstance(inspector.source, Measures):
        return 0, clocks - 1
    schedule, size = _schedule(inspector.source, plan.pixels, plan.prompt), frame or usual_frame(inspector, plan)
    # The measures come a few at a time, and must find the classifier done with the frame before.
    behind = max(0, schedule.finishing_clocks + sketch(inspector, plan).latency + 32 - schedule.clocks(*size))
    return schedule.row_gap, schedule.frame_gap(*size) + max(behind, clocks - schedule.clocks(*size))


def part_bytes(inspector: Inspector, plan: Plan) -> int:
    """What the link carries for one row or one usual frame."""
    if isinstance(inspector.source, Measures):
        (width, height), camera = usual_frame(inspector, plan), inspector.source.camera
        return width * height * camera.channels * -(-camera.bits // 8)
    return -(-vector_layout(inspector.source).size // 8)
