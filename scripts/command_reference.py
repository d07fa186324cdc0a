"""The reference of the command line, from its own help."""

import inspect
from collections.abc import Iterator
from typing import Any

import typer

from skyshrike.cli.commands import app


def commands() -> Iterator[str]:
    program = typer.main.get_command(app)
    yield from _subcommands(program, typer.Context(program, info_name="skyshrike"))


def _subcommands(group: Any, parent: typer.Context) -> Iterator[str]:
    for name, command in getattr(group, "commands", {}).items():
        context = typer.Context(command, parent, name)
        title = context.command_path.removeprefix("skyshrike ")
        usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
        yield f"\n## `{title}`\n\n{inspect.cleandoc(command.help)}\n\n`{usage}`\n"
        yield "| Takes | Meaning |\n|---|---|"
        for parameter in command.params:
            takes, meaning = parameter.get_help_record(context)
            if parameter.param_type_name == "argument":
                takes, meaning = parameter.metavar, parameter.help or ""
            yield f"| `{_in_a_cell(takes)}` | {_in_a_cell(meaning)} |"
        yield from _subcommands(command, context)


def _in_a_cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")
