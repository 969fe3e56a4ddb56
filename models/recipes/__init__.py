"""The built-in recipes."""

from ..recipe import RecipeMaker
from . import banknotes, barcodes, cups, heater, masks, plates, signatures, surface, tiles

BUILT_IN: dict[str, RecipeMaker] = {
    "default": surface.recipe,
    "heater": heater.recipe,
    "cups": cups.recipe,
    "banknotes": banknotes.recipe,
    "signatures": signatures.recipe,
    "tiles": tiles.recipe,
    "plates": plates.recipe,
    "barcodes": barcodes.recipe,
    "cups-masks": masks.cups,
    "banknotes-masks": masks.banknotes,
    "signatures-masks": masks.signatures,
    "tiles-masks": masks.tiles,
    "plates-masks": masks.characters,
}
READERS = ("plates", "barcodes")
