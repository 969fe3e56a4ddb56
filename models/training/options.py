"""What the user asks of training."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field

from ..budget import Resources
from ..errors import require
from ..inspector import Inspector
from ..scoring import Limits

METHODS = ("svm", "boxes", "adaboost", "trees", "rules3", "template")
SELECTIONS = ("relevance", "floating", "none")
LOSSES = ("hinge", "squared")
FLAWS = ("together", "union", "each")


@dataclass(frozen=True)
class Options:
    method: str = "svm"
    """One of METHODS, or "auto" for the best of them."""
    loss: str = "hinge"
    """What an SVM is fitted by."""
    limits: Limits = field(default_factory=Limits)
    folds: int = 5
    seed: int = 0
    code_bits: int | None = None
    """Bits of each code. None leaves it to the method."""
    select: str = "relevance"
    features: int | None = None
    """The most features that selection keeps; with ``flaws`` other than "together", for each flaw.

    None is 32 for pictures and 64 for a table.
    """
    flaws: str = "together"
    """Select once; or for each flaw, with one classifier on the "union"; or train one SVM for "each"."""
    entries: int | None = None
    """The most vectors, boxes or templates. None is as many as fit."""
    good_only: bool = False
    """Learn from the good parts alone. Flawed ones then serve only to score the result."""
    jobs: int = -1
    """Processes to use, as joblib counts them. It never changes the result."""

    def __post_init__(self) -> None:
        known = {"method": (*METHODS, "auto"), "loss": LOSSES, "select": SELECTIONS, "flaws": FLAWS}
        for name, choices in known.items():
            require(getattr(self, name) in choices, f'--{name} is "{getattr(self, name)}": choose {", ".join(choices)}')
        require(self.folds >= 2, f"cross-validation needs at least 2 folds, not {self.folds}")
        require(0 <= self.seed < 2**32, f"the seed must lie between 0 and {2**32 - 1}, not at {self.seed}")
        require(self.code_bits is None or 2 <= self.code_bits <= 16, f"codes have 2 to 16 bits, not {self.code_bits}")
        require(
            self.features is None or self.features >= 1, f"selection must keep at least 1 feature, not {self.features}"
        )
        require(self.entries is None or self.entries >= 2, f"a classifier needs at least 2 entries, not {self.entries}")
        require(self.jobs != 0, "training needs at least 1 job")
        require(self.flaws != "each" or self.method == "svm", "--flaws each trains SVMs: leave out --method")


@dataclass(frozen=True)
class Room:
    """What a board offers, and what an inspector would take of it. The default is no board, where anything fits."""

    board: str | None = None
    budget: Resources = field(default_factory=Resources)
    cost: Callable[[Inspector], Resources] = lambda inspector: Resources()

    def holds(self, inspector: Inspector) -> bool:
        return not self.cost(inspector).beyond(self.budget)

    def share(self, inspector: Inspector) -> float:
        """How much it takes of the resource that it is shortest of. Above 1, it does not fit."""
        return max(
            count / max(1e-9, getattr(self.budget, name)) for name, count in asdict(self.cost(inspector)).items()
        )

    def shortfall(self, inspector: Inspector) -> str:
        cost = self.cost(inspector)
        lacking = [f"{getattr(cost, name)} {name} of {getattr(self.budget, name)}" for name in cost.beyond(self.budget)]
        return f"does not fit {self.board}: it needs {' and '.join(lacking)}"
