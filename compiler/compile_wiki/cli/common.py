"""What all commands share: their common options, and how they speak and ask."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from compile_wiki.core.errors import UsageError

if TYPE_CHECKING:
    from compile_wiki.core.project import Project
    from compile_wiki.store import Store

ProjectOption = Annotated[
    Path | None, typer.Option("--project", metavar="DIR", help="The project. Default: the current one.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
ProviderOption = Annotated[
    str | None,
    typer.Option("--provider", metavar="P", help="offline, anthropic, groq, claude-cli or openai."),
]
ModelOption = Annotated[str | None, typer.Option("--model", metavar="M", help="The provider's model.")]
IdArgument = Annotated[str, typer.Argument(metavar="ID", help="A learning's id, as `list` shows it.")]

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def given_settings(**flags: str | None) -> dict[str, Any]:
    """The settings for this one command: the environment's, under its flags."""
    from compile_wiki.core import config

    return config.from_environment() | {
        name: config.parse(name, text) for name, text in flags.items() if text
    }


def current_project(folder: Path | None, **flags: str | None) -> "Project":
    from compile_wiki.core.config import default_home
    from compile_wiki.core.project import Project

    return Project.at(folder or Path.cwd(), default_home(), given_settings(**flags))


@contextmanager
def reading(project: "Project") -> Iterator["Store"]:
    """The project's store, with the latest edits to its pages taken in."""
    from compile_wiki.delivery.outcomes import take_deliveries
    from compile_wiki.pipeline.freshness import catch_up
    from compile_wiki.store import open_store

    project.refuse_if_excluded()
    catch_up(project)
    with open_store(project, create=False) as store:
        take_deliveries(project, store)
        yield store


def owner_of(project: "Project", id: str) -> "Project":
    from compile_wiki.pipeline.freshness import owner_of

    return owner_of(project, id)


def by_agent() -> bool:
    """Claude Code sets this for the commands that it runs."""
    return bool(os.environ.get("CLAUDECODE"))


def refuse_agent(action: str) -> None:
    from compile_wiki.reconcile.curator import only_a_person

    if by_agent():
        raise only_a_person(action)


def say(text: str = "", **style: Any) -> None:
    """Text from a transcript cannot move the cursor or retitle the window."""
    typer.secho(_CONTROLS.sub("", text), **style)


def warn(text: str) -> None:
    say(text, err=True, fg="yellow")


def say_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def say_diff(diff: str) -> None:
    for line in diff.rstrip("\n").split("\n"):
        say(line, fg={"+": "green", "-": "red", "@": "cyan"}.get(line[:1]))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + "s" * (number != 1)


def confirm(question: str, yes: bool) -> bool:
    if yes:
        return True
    try:
        return typer.confirm(question, err=True)
    except typer.Abort:
        if sys.stdin.isatty():
            raise
        raise UsageError("There is nobody to answer. Add --yes to go ahead.") from None


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Shown on a terminal only."""
    if not sys.stderr.isatty():
        yield lambda stage, done, total: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total)
