"""Commit messages as a source. The whole main branch is one transcript, with a name in place of a path."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from compile_wiki.core.project import Project
from compile_wiki.sources.source import Act, ClosedTimes, Cursor, Redact, never_closed

if TYPE_CHECKING:
    from compile_wiki.sources.digest import Digest

COMMITS = "git:commits"


class Commits:
    """The `Source` for commit messages. It has no files or sessions to find: `pipeline/work.py` adds it."""

    agent = ""

    def owns(self, path: str) -> bool:
        return path == COMMITS

    def read(
        self, path: Path, cursor: Cursor, redact: Redact, root: Path, closed: ClosedTimes = never_closed
    ) -> "Digest":
        from compile_wiki.sources.commits.read import read_commits  # Late: an idle `run` does not need it.

        return read_commits(root, cursor, redact)

    def sessions(self, path: str) -> Sequence[str]:
        return [COMMITS]

    def find(self, project: Project, known: set[str], searched_at: float) -> Iterable[str]:
        return []

    def projects_of(self, path: str) -> set[Path]:
        return set()

    def find_all(self) -> Iterable[str]:
        return []

    def find_session(self, session: str) -> str | None:
        return None

    def subagents(self, path: str) -> list[str]:
        return []

    def acts(self, path: str, closed: ClosedTimes = never_closed) -> Iterable[Act]:
        return []
