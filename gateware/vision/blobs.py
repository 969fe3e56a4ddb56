"""Connected components, from one pass over the pixels.

Each run is stored, and joined with the runs that it touches in the row above, in a forest whose roots are the
components' first runs and hold their areas. When the frame ends, one walk over the runs numbers the components that are
large enough and adds up their figures. About 15 clocks a run while the frame arrives, and 25 after it.
"""

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal

from ...models.vision.blobs import Blobs
from ..layouts import shape_of
from ..pipeline import Pipeline, Timed
from .arithmetic import wide_product
from .cutter import grey_tops
from .runs import Readout, Totals, run_shape
from .scan import at_least
from .store import Store


def blob_tops(table: Blobs, width: int, height: int) -> dict[str, int]:
    """The greatest value of each figure of a blob."""
    area, x, y = width * height, width - 1, height - 1
    moments = {"x": area * x, "y": area * y, "xx": area * x * x, "xy": area * x * y, "yy": area * y * y}
    return {"area": area, "left": x, "top": y, "right": x, "bottom": y, **moments, **grey_tops(table, area)}


def build_blobs(m: Module, table: Blobs, runs: Any, sides: tuple[int, int]) -> tuple[Readout, Readout]:
    """The table of blobs, and that of their runs."""
    new, tops, most = runs.payload, blob_tops(table, *sides), table.run_capacity
    kept = {name: run_shape(runs, name) for name in ("y", "left", "right", *grey_tops(table, 1))}
    stored = Store(m, kept, most)
    # ``figure`` is a root's area, and once the walk has passed, each run's blob number.
    links = Store(
        m, {"parent": range(max(2, most)), "figure": shape_of(0, max(tops["area"], table.capacity + 1))}, most
    )
    count, place, linked, root = (Signal(range(most + 1)) for _ in range(4))
    run, link = stored.read(place), links.read(linked)
    area, number, slot = (
        Signal.like(link.figure),
        Signal(range(table.capacity + 2)),
        Signal(range(max(2, table.capacity))),
    )

    terms, settling = _terms(Pipeline(m), run, sides)
    totals = Totals(m, tops, table.capacity, slot, terms | {name: run[name] for name in grey_tops(table, 1)})
    blobs = totals.readout
    their_runs = Readout({name: kept[name] for name in ("y", "left", "right")} | {"value": number.shape()}, most)
    m.d.comb += [their_runs.done.eq(blobs.done), their_runs.overflowed.eq(blobs.overflowed)]
    m.d.comb += their_runs.o.payload.eq(Cat(run.y, run.left, run.right, link.figure))

    reach, waiting, settled = int(table.diagonal), Signal(range(settling + 4)), Signal(init=1)
    is_above, too_early, touches, reaches_on = Signal(), Signal(), Signal(), Signal()
    m.d.sync += [
        is_above.eq(run.y + 1 == new.y),
        too_early.eq(run.right + reach < new.left),
        touches.eq(run.left <= new.right + reach),
        reaches_on.eq(run.right > new.right),
    ]
    with m.If(~settled):
        m.d.sync += [waiting.eq(waiting - 1), settled.eq(waiting == 1)]

    def then(state: str, clocks: int) -> None:
        m.d.sync += [waiting.eq(clocks), settled.eq(0)]
        m.next = state

    def walk_on(state: str) -> None:
        m.d.sync += [place.eq(place + 1), linked.eq(place + 1)]
        then(state, 2)

    def walk_from_start(state: str) -> None:
        m.d.sync += [place.eq(0), linked.eq(0)]
        then(state, 2)

    with m.FSM():
        with m.State("take"), m.If(runs.valid):
            m.d.sync += [root.eq(count), area.eq(new.area), linked.eq(place)]
            with m.If((new.value == 0) | (count == most)):
                m.d.sync += blobs.overflowed.eq(blobs.overflowed | (new.value != 0))
                m.next = "taken"
            with m.Else():
                stored.write(count, **{name: new[name] for name in kept})
                m.d.sync += count.eq(count + 1)
                then("compare", 3)
        # ``place`` moves along the row above. The new run, which is stored already, stops it.
        with m.State("compare"), m.If(settled):
            with m.If(Mux(is_above, too_early, run.y != new.y)):
                m.d.sync += [place.eq(place + 1), linked.eq(place + 1)]
                then("compare", 3)
            with m.Elif(is_above & touches):
                m.next = "find"
            with m.Else():
                m.next = "settle"
        with m.State("find"), m.If(settled):
            with m.If(link.parent == linked):
                m.next = "join"
            with m.Else():
                m.d.sync += linked.eq(link.parent)
                then("find", 2)
        with m.State("join"):
            with m.If(linked != root):
                earlier = linked < root
                links.write(Mux(earlier, root, linked), parent=Mux(earlier, linked, root))
                m.d.sync += [root.eq(Mux(earlier, linked, root)), area.eq(area + link.figure)]
            with m.If(reaches_on):
                m.next = "settle"
            with m.Else():
                m.d.sync += [place.eq(place + 1), linked.eq(place + 1)]
                then("compare", 3)
        with m.State("settle"):
            links.write(root, parent=root, figure=area)
            m.next = "taken"
        with m.State("taken"):
            m.d.comb += runs.ready.eq(1)
            m.next = "take"
            with m.If(new.final):
                walk_from_start("walk")

        with m.State("walk"), m.If(settled):
            with m.If((place == count) | blobs.overflowed):
                m.d.sync += blobs.done.eq(1)
                walk_from_start("give")
            with m.Elif(link.parent != place):
                m.d.sync += linked.eq(link.parent)
                then("inherit", 2)
            with m.Else():
                large = at_least(link.figure, table.least_area)
                m.d.sync += [number.eq(Mux(large, blobs.count + 1, 0)), blobs.count.eq(blobs.count + large)]
                m.d.sync += blobs.overflowed.eq(large & (blobs.count == table.capacity))
                m.next = "number"
        with m.State("inherit"), m.If(settled):
            m.d.sync += number.eq(link.figure)
            m.next = "number"
        with m.State("number"):
            links.write(place, figure=number)
            with m.If((number == 0) | blobs.overflowed):
                walk_on("walk")
            with m.Else():
                m.d.sync += [slot.eq(number - 1), their_runs.count.eq(their_runs.count + 1)]
                then("add", max(1, settling - 4))  # the run has been in view for two clocks, and adding takes two more
        with m.State("add"), m.If(settled):
            m.d.comb += totals.add.eq(1)
            with m.If(totals.added):
                walk_on("walk")

        with m.State("give"), m.If(settled & (place != count)):
            m.d.comb += their_runs.o.valid.eq(link.figure != 0)
            with m.If(~their_runs.o.valid | their_runs.o.ready):
                walk_on("give")
    return blobs, their_runs


def _terms(pipe: Pipeline, run: Any, sides: tuple[int, int]) -> tuple[dict[str, Any], int]:
    """What a run adds to its blob, and the clocks that this takes. The run holds still meanwhile."""

    def times(a: Timed, b: Timed) -> Timed:
        return wide_product(pipe, a, b)

    left, right, y = (
        Timed(run[name], 0, 0, side - 1, steady=True)
        for name, side in (("left", sides[0]), ("right", sides[0]), ("y", sides[1]))
    )
    area = pipe.weighted_sum([(1, right), (-1, left)], 1).within(0, sides[0])
    ends = pipe.weighted_sum([(1, left), (1, right)])
    x, sum_y = times(area, ends).shifted_right(1), times(area, y)
    spread = pipe.weighted_sum([(3, times(ends, ends)), (1, times(area, area))], -1)
    # Σx² is area × spread / 12. The division is exact, so it is a product with 3's inverse, −(1 + 4)(1 + 16)(1 + 256)…
    third, top, shift = (
        times(area, spread.within(0, spread.high)).shifted_right(2),
        2 ** (sides[0] ** 3).bit_length() - 1,
        2,
    )
    while shift < top.bit_length():
        third = pipe.step(lambda value, by=shift: value + value.shift_left(by), [third], 0, top)
        shift *= 2
    moments = {
        "x": x,
        "y": sum_y,
        "xx": pipe.step(lambda value: -value, [third], 0, top),
        "xy": times(x, y),
        "yy": times(sum_y, y),
    }
    terms = {"area": area, "left": left, "top": y, "right": right, "bottom": y, **moments}
    return {name: term.value for name, term in terms.items()}, max(term.time for term in terms.values())
