"""From one design to its bitstream, with further placements where timing is close, and a cache."""

import hashlib
import io
import json
import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from ..models.atomic import write_atomically
from ..models.budget import Resources
from ..models.errors import FlawgateError, require
from ..models.progress import task
from ..models.workers import spread
from .chip import CONSTRAINTS, ULPI_MHZ, sources
from .flow import CELLS, SYNTHESIS, Report, place_and_route, synthesise
from .table import Board
from .tools import PACKAGES, ToolError, run_tool
from .top import Design

FURTHER_SEEDS = (2, 3)
CLOSE = 0.92
"""Another placement is worth trying once every clock reaches this share of its constraint."""
_PACKING = {"ecp5": ("--textcfg", "ecppack", "--compress"), "ice40": ("--asc", "icepack")}


class TooLargeError(FlawgateError):
    def __init__(self, needs: Resources) -> None:
        super().__init__(needs)
        self.needs = needs


@dataclass(frozen=True)
class Placed:
    report: Report
    """Its clocks are "core", and with USB also "usb"."""
    seed: int
    log: bytes
    netlist: bytes
    """What Yosys made, as JSON, where it can be simulated."""
    bitstream: bytes
    """Empty if a clock was missed."""

    @property
    def margin(self) -> float:
        """The least ratio of a clock's reached frequency to its constraint."""
        return min(reached / wanted for reached, wanted in self.report.clocks.values())


def cache_folder() -> Path:
    return user_cache_path("flawgate", appauthor=False) / "builds"


def implement(design: Design) -> Placed:
    """The best placement found. It is remembered under a hash of the circuit, its constraints and the tools."""
    board = design.board
    with task("Describing the circuit"):
        files = {name: text.encode() for name, text in sources(design).items()}
    tools = sorted(version(package) for package in {"flawgate", *PACKAGES.values()})
    key = hashlib.sha256(repr((files, board.part, SYNTHESIS[board.family], FURTHER_SEEDS, tools)).encode())
    entry = cache_folder() / f"{key.hexdigest()}.zip"
    with suppress(OSError, zipfile.BadZipFile, KeyError):
        return _unpack(entry)
    with task("Synthesising (the first time, the tools take a minute to prepare)"), _folder(files) as folder:
        synthesise(folder, board.family)
        files["top.json"] = (folder / "top.json").read_bytes()
    del files["top.il"]
    with task(f"Placing and routing for {design.clock_mhz:g} MHz"):
        (best,) = spread([partial(_place, files, board, 1)], jobs=1)
    _require_constrained(best.report, design)
    if CLOSE <= best.margin < 1:
        with task("Timing is close: trying other placements"):
            others = spread((partial(_place, files, board, seed) for seed in FURTHER_SEEDS), jobs=-1, threads=True)
            best = max(best, *others, key=lambda placed: placed.margin)
    with suppress(FlawgateError):  # a cache that cannot be written only costs time
        write_atomically(entry, _pack(best))
    return best


def _place(files: Mapping[str, bytes], board: Board, seed: int) -> Placed:
    constraints, (output, packer, *packing) = CONSTRAINTS[board.family], _PACKING[board.family]
    options = [*board.part.split(), f"--{constraints}", f"top.{constraints}", output, "top.text", "--seed", seed]
    with _folder(files) as folder:
        try:
            report = place_and_route(folder, board.family, options)
        except ToolError as error:
            used = dict(re.findall(r"(\w+): +(\d+)/ *\d+ +\d+%", error.log))
            needs = Resources(*(int(used.get(cell, 0)) for cell in CELLS[board.family]))
            if needs.beyond(board.chip * 0.9):
                raise TooLargeError(needs) from error
            raise
        clocks = {_clock_name(net): figures for net, figures in report.clocks.items()}
        require(len(clocks) == len(report.clocks), f"the design has an unexpected clock: {', '.join(report.clocks)}")
        report, bitstream = replace(report, clocks=clocks), b""
        if all(reached >= wanted for reached, wanted in report.clocks.values()):
            run_tool(packer, [*packing, "top.text", "top.bit"], folder)
            bitstream = (folder / "top.bit").read_bytes()
        netlist = files["top.json"] if board.family == "ice40" else b""
        return Placed(report, seed, (folder / "nextpnr.log").read_bytes(), netlist, bitstream)


def _clock_name(net: str) -> str:
    """Synthesis names a clock after any one of the ports that it reaches."""
    return "usb" if re.search(r"(usb_clk|ulpi)[^.]*$", net) else "core"


def _require_constrained(report: Report, design: Design) -> None:
    """nextpnr derives the core's constraint from the PLL's settings, and passes a clock that has none at 12 MHz."""
    wanted = {"core": round(design.clock_mhz, 1)} | ({} if design.baud else {"usb": ULPI_MHZ})
    found = {name: round(constraint, 1) for name, (_, constraint) in report.clocks.items()}
    require(found == wanted, f"the clocks should be constrained to {wanted} MHz, and nextpnr has {found}")


@contextmanager
def _folder(files: Mapping[str, bytes]) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        yield Path(folder)


def _pack(placed: Placed) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("report", json.dumps({**asdict(placed.report), "seed": placed.seed}))
        for name in "log", "netlist", "bitstream":
            archive.writestr(name, getattr(placed, name))
    return packed.getvalue()


def _unpack(entry: Path) -> Placed:
    with zipfile.ZipFile(entry) as archive:
        saved = json.loads(archive.read("report"))
        clocks = {net: tuple(figures) for net, figures in saved["clocks"].items()}
        report = Report(Resources(**saved["resources"]), clocks, saved["critical_path"])
        return Placed(report, saved["seed"], *map(archive.read, ("log", "netlist", "bitstream")))
