"""How commands print, ask and show progress."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from compile_wiki.core.errors import UsageError

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def say(text: str = "", **style: Any) -> None:
    """Print without control characters, so that a transcript's text cannot take over the terminal."""
    text = _CONTROLS.sub("", text)
    if not style:
        print(text, flush=True)
        return
    import typer  # Late: it is slow to import, and `remember` needs no style.

    typer.secho(text, **style)


def warn(text: str) -> None:
    say(text, err=True, fg="yellow")


def say_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def say_diff(diff: str) -> None:
    for line in diff.rstrip("\n").split("\n"):
        say(line, fg={"+": "green", "-": "red", "@": "cyan"}.get(line[:1]))


def count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def confirm(question: str, yes: bool) -> bool:
    if yes:
        return True
    import typer

    try:
        return typer.confirm(question, err=True)
    except typer.Abort:
        if sys.stdin.isatty():
            raise
        raise UsageError("There is nobody to answer. Add --yes to go ahead.") from None


def is_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def choose(question: str, answers: Sequence[str]) -> str:
    """Ask until the user types the first letter of one of the answers. Enter means "skip"."""
    import typer

    by_letter = {answer[0]: answer for answer in answers}
    while True:
        letter = typer.prompt(question, "s").strip().lower()[:1]
        if letter in by_letter:
            return by_letter[letter]


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Shown on a terminal only."""
    if not sys.stderr.isatty():
        yield lambda stage, done, total: None
        return
    from rich.console import Console  # Late: rich is slow to import.
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total)


def short_path(path: str) -> str:
    return path.removeprefix(os.path.join(Path.cwd(), ""))
