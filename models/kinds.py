"""Every kind of node that a model file may name. Importing a stage's module registers it."""

from .classify import boxes, coding, decision, guard, kernels, row  # noqa: F401
from .stage import KINDS
from .vision import arithmetic, extreme, filter, halve, measures, pixels, ratio, root, zone  # noqa: F401

__all__ = ["KINDS"]
