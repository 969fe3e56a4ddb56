"""Any function of a narrow map, as a table."""

from functools import cached_property

from ..errors import require
from ..stage import Integers, node
from .map import Map, Plane


@node("lookup")
class Lookup(Map):
    source: Map
    values: Integers

    def check(self) -> None:
        low, high = self.source.span
        require(low >= 0 and high < 2**12, "a look-up takes unsigned maps of up to 12 bits")
        require(self.values.shape == (high + 1,), f"a look-up needs a value for each of 0 to {high}")

    @cached_property
    def span(self) -> tuple[int, int]:
        return int(self.values.min()), int(self.values.max())

    def evaluate(self, *planes: Plane) -> Plane:
        return self.values.astype(self.dtype).take(planes[0])
