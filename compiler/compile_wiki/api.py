"""The public API. Each function takes its settings as its command does, and returns what `--json` prints."""

from os import PathLike
from pathlib import Path
from typing import Any

from compile_wiki.actions import curate
from compile_wiki.cli.common import by_agent, current_project, reading
from compile_wiki.cli.read import listed, to_json
from compile_wiki.core.errors import CompileWikiError
from compile_wiki.pipeline.compile import compile_project
from compile_wiki.pipeline.work import work_for
from compile_wiki.store import open_store

__all__ = ["CompileWikiError", "learnings", "remember", "run"]

AnyPath = str | PathLike[str]


def run(*paths: AnyPath, project: AnyPath = ".") -> dict[str, Any]:
    """Compile these transcripts, or the project's unread ones. "error" says why work is still queued."""
    own = current_project(Path(project))
    own.refuse_if_excluded()
    with open_store(own, create=False) as store:
        work = work_for(own, store, [Path(path) for path in paths])
    return compile_project(own, work).to_json()


def learnings(*, project: AnyPath = ".", everything: bool = False) -> list[dict[str, Any]]:
    """The active learnings of the project and the user's profile, or with `everything`, all of them."""
    return listed(current_project(Path(project)), everything)


def remember(text: str, *, project: AnyPath = ".") -> dict[str, Any]:
    """Add a learning, and return it."""
    own = current_project(Path(project))
    learning = curate.remember(own, text, by_agent())
    with reading(own) as store:
        return to_json(learning, own, store)
