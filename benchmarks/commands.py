"""How long the quick commands take, from starting Python to its end. Run it on a quiet machine.

python benchmarks/commands.py MODEL PICTURES      # such as those that `flawgate demo` writes
"""

import sys

from figures import HOST, Figure, report
from processes import run_flawgate

from flawgate.host import read_data
from flawgate.models import Inspector


def main(model: str, pictures: str) -> None:
    inspector = Inspector.load(model)
    data = read_data(pictures, model=inspector, labelled=False)
    # A flawed part takes longer, because its flaw is located too.
    flawed = (at for at, frame in enumerate(data.parts) if inspector.predict([frame])[0] != inspector.good)
    commands = {
        "flawgate --help": (["--help"], 0.3),
        "flawgate predict, one picture": (["predict", model, data.parts.paths[next(flawed, 0)]], 1.5),
        "flawgate show": (["show", model], 1.0),
    }
    for name, (arguments, target) in commands.items():
        best = min(run_flawgate(*arguments) for _ in range(5))
        report(Figure(name, best.seconds, "s", HOST, target, less_is_better=True))
        print(f"    {best.cpu_seconds:.2f} s of CPU")


if __name__ == "__main__":
    main(*sys.argv[1:])
