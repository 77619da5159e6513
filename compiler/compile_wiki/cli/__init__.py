"""The command line. Commands import what they need when they run, so that the quick ones stay quick."""

import io
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import typer

from compile_wiki.cli.common import warn
from compile_wiki.core.errors import explain

# In the order that help shows them: the everyday ones first.
COMMANDS = {
    "run": "compile:run",
    "status": "status:status",
    "review": "review:review",
    "diff": "read:diff",
    "remember": "curate:remember",
    "forget": "curate:forget",
    "search": "search:search",
    "list": "read:list_learnings",
    "show": "read:show",
    "context": "read:context",
    "undo": "curate:undo",
    "restore": "curate:restore",
    "pin": "curate:pin",
    "lint": "lint:lint",
    "graph": "graph:graph",
    "report": "report:report",
    "mcp": "mcp:mcp",
    "import": "exchange:import_memories",
    "export": "exchange:export",
    "mine": "search:mine",
    "share": "share:share",
    "demo": "demo:demo",
    "init": "setup:init",
    "config": "settings:configure",
    "doctor": "doctor:doctor",
    "pause": "setup:pause",
    "resume": "setup:resume",
    "uninstall": "setup:uninstall",
    "eval": "evaluate:evaluate",
    "prompts": "prompts:prompts",
}


def build(names: list[str]) -> typer.Typer:
    app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
    app.callback()(_compile_wiki)
    for name in names:
        app.command(name)(_command(name))
    return app


def _command(name: str) -> Any:
    module, function = COMMANDS[name].split(":")
    return getattr(import_module(f"{__name__}.{module}"), function)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("compile-wiki"))
        raise typer.Exit


def _compile_wiki(
    version: bool = typer.Option(False, "--version", callback=_print_version, help="Show the version."),
) -> None:
    """Compile Claude Code sessions into a wiki that every later session starts from.

    With no command, it means `run`. New here? Try `demo`, then `init`.
    """


def main(argv: list[str] | None = None) -> int:
    args = _with_command_first(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        if (options := _quick_options(args)) is not None:
            _command(args[0])(**options)
        else:
            build([args[0]] if args[0] in COMMANDS else list(COMMANDS))(args, prog_name="compile-wiki")
    except BrokenPipeError:
        return 1
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except SystemExit as exit:
        return exit.code if isinstance(exit.code, int) else 1
    except Exception as error:
        known = explain(error)
        warn(f"Error: {known or _report_bug(error)}")
        return known.exit_status if known else 1
    finally:
        _flush()
    return 0


def _flush() -> None:
    """When a reader such as `head` has gone, Python would complain of it on the way out."""
    try:
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _quick_options(args: list[str]) -> dict[str, Any] | None:
    """The options of a plain `run` or `status`. Typer's parser loads pydantic, which they cannot afford."""
    options: dict[str, Any] = {"as_json": "--json" in args}
    match [arg for arg in args if arg != "--json"]:
        case ["run" | "status"]:
            return options
        case ["run" | "status", "--project", folder]:
            return {**options, "folder": Path(folder)}
    return None


def _with_command_first(args: list[str]) -> list[str]:
    at = 0
    while args[at:] and args[at] in ("--project", "--json", "--yes"):
        at += 2 if args[at] == "--project" else 1
    if args[at:] and args[at] in COMMANDS:
        return [args[at], *args[:at], *args[at + 1 :]]
    is_bare = not args or (args[0].startswith("-") and args[0] not in ("--help", "--version"))
    return ["--help"] if args == ["-h"] else ["run", *args] if is_bare else args


def _report_bug(error: Exception) -> str:
    import logging

    from compile_wiki.core.config import default_home
    from compile_wiki.core.logs import FILE, logging_to

    with logging_to(default_home()):
        logging.getLogger(__name__).error("A command failed.", exc_info=error)
    log = default_home() / "logs" / FILE
    return f"compile-wiki hit a bug ({type(error).__name__}). Please report it, with the end of {log}."
