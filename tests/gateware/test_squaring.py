import pytest
from amaranth.hdl import Const, Module
from amaranth.sim import Simulator

from flawgate.gateware.squaring import NARROWEST, WIDEST, square_parts


@pytest.mark.parametrize("width", [NARROWEST, 8, WIDEST])
def test_parts_add_up_to_every_square(width):
    parts = square_parts(width)

    async def bench(context):
        for value in range(2**width):
            found = [context.get(part.of(Const(value, width))) for part in parts]
            assert all(each <= part.top for each, part in zip(found, parts, strict=True))
            assert sum(part.weight * each for each, part in zip(found, parts, strict=True)) == value**2

    simulator = Simulator(Module())
    simulator.add_testbench(bench)
    simulator.run()
