"""`--help` in the user's terms: Typer would show an argument's Python type, and braces."""

from typing import Any

from typer.core import TyperArgument, TyperCommand


class PlainCommand(TyperCommand):
    def __init__(self, name: str, **settings: Any) -> None:
        super().__init__(name, **settings)
        self.short_help = (self.help or "").partition("\n\n")[0]  # or the list cuts it off
        self._arguments = [one for one in self.params if isinstance(one, TyperArgument)]

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *map(_usage, self._arguments)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        arguments = [(str(one.metavar), one.help or "") for one in self._arguments]
        options = [
            one.get_help_record(ctx) for one in self.get_params(ctx) if one not in self._arguments
        ]
        for title, rows in ("Arguments", arguments), ("Options", [*filter(None, options)]):
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)


def _usage(argument: TyperArgument) -> str:
    name = str(argument.metavar) if argument.required else f"[{argument.metavar}]"
    return name if argument.nargs == 1 else f"{name}..."
