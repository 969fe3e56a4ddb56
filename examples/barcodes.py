"""Which enrolled barcode it is. The pictures are synthetic, and the codes are of the range for use within a shop."""

from typing import Any

import cv2
import numpy as np
from steps import folder, photographed, random, read_on_board, save_classes

from flawgate.host import enrol
from flawgate.models.recipes.ean import widths_of, with_check_digit

GOODS = {"tea": "200123456789", "rice": "200987654321", "soap": "201555000111"}


def barcode(twelve_digits: str, degrees: float = 0) -> Any:
    widths = widths_of(with_check_digit(twelve_digits))
    row = np.repeat(np.resize([30, 220], len(widths)), 2 * widths)
    scene = np.pad(np.tile(row, (50, 1)), ((15, 15), (25, 25)), constant_values=220).astype(np.uint8)
    pose = cv2.getRotationMatrix2D((120, 40), degrees + random.uniform(-4, 4), random.uniform(0.95, 1.1))
    return photographed(cv2.warpAffine(scene, pose, (240, 80), borderMode=cv2.BORDER_REPLICATE), noise=4)


out = folder("barcodes")
reader = enrol(save_classes(out / "goods", [(barcode(code), name) for name, code in GOODS.items()]), "barcodes")
reader.save(out / "goods.flawgate")
read_on_board(
    reader,
    [
        (barcode(GOODS["tea"]), "tea"),
        (barcode(GOODS["rice"], 180), "rice, upside down"),
        (barcode(GOODS["soap"]).T, "soap, on its side"),
        (barcode("200123456788"), "stranger, one digit from tea"),
    ],
)
