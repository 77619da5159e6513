"""What a compile needs from each kind of input, such as one agent's transcripts."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from compile_wiki.core.project import Project

if TYPE_CHECKING:  # A `run` with nothing to read starts sooner without them.
    from compile_wiki.hook.guards.match import ToolCall
    from compile_wiki.sources.digest import Digest

Cursor = dict[str, Any]
Redact = Callable[[str], str]
Pauses = Sequence[Sequence[str]]  # The start and the end of each.
# When what was said in a folder is not to be read, given whether the session ever moved between folders.
ClosedTimes = Callable[[str, bool], Pauses]


def never_closed(folder: str, has_moved: bool) -> Pauses:
    return ()


def is_closed(at: str, closed_times: Pauses) -> bool:
    return any(start <= at < end for start, end in closed_times)


class Act(NamedTuple):
    """An agent's shell command or edit, or the end of its turn, which has no `call`. It is not redacted."""

    id: str  # A fork of the session has the same one.
    at: str
    session: str
    cwd: str
    call: "ToolCall | None"  # As it stood before it ran.
    in_background: bool = False
    failed: bool = False  # Also if it was refused.


class Source(Protocol):
    """Paths are strings: every `run` handles thousands, and making a Path costs more than a stat."""

    agent: str  # The name that its evidence carries, or "" if it is no agent's.

    def owns(self, path: str) -> bool:
        """Whether this source is the one to read the file."""

    def find(self, project: Project, known: set[str], searched_at: float) -> Iterable[str]:
        """The project's transcripts, without those that are already known.

        Files of other projects that have not changed since `searched_at` need no second look.
        """

    def projects_of(self, path: str) -> set[Path]:
        """The roots of the projects that a session was in, if it moved between folders."""

    def find_all(self) -> Iterable[str]:
        """The transcripts of every project."""

    def find_session(self, session: str) -> str | None:
        """The transcript of a session, for when it is not where the hook said."""

    def subagents(self, path: str) -> list[str]:
        """The transcripts of the subagents that this one started."""

    def sessions(self, path: str) -> Sequence[str]:
        """Session ids in the path: the transcript's own first, then any that may be its parent's."""

    def read(
        self, path: Path, cursor: Cursor, redact: Redact, root: Path, closed: ClosedTimes = never_closed
    ) -> "Digest":
        """What was added after `cursor` ({} at first), outside the closed times. `root` is the project's."""

    def acts(self, path: str, closed: ClosedTimes = never_closed) -> Iterable[Act]:
        """What the agent did or tried to do outside the closed times, oldest first."""


def transcript_files(folder: str) -> list[str]:
    """Also those that are one JSON object, which only their names tell from other JSON."""
    return [
        f"{parent}{os.sep}{name}"
        for parent, _, names in os.walk(folder)
        for name in names
        if name.lower().endswith(".jsonl") or (name.startswith("session-") and name.endswith(".json"))
    ]
