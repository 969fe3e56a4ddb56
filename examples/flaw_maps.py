"""Learns from SYNTHETIC plates and the masks of their flaws, decides new ones on the virtual board, and draws where
their flaws are.

    python examples/flaw_maps.py out
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

from flawgate.host import FlawFinder, connect, train
from flawgate.host.synthetic import draw_part

SIZE, STRENGTH = (224, 224), 0.5

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "out", "flaw_maps")
folder.mkdir(parents=True, exist_ok=True)
lines = ["file,label,mask"]
for seed, flaw in enumerate([None, None, "scratch", "spot"] * 30):
    for name, picture in zip((f"{seed}.png", f"{seed}-mask.png"), draw_part(flaw, seed, SIZE, STRENGTH), strict=True):
        Image.fromarray(picture).save(folder / name)
    lines.append(f"{seed}.png,{flaw or 'good'},{seed}-mask.png")
(folder / "labels.csv").write_text("\n".join(lines))

inspector = train(folder)
flaws = [None, "scratch", "spot", "scratch"]
frames = [draw_part(flaw, seed, SIZE, STRENGTH)[0] for seed, flaw in enumerate(flaws, 1000)]
with connect("sim", inspector) as board:
    comparison = board.compare(frames)

finder, panels = FlawFinder.of(inspector), []
for flaw, frame, result in zip(flaws, frames, comparison.results, strict=True):
    found = finder.map(frame)
    print(f"{flaw or 'good'}: {result.label}, at {found.position}")
    panels.append(np.vstack([np.dstack([frame] * 3), np.full((6, SIZE[0], 3), 255, np.uint8), found.overlay()]))
print(f"{len(comparison.mismatches)} mismatches")
spaced = [np.pad(panel, ((0, 0), (3, 3), (0, 0)), constant_values=255) for panel in panels]
Image.fromarray(np.hstack(spaced)).save(folder.with_suffix(".png"))
