"""The public API. Each function takes its settings as its command does, and returns what `--json` prints."""

from os import PathLike
from pathlib import Path
from typing import Any

from compile_wiki.actions import compile, curate
from compile_wiki.actions.projects import current_project
from compile_wiki.actions.query import learning_json, listed
from compile_wiki.agents import by_agent
from compile_wiki.core.errors import CompileWikiError

__all__ = ["CompileWikiError", "learnings", "remember", "run"]

AnyPath = str | PathLike[str]


def run(*paths: AnyPath, project: AnyPath = ".") -> dict[str, Any]:
    """Compile these transcripts, or the project's unread ones. "error" says why work is still queued."""
    own = current_project(Path(project))
    work = compile.find_work(own, [Path(path) for path in paths])
    return compile.run(own, work).to_json()


def learnings(*, project: AnyPath = ".", everything: bool = False) -> list[dict[str, Any]]:
    """The active learnings of the project and the user's profile, or with `everything`, all of them."""
    return listed(current_project(Path(project)), everything)


def remember(text: str, *, project: AnyPath = ".") -> dict[str, Any]:
    """Add a learning, and return it."""
    own = current_project(Path(project))
    learning = curate.remember(own, text, by_agent())
    return learning_json(own, learning.id)
