"""Typer's app, which reads any command line and prints `--help`."""

from typing import Any

import typer
from typer.core import TyperGroup

from compile_wiki.cli import COMMANDS, GROUPS, load


class _Grouped(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        longest = max(map(len, COMMANDS))
        room = formatter.width - longest - 6
        for heading, names in GROUPS.items():
            rows = [(name.ljust(longest), self.commands[name].get_short_help_str(room)) for name in names]
            with formatter.section(heading):
                formatter.write_dl(rows)


def build(names: list[str]) -> typer.Typer:
    """An app that can run these commands. Without names, it only lists them all and imports none."""
    app = typer.Typer(
        cls=_Grouped, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
    )
    app.callback()(_compile_wiki)
    for name in names or COMMANDS:
        place, help = COMMANDS[name]
        command = load(place) if names else lambda: None
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, help=help)
        else:
            app.command(name, help=help)(command)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version  # Late: it is slow to import.

        print(version("compile-wiki"))
        raise typer.Exit


def _compile_wiki(
    version: bool = typer.Option(False, "--version", callback=_print_version, help="Show the version."),
) -> None:
    """Compile your coding agents' sessions into a wiki that every later session starts from.

    With no command, it means `run`. New here? Try `demo`, then `init`.
    """
