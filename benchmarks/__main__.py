"""Runs the benchmarks of speed and area, and lists their figures with the widest gap first.

    python benchmarks                  # on the host and in simulation
    python benchmarks --place          # and through place-and-route, which takes hours
    python benchmarks trees sobel      # only these

Each is also a script of its own, with more options. Run them on a quiet machine.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from figures import GATHERED, Figure, short

QUICK = {
    "demo": ["--keep", "{demo}"],
    "commands": ["{demo}/solar.flawgate", "{demo}/cells"],
    "virtual_board": ["{demo}/solar.flawgate", "{demo}/cells"],
    "golden_features": [],
    "golden_machines": [],
    "interfaces": [],
    "link_driver": [],
    "link_rates": [],
    "training_scale": [],
}
PLACING = {
    "trees": [],
    "sobel": [],
    "windows": [],
    "svm": [],
    "default_model": ["{demo}/solar.flawgate"],
    "heater": ["--rate"],
}
SCRIPTS = QUICK | PLACING


def table(figures: list[Figure]) -> str:
    """A share of 1 meets the target or, where there is none, is twice as good as the peer."""
    lines = ["| Share of goal | Figure | Value | Target | Peer | Ratio | Method |", "|---" * 7 + "|"]
    for each in sorted(figures, key=lambda each: float("inf") if each.reached is None else each.reached):
        share, target = ("" if number is None else short(number) for number in (each.reached, each.target))
        peer = ("", "")
        if each.peer_value is not None:
            peer = f"{each.peer} {short(each.peer_value)}", short(each.times(each.peer_value))
        lines.append(
            f"| {' | '.join([share, each.name, f'{short(each.value)} {each.unit}', target, *peer, each.method])} |"
        )
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser("python benchmarks", None, __doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(SCRIPTS))
    parser.add_argument("--place", action="store_true")
    options = parser.parse_args()
    if unknown := set(options.names) - set(SCRIPTS):
        parser.error(f"no such benchmark: {', '.join(sorted(unknown))}")
    names = {*options.names} or {*(SCRIPTS if options.place else QUICK)}
    if any("{demo}" in argument for name in names for argument in SCRIPTS[name]):
        names.add("demo")
    failed = []
    with TemporaryDirectory() as folder:
        (gathered := Path(folder, "figures")).touch()
        for name in (name for name in SCRIPTS if name in names):
            print(f"\n== {name}", flush=True)
            arguments = [each.format(demo=Path(folder, "demo")) for each in SCRIPTS[name]]
            command = [sys.executable, Path(__file__).with_name(f"{name}.py"), *arguments]
            if subprocess.run(command, env=os.environ | {GATHERED: str(gathered)}).returncode:
                failed.append(name)
        print(f"\n{table([Figure(**json.loads(line)) for line in gathered.read_text('utf-8').splitlines()])}")
    sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
