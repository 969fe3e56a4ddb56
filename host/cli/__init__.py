"""The command line. Each command is the function of its own name in the module of its own name."""

import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from ...models.errors import FlawgateError
from ...models.progress import shown_by
from .output import Bars, warn

# In the order of --help.
COMMANDS = (
    "demo",
    "train",
    "compile",
    "show",
    "evaluate",
    "threshold",
    "predict",
    "maps",
    "enrol",
    "read",
    "claim",
    "verify",
    "export",
    "build",
    "run",
    "boards",
    "doctor",
)  # fmt: skip


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs a command and gives its exit status."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    # Plain help starts in half the time, and shows users' text as it is.
    app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None)
    app.callback()(_flawgate)
    for name in words[:1] if words and words[0] in COMMANDS else COMMANDS:
        command = getattr(import_module(f".{name}", __name__), name)
        app.command(name, short_help=(command.__doc__ or "").partition("\n")[0])(command)
    try:
        with shown_by(Bars()):
            typer.main.get_command(app)(words, "flawgate", help_option_names=["-h", "--help"])
    except SystemExit as end:
        return int(end.code or 0)
    except FlawgateError as error:
        warn(f"error: {error}")
    except OSError as error:
        warn(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
    except MemoryError:
        warn("error: out of memory")
    return 1


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"flawgate {version('flawgate')}")
        raise typer.Exit


def _flawgate(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Visual inspection on an FPGA. Start with `flawgate demo`."""
