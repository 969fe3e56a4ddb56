"""Every kind of node that a model file may name. Importing a stage's module registers it."""

from importlib import import_module

from .stage import KINDS

__all__ = ["KINDS"]

for _module in (
    *("classify.boxes", "classify.coding", "classify.decision", "classify.kernels", "classify.row"),
    *("vision.cells", "vision.measures", "vision.operators", "vision.segmenting"),
    *("recipes.barcodes", "recipes.plates", "recipes.proportions", "recipes.sizes"),
    "recipes.heater_geometry",
):
    import_module(f".{_module}", __package__)
