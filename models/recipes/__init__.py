"""The built-in recipes."""

from ..recipe import RecipeMaker
from . import banknotes, barcodes, cups, masks, plates, signatures, surface, tiles

BUILT_IN: dict[str, RecipeMaker] = {
    "default": surface.recipe,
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
