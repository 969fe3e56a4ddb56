import numpy as np
import pytest
from amaranth.hdl import Module, Signal
from amaranth.sim import Simulator

from flawgate.gateware.axi_coding import RowCoder
from flawgate.gateware.axi_formats import Format, row_fields
from flawgate.models import FlawgateError
from flawgate.models.classify.row import CategoryColumn, FixedColumn, IntegerColumn, RankColumn, Row

CUTS = np.array([-1e300, -40.5, -1e-50, 0.0, 0.1, 0.3, 2.0, 2.5, 7.25, 7.75, 100.0, 1e39])
COLUMNS = {
    "rank": RankColumn.at("x", CUTS),
    "rank with missing": RankColumn.at("x", [-0.0, 3.0], missing=3),
    "fixed": FixedColumn("x", 0, 255, exponent=3, offset=-100),
    "coarse": FixedColumn("x", -8, 7, exponent=-3, missing=8),
    "gain": FixedColumn("x", 0, 1023, exponent=-18, offset=-300, gain=1_234_567),
    "wide": FixedColumn("x", -(2**30), 2**30, exponent=24),
    "subnormal": FixedColumn("x", -100, 100, exponent=147),
    "integer": IntegerColumn("x", -3, 90),
    "strict": IntegerColumn("x", 0, 100, strict=True, missing=101),
    "integer with cuts": IntegerColumn("x", -50, 90, cuts=CUTS.view(np.int64)),
    "category": CategoryColumn("x", ("0", "2.5", "-7", "100"), missing=4),
    "category with other": CategoryColumn("x", ("1", "2", "0.1"), other=-1, codes=np.array([5, 0, 5])),
}


def probes(form):
    """The bits of numbers on and beside cuts, ties and ends, of a float's special values, and random ones."""
    chance = np.random.default_rng(0)
    ties = (np.arange(-6, 6) + 0.5) * np.array([[1], [8], [1 / 8], [2.0**-24], [2.0**-147]])
    values = [*CUTS, *ties.ravel(), -50, -12.5, -7, -3, 1, 3, 19.375, 90, 64, -64, -0.0, np.inf, -np.inf, np.nan]
    bits = form.nearest([*values, *chance.normal(0, 40, 40)])[:, None] + [-1, 0, 1]
    return np.unique(np.clip([*bits.ravel(), *form.span, *chance.integers(*form.span, 30)], *form.span))


def golden(column, value):
    try:
        return int(column.words(np.array([value]))[0])
    except FlawgateError:
        return None


@pytest.mark.parametrize("name", ["float32", "q8.8", "uq3.5", "int12", "uint8"])
def test_every_kind_of_column_is_coded_or_refused_as_on_the_host(name):
    form = Format.parse(name)
    bits = probes(form)
    rows = {kind: Row(("x",), (column,)) for kind, column in COLUMNS.items()}
    coders = {kind: RowCoder(row, row_fields(row, name)) for kind, row in rows.items()}
    m, seen = Module(), {kind: [] for kind in coders}
    m.submodules += coders.values()
    given = Signal(32)
    m.d.comb += [
        port.eq(to) for c in coders.values() for port, to in ((c.i.payload, given), (c.i.valid, 1), (c.o.ready, 1))
    ]

    async def bench(ctx):
        for value in [*bits.tolist(), *[0] * max(coder.latency for coder in coders.values())]:
            ctx.set(given, value)
            for kind, coder in coders.items():
                if ctx.get(coder.o.valid):
                    seen[kind].append(None if ctx.get(coder.bad) else ctx.get(coder.o.payload.x0))
            await ctx.tick()

    simulator = Simulator(m)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    for kind, column in COLUMNS.items():
        found = list(zip(form.values(bits).tolist(), seen[kind], strict=False))
        assert found == [(value, golden(column, value)) for value, _ in found] and len(found) == len(bits), kind


def test_integers_enter_as_they_are_and_other_columns_as_codes():
    columns = IntegerColumn("count", 0, 255), RankColumn.at("width", [1.5, 2.5]), CategoryColumn("lot", ("a", "b"))
    row = Row(("unused", "width", "count", "lot"), columns)
    layout = [(f.name, f.offset, f.format.name) for f in row_fields(row)]
    assert layout == [("width", 0, "code"), ("count", 8, "uint8"), ("lot", 16, "code")]
    assert RowCoder(row, row_fields(row)).latency == 0
    declared = row_fields(row, {"*": "float32", "count": "int9"})
    assert [(f.offset, f.format.name) for f in declared] == [(0, "float32"), (32, "int9"), (48, "code")]


@pytest.mark.parametrize(
    ("inputs", "message"),
    [("float64", "no input format"), ("int0", "1 to 48 bits"), ({"y": "int8"}, '"y"'), ({"lot": "int8"}, "holds text")],
)
def test_a_format_that_cannot_be_used_is_named(inputs, message):
    with pytest.raises(FlawgateError, match=message):
        row_fields(Row(("lot",), (CategoryColumn("lot", ("a", "b")),)), inputs)


def test_all_words_of_an_integer_column_come_from_one_field():
    row = Row(("n",), (IntegerColumn("n", -1, 9, missing=10), IntegerColumn("n", 0, 300, missing=-1)))
    assert [(field.format.name, field.words) for field in row_fields(row)] == [("int16", (0, 1))]
