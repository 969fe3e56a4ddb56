"""Time and peak memory of `flawgate demo`. Run it on a quiet machine.

It gets an empty cache folder, so that the pictures are measured and the board is compiled as on the very first run.
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from figures import HOST, Figure, report
from processes import run_flawgate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", help="a folder for the demo's model and cells")
    with TemporaryDirectory() as folder:
        usage = run_flawgate("demo", "-o", parser.parse_args().keep or folder, "--json", cache=Path(folder, "cache"))
    result = json.loads(usage.printed)
    print(f"AUC {result['auc']:.3f} out of fold; {result['mismatches']} mismatches in {result['frames']} frames")
    report(Figure("flawgate demo, time", usage.seconds, "s", HOST, 300, less_is_better=True))
    report(Figure("flawgate demo, memory", usage.gigabytes, "GB", HOST, 2, less_is_better=True))


if __name__ == "__main__":
    main()
