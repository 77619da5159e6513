"""The command line. Only the module of the command that runs is imported, so quick ones stay quick."""

import io
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from compile_wiki.cli import quick
from compile_wiki.cli.terminal import warn
from compile_wiki.core.errors import explain

# Each command's `module:function` and help text, under its heading in `--help`.
GROUPS = {
    "Start here": {
        "demo": ("demo:demo", "See it work on a made-up project, with no key and no changes."),
        "init": ("init:init", "Choose a provider, turn this project on and add the hooks."),
        "status": ("status:status", "Show where things are, what is queued and what needs attention."),
        "review": ("review:review", "Go through what is new or waiting, each beside its quote."),
        "remember": ("curate:remember", "Add a learning in your own words."),
    },
    "Look things up": {
        "search": ("search:search", "Search learnings, past errors and mined files."),
        "list": ("read:list_learnings", "List the learnings, by topic."),
        "show": ("read:show", "Show one learning with its evidence and history."),
        "context": ("read:context", "Print what a new session is told."),
        "diff": ("read:diff", "Show the latest change to the wiki."),
        "graph": (
            "read:graph",
            "Show how things connect. It ranks error-prone files, or shows what is known around a subject.",
        ),
        "report": ("report:report", "Write the wiki, its evidence, graph and plots as one HTML file."),
    },
    "Correct and enforce": {
        "repeats": ("repeats:show_repeats", "Show what you keep telling your agent, and make it a rule."),
        "guard": ("guard:app", "Stop the agent at the moment that it would break a rule."),
        "forget": ("curate:forget", "Retire a learning, so that it is not learned again."),
        "restore": ("curate:restore", "Make learnings active again."),
        "pin": ("curate:pin", "Pin a learning. It comes first, never fades, and only you replace it."),
        "undo": ("curate:undo", "Take back the last compile, import or upkeep pass."),
        "lint": ("lint:lint", "Find what is stale, repeated, contradictory or broken."),
    },
    "Bring in and share": {
        "run": ("compile:run", "Compile new transcripts into the wiki."),
        "import": ("exchange:import_memories", "Compile memories that you have, or restore an export."),
        "mine": ("search:mine", "Make documents and code searchable. They never enter the wiki."),
        "export": (
            "read:export",
            "Print all that is known as JSONL, for `import`. It holds quotes from your sessions.",
        ),
        "share": ("share:share", "Write the learnings to .claude/knowledge/, for you to commit."),
        "sync": ("sync:sync", "Keep your machines in step, through a private git remote."),
    },
    "Set up and tune": {
        "config": ("settings:configure", "Show or change settings."),
        "doctor": (
            "doctor:doctor",
            "Run the hooks and check all that they depend on. No provider is called.",
        ),
        "pause": ("settings:pause", "Stop learning and injecting in this project, until `resume`."),
        "resume": ("settings:resume", "Go on after `pause`."),
        "uninstall": (
            "uninstall:uninstall",
            "Undo `init` for this project. What was learned is kept, unless you purge it.",
        ),
        "prompts": ("prompts:prompts", "List, show, edit, diff or reset prompts and page templates."),
        "eval": ("evaluate:evaluate", "Score prompts and models on labelled transcripts."),
        "mcp": ("mcp:mcp", "Serve the memory over MCP on stdio. `init` registers this."),
        "plugin": ("plugin:plugin", "Make the Claude Code plugin run this install. It does so by itself."),
    },
}
COMMANDS = {name: command for group in GROUPS.values() for name, command in group.items()}
# Before these, a project that is new on this machine gets what sync has brought for it.
USES_LEARNINGS = (
    *("run", "status", "review", "guard", "remember", "forget", "search", "list", "show", "context"),
    *("restore", "pin", "lint", "graph", "report", "export", "share", "init"),
)


def load(place: str) -> Any:
    """What `module:function` names."""
    module, function = place.split(":")
    return getattr(import_module(f"{__name__}.{module}"), function)


def main(argv: list[str] | None = None) -> int:
    args = _with_command_first(sys.argv[1:] if argv is None else argv)
    if argv is None:  # The process is ours, and not that of a caller.
        quick.tune_process()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        if args[0] in USES_LEARNINGS and "--help" not in args:
            _take_in_synced(args)
        if (options := quick.options(args)) is not None:
            load(quick.WITHOUT_TYPER.get(args[0], COMMANDS[args[0]][0]))(**options)
        else:
            from compile_wiki.cli.parser import build  # Late: Typer is slow to import.

            build([args[0]] if args[0] in COMMANDS else [])(args, prog_name="compile-wiki")
    except BrokenPipeError:
        return 1
    except KeyboardInterrupt:
        return 130
    except SystemExit as exit:
        return exit.code if isinstance(exit.code, int) else 1
    except Exception as error:
        from typer import Abort

        if isinstance(error, Abort):
            return 130
        known = explain(error)
        warn(f"Error: {known or _report_bug(error)}")
        return known.exit_status if known else 1
    finally:
        _flush()
    return 0


def _take_in_synced(args: list[str]) -> None:
    from compile_wiki.actions.projects import saved_project  # These are late, as `--help` needs none.
    from compile_wiki.core.config import default_home
    from compile_wiki.core.sync_status import SyncStatus

    if not SyncStatus.read(default_home()).remote or "--moved-from" in " ".join(args):
        return
    project = saved_project(_given_folder(args))
    if not project.store_path.exists():
        from compile_wiki.sync.run import take_in

        take_in(project)


def _given_folder(args: list[str]) -> Path | None:
    """The value of `--project`, which is needed before the arguments are parsed."""
    for at, arg in enumerate(args):
        if arg.startswith("--project="):
            return Path(arg.removeprefix("--project="))
        if arg == "--project" and at + 1 < len(args):
            return Path(args[at + 1])
    return None


def _flush() -> None:
    """When a reader such as `head` has gone, Python would complain of it on the way out."""
    try:
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _with_command_first(args: list[str]) -> list[str]:
    """For example, `--json list` becomes `list --json`, and `--json` becomes `run --json`."""
    at = 0
    while args[at:] and args[at] in ("--project", "--json", "--yes"):
        at += 2 if args[at] == "--project" else 1
    if args[at:] and args[at] in COMMANDS:
        end = at + (2 if args[at] == "guard" else 1)  # A group's options belong to its subcommand.
        return [*args[at:end], *args[:at], *args[end:]]
    if args == ["-h"]:
        return ["--help"]
    if not args or (args[0].startswith("-") and args[0] not in ("--help", "--version")):
        return ["run", *args]
    return args


def _report_bug(error: Exception) -> str:
    import logging  # These are late, because `--help` needs none of them.

    from compile_wiki.core.config import default_home
    from compile_wiki.core.logs import FILE, logging_to

    with logging_to(default_home()):
        logging.getLogger(__name__).error("A command failed.", exc_info=error)
    log = default_home() / "logs" / FILE
    return f"compile-wiki hit a bug ({type(error).__name__}). Please report it, with the end of {log}."
