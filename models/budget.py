"""What a design costs and what a chip offers, as plain numbers."""

from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class Resources:
    luts: int = 0
    ffs: int = 0
    dsps: int = 0
    brams: int = 0

    def __add__(self, other: "Resources") -> "Resources":
        return Resources(**{name: count + getattr(other, name) for name, count in asdict(self).items()})

    def __mul__(self, times: float) -> "Resources":
        return Resources(**{name: round(count * times) for name, count in asdict(self).items()})

    def beyond(self, budget: "Resources") -> list[str]:
        """The names of the resources of which ``budget`` has too few."""
        return [name for name, count in asdict(self).items() if count > getattr(budget, name)]
