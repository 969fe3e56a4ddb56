"""Synthetic number plates, in a stroke font whose shapes vary. They teach a reader what its real plates lack."""

import cv2
import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]

# A point is two digits, x then y, from 0 to 8, and ~ rounds its corner. Commas part strokes, and | other shapes.
GLYPHS = {
    "0": "40 80~ 88~ 08~ 00~ 40",
    "1": "32 60 68|23 60 68|21 40 48,18 78|31 50 58",
    "2": "02 00~ 80~ 83~ 08 88|02 00~ 80~ 84~ 05~ 08 88",
    "3": "01 10~ 80~ 84~ 34,34 84~ 88~ 18~ 07|00 80 33 83~ 88~ 18~ 07",
    "4": "50 06 86,63 68|68 60 06 86|40 06 86,64 68",
    "5": "70 10 04 23~ 83~ 88~ 18~ 07|80 00 03 83~ 88~ 08",
    "6": "60 20~ 04~ 08~ 88~ 83~ 23~ 05|81 70~ 00~ 08~ 88~ 83~ 13~ 04|50 05~ 08~ 88~ 83~ 23",
    "7": "00 80 28|01 00 80 38",
    "8": "44 04~ 08~ 88~ 84~ 44 04~ 00~ 80~ 84~ 44|44 04~ 08~ 88~ 84~ 44 14~ 10~ 70~ 74~ 44",
    "9": "28 68~ 84~ 80~ 00~ 05~ 65~ 83|07 18~ 88~ 80~ 00~ 05~ 75~ 84|38 83~ 80~ 00~ 05~ 65",
    "A": "08 40 88,16 76|08 30 50 88,16 76",
    "B": "04 74~ 70~ 00 08 88~ 84~ 04|04 84~ 80~ 00 08 88~ 84~ 04",
    "C": "82 80~ 00~ 08~ 88~ 86|70 00~ 08~ 78",
    "D": "00 80~ 88~ 08 00",
    "E": "80 00 08 88,04 64",
    "F": "80 00 08,04 64",
    "G": "82 80~ 00~ 08~ 88~ 84 44|70 00~ 08~ 88 84 54",
    "H": "00 08,80 88,04 84",
    "I": "40 48|40 48|20 60,40 48,28 68",
    "J": "70 78~ 08~ 06|20 70 78~ 18~ 07|60 68~ 18",
    "K": "00 08,80 05,33 88|00 08,70 14 88",
    "L": "00 08 88",
    "M": "08 00 45 80 88|08 00 47 80 88",
    "N": "08 00 88 80",
    "P": "08 00 80~ 84~ 04|08 00 80~ 85~ 05",
    "Q": "40 80~ 88~ 08~ 00~ 40,45 88",
    "R": "08 00 80~ 84~ 04,44 88",
    "S": "81 70~ 00~ 04~ 84~ 88~ 18~ 07|82 80~ 00~ 03~ 85~ 88~ 08~ 06",
    "T": "00 80,40 48",
    "U": "00 08~ 88~ 80",
    "V": "00 48 80",
    "W": "00 28 42 68 80|00 28 40 68 80",
    "X": "00 88,80 08",
    "Y": "00 44 80,44 48",
    "Z": "00 80 08 88",
}
"""The letter O is drawn as 0: on most plates only its place tells them apart."""
MARKS = ("24 64", "24 64", "42 43,45 46", "41 41,24 64,47 47", "22 62 65 46 25 22,43 45")
"""Hyphens, bolts, seals and arms."""
HEIGHT = 96


def draw_plate(
    text: str, random: np.random.Generator, height: int = 32, bright: bool = False
) -> tuple[NDArray[np.uint8], Points]:
    """A grey picture, and the left and right of each character as shares of its width. A space draws some mark."""
    tall, stroke = HEIGHT * random.uniform(0.55, 0.72), HEIGHT * random.uniform(0.06, 0.125)
    wide, gap = tall * random.uniform(0.36, 0.62), stroke + random.uniform(3, 11)
    band, rounding = random.choice([0, random.uniform(25, 42)]), random.uniform(0.3, 0.6)
    x, top = band + random.uniform(12, 26), (HEIGHT - tall) / 2 + random.uniform(-4, 4)
    lines, sides = [], []
    for character in text:
        shapes = MARKS if character == " " else GLYPHS[character.replace("O", "0")].split("|")
        width = wide * random.uniform(0.92, 1.08) * (1.25 if character in "MW" else 1)
        strokes = [_stroke(each, (width, tall), rounding, random) for each in random.choice(shapes).split(",")]
        lines += [each + np.array([x, top]) for each in strokes]
        if character != " ":
            xs = np.concatenate(strokes)[:, 0] + x
            sides.append((xs.min() - stroke / 2, xs.max() + stroke / 2))
        x += width + gap
    width = round(x - gap + random.uniform(10, 24))
    ink = np.zeros((HEIGHT, width), np.uint8)
    if band:
        ink[:, : round(band)] = random.integers(60, 230)
        cv2.circle(ink, (round(band / 2), 30), round(band / 4), int(random.integers(255)), int(random.integers(-1, 4)))
        cv2.putText(ink, "EU", (3, 78), cv2.FONT_HERSHEY_SIMPLEX, band / 50, int(random.integers(255)), 2)
    cv2.rectangle(ink, (0, 0), (width - 1, HEIGHT - 1), int(random.integers(120, 256)), int(random.integers(2, 18)))
    cv2.polylines(ink, [np.rint(16 * line).astype(np.int32) for line in lines], False, 255, round(stroke), shift=4)
    return _photographed(255 - ink if bright else ink, height, random), np.array(sides) / width


def _stroke(points: str, size: tuple[float, float], rounding: float, random: np.random.Generator) -> Points:
    corners = np.array([(int(point[0]), int(point[1])) for point in points.split()], float)
    inner = corners % 8 > 0
    corners = (corners + inner * random.normal(0, 0.2, 2)) * size / 8
    line, along = [], np.linspace(0, 1, 7)[:, None]
    for place, (point, corner) in enumerate(zip(points.split(), corners, strict=True)):
        if not point.endswith("~"):
            line.append(corner[None])
            continue
        arms = corners[[place - 1, place + 1]] - corner
        start, end = arms * np.minimum(0.55, rounding * size[0] / np.linalg.norm(arms, axis=1))[:, None]
        line.append(corner + (1 - along) ** 2 * start + along**2 * end)
    return np.concatenate(line)


def _photographed(ink: NDArray[np.uint8], height: int, random: np.random.Generator) -> NDArray[np.uint8]:
    rows, columns = ink.shape
    slant, tilt = random.normal(0, 0.05), random.normal(0, 5) / columns
    warp = np.array([[1, slant, -slant * rows / 2], [tilt, 1, -tilt * columns / 2]])
    seen = cv2.warpAffine(ink, warp, (columns, rows), borderMode=cv2.BORDER_REPLICATE).astype(np.float32)
    seen = cv2.GaussianBlur(seen, (0, 0), random.uniform(0.5, 2.5))
    seen = cv2.resize(seen, (round(columns * height / rows), height), interpolation=cv2.INTER_AREA) / 255
    paper = random.uniform(90, 250)
    depth = paper * random.uniform(0.45, 0.9)
    grey = paper - depth * seen
    grey *= np.linspace(random.uniform(0.8, 1.1), random.uniform(0.8, 1.1), seen.shape[1])
    return np.clip(grey + random.normal(0, depth * random.uniform(0.01, 0.06), seen.shape), 0, 255).astype(np.uint8)
