"""A block RAM of records, for state machines."""

from typing import Any

from amaranth.hdl import Module, Signal
from amaranth.lib import data

from ..pipeline import Pipeline, Timed
from .scan import line_memory
from .schedule import MEMORY_CLOCKS


class Store:
    """One read and one write a clock. A read of the record being written gives junk."""

    def __init__(self, m: Module, fields: dict[str, Any], depth: int) -> None:
        self._m, self._address = m, Signal(range(max(2, depth)))
        self.layout, pipe = data.StructLayout(fields), Pipeline(m)
        word, self._port = line_memory(pipe, self.layout.size, 2 ** len(self._address), Timed.of(self._address))
        self._record = data.View(self.layout, pipe.at(word, MEMORY_CLOCKS))

    def read(self, address: Any) -> Any:
        """The record that ``address`` named two clocks ago. Call it once, outside any condition."""
        self._m.d.comb += self._address.eq(address)
        return self._record

    def write(self, address: Any, **fields: Any) -> None:
        """Fields that are left out become 0."""
        record = data.View(self.layout, self._port.data)
        self._m.d.comb += [self._port.en.eq(1), self._port.addr.eq(address)]
        self._m.d.comb += [record[name].eq(value) for name, value in fields.items()]
