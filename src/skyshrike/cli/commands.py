"""The list of commands, and what becomes of their errors.

Commands import the library when they run, so that `--help` is quick.
"""

import sys
from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Annotated

import typer

from skyshrike.cli.help import PlainCommand
from skyshrike.cli.messages import say
from skyshrike.errors import InputError
from skyshrike.files import NO_ROOM

UNUSABLE = 2
CLOSED_PIPE = 141  # as a shell reports SIGPIPE
COMMANDS = (
    *("demo", "scan", "watch", "station", "features", "rules", "learn", "feedback"),
    *("train", "evaluate", "predict", "explain", "compare", "reproduce", "distil", "export"),
)

app = typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False)
for name in COMMANDS:
    command = resolve_name(f"skyshrike.cli.{name}:{name}")
    if isinstance(command, typer.Typer):
        app.add_typer(command, name=name)
    else:
        app.command(cls=PlainCommand)(command)


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        from importlib.metadata import version

        print(f"skyshrike {version('skyshrike')}")
        raise typer.Exit


@app.callback()
def _about(
    _version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """Find drones, and attacks on drone networks, in captured traffic, and say why."""


def run(arguments: Sequence[str]) -> int:
    """Return the exit status."""
    try:
        status = app(arguments or ["--help"], standalone_mode=False) or 0
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        return CLOSED_PIPE
    except SystemExit as leaving:  # at a closed pipe, Typer exits as --fail-on does
        if isinstance(leaving.__context__, BrokenPipeError):
            return CLOSED_PIPE
        raise
    except typer.TyperException as error:
        say(f"{error.format_message().rstrip('.')}; see --help")
    except InputError as error:
        say(str(error))
    except OSError as error:
        remedy = "make room there" if error.errno in NO_ROOM else "name a place that can be written"
        say(f"{error.filename or 'output'}: {error.strerror or error}; {remedy}")
    except MemoryError:
        say("out of memory; give it more, or less input")
    return UNUSABLE
