"""Gemini CLI as a source. The readers are imported late, so that an idle `run` does not load them."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from compile_wiki.agents.gemini import folders
from compile_wiki.core.project import Project, recorded_root
from compile_wiki.sources.source import Act, ClosedTimes, Cursor, Redact, never_closed, transcript_files

if TYPE_CHECKING:
    from compile_wiki.sources.digest import Digest

HEADER_BYTES = 512
_HEADER = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{(?=[^{]*"projectHash"\s*:)[^{]*?"sessionId"\s*:\s*"([\w-]+)"')


class Gemini:
    """The `Source` for Gemini CLI. `sources/source.py` says what each method does."""

    agent = "gemini"

    def owns(self, path: str) -> bool:
        return bool(_session_of(path))

    def find(self, project: Project, known: set[str], searched_at: float) -> list[str]:
        """Those started in the project, its subfolders and its worktrees. None has to be opened."""
        found: list[str] = []
        for history in folders.histories():
            is_ours = os.path.basename(history) == folders.hashed(project.root)
            if is_ours or recorded_root(folders.started_in(history)) == project.root:
                found += [path for path in _chats(history) if path not in known]
        return found

    def projects_of(self, path: str) -> set[Path]:
        return set()  # A session stays in the folder that it began in.

    def find_all(self) -> Iterable[str]:
        return (path for history in folders.histories() for path in _chats(history))

    def find_session(self, session: str) -> str | None:
        """The largest, since resuming a session leaves a second file with only its start."""
        named = (path for path in self.find_all() if Path(path).stem.endswith(f"-{session[:8]}"))
        return max((path for path in named if _session_of(path) == session), key=_size, default=None)

    def subagents(self, path: str) -> list[str]:
        session = _session_of(path)
        return transcript_files(os.path.join(os.path.dirname(path), session)) if session else []

    def sessions(self, path: str) -> Sequence[str]:
        return _session_of(path), Path(path).parent.name  # A subagent's is SESSION/AGENT.jsonl.

    def read(
        self, path: Path, cursor: Cursor, redact: Redact, root: Path, closed: ClosedTimes = never_closed
    ) -> "Digest":
        from compile_wiki.agents.gemini.read import read_transcript

        return read_transcript(path, cursor, redact, root, closed)

    def acts(self, path: str, closed: ClosedTimes = never_closed) -> Iterable[Act]:
        from compile_wiki.agents.gemini.acts import acts_in

        return acts_in(Path(path), closed)


def _chats(history: str) -> list[str]:
    return transcript_files(os.path.join(history, "chats"))


def _size(path: str) -> int:
    with suppress(OSError):
        return os.path.getsize(path)
    return 0


def _session_of(path: str) -> str:
    """The id in the file's header, or "" if it is no transcript of this client."""
    with suppress(OSError, ValueError), open(path, "rb", buffering=0) as file:
        if header := _HEADER.match(file.read(HEADER_BYTES)):
            return header[1].decode()
    return ""
