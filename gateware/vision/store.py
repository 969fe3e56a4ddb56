"""A block RAM of records, for state machines."""

from typing import Any

from amaranth.hdl import Cat, Module, Signal
from amaranth.lib import data

from ..pipeline import Pipeline, Timed
from .scan import line_memory
from .schedule import MEMORY_CLOCKS

_BLOCK_BITS, _WIDE_DEPTH = 2**14, 2048


class Store:
    """One read and one write a clock. A read of the record being written gives junk."""

    def __init__(self, m: Module, fields: dict[str, Any], depth: int) -> None:
        self._m, self._address = m, Signal(range(max(2, depth)))
        self.layout, pipe = data.StructLayout(fields), Pipeline(m)
        self._written: Any = Signal(self.layout)
        self._writing, self._target, depth = Signal(), Signal.like(self._address), 2 ** len(self._address)
        # Yosys would stack wide blocks for a deep memory, and the selector behind them sets the clock rate.
        step, slices = max(1, _BLOCK_BITS // depth) if depth > _WIDE_DEPTH else self.layout.size, []
        for start in range(0, self.layout.size, step):
            bits = self._written.as_value()[start : start + step]
            word, port = line_memory(pipe, len(bits), depth, Timed.of(self._address))
            m.d.comb += [port.en.eq(self._writing), port.addr.eq(self._target), port.data.eq(bits)]
            slices.append(pipe.at(word, MEMORY_CLOCKS))
        self._record = data.View(self.layout, Cat(slices))

    def read(self, address: Any) -> Any:
        """The record that ``address`` named two clocks ago. Call it once, outside any condition."""
        self._m.d.comb += self._address.eq(address)
        return self._record

    def write(self, address: Any, **fields: Any) -> None:
        """Fields that are left out become 0."""
        self._m.d.comb += [self._writing.eq(1), self._target.eq(address)]
        self._m.d.comb += [self._written[name].eq(value) for name, value in fields.items()]
