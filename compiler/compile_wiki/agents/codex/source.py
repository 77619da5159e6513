"""Codex as a source. The readers are imported late, so that an idle `run` does not load them."""

import math
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from compile_wiki.agents.codex.folders import all_transcripts
from compile_wiki.core.project import Project, recorded_root
from compile_wiki.sources.source import Act, ClosedTimes, Cursor, Redact, never_closed, transcript_files

if TYPE_CHECKING:
    from compile_wiki.agents.codex.header import Header
    from compile_wiki.sources.digest import Digest

_NAME = re.compile(r"rollout-\d{4}-\d\d-\d\dT[\d-]{8}-[\w-]+\.jsonl")
_FIRST_RECORD = re.compile(rb'"type"\s*:\s*"session_meta"')
_DAY_FOLDER = re.compile(r"[/\\]\d{4}[/\\]\d\d[/\\]\d\d$")


class Codex:
    """The `Source` for Codex. `sources/source.py` says what each method does."""

    agent = "codex"

    def owns(self, path: str) -> bool:
        """By its name, or by its first record if it was renamed."""
        if _NAME.fullmatch(os.path.basename(path)):
            return True
        if os.path.isfile(path):
            with suppress(OSError), open(path, "rb") as file:
                return bool(_FIRST_RECORD.search(file.readline(2**17)))
        return False

    def find(self, project: Project, known: set[str], searched_at: float) -> list[str]:
        """Only a file's first record names its folder, so that is read, once for each change of the file."""
        since = 0 if searched_at == math.inf else searched_at
        new = [path for path in all_transcripts() if path not in known and _changed_at(path) >= since]
        root_of = cache(recorded_root)
        return [path for path in new if root_of(_header(path).folder) == project.root]

    def projects_of(self, path: str) -> set[Path]:
        from compile_wiki.agents.codex.header import folders_if_moved

        return {root for folder in folders_if_moved(path) if (root := recorded_root(folder))}

    def find_all(self) -> Iterable[str]:
        return all_transcripts()

    def find_session(self, session: str) -> str | None:
        return next((path for path in all_transcripts() if path.endswith(f"-{session}.jsonl")), None)

    def subagents(self, path: str) -> list[str]:
        """They are filed like any session. Names begin with the time, so theirs sort after their parent's."""
        folder, name = os.path.split(path)
        session = _header(path).id
        if not session or not _NAME.fullmatch(name):
            return []
        others = transcript_files(_DAY_FOLDER.sub("", folder))
        later = {other: _header(other) for other in others if os.path.basename(other) > name}
        return [other for other, header in later.items() if header.is_subagent and header.session == session]

    def sessions(self, path: str) -> Sequence[str]:
        header = _header(path)
        return [header.id or Path(path).stem, header.session] if header.session else [Path(path).stem]

    def read(
        self, path: Path, cursor: Cursor, redact: Redact, root: Path, closed: ClosedTimes = never_closed
    ) -> "Digest":
        from compile_wiki.agents.codex.read import read_transcript

        return read_transcript(path, cursor, redact, root, closed)

    def acts(self, path: str, closed: ClosedTimes = never_closed) -> Iterable[Act]:
        from compile_wiki.agents.codex.acts import acts_in

        return acts_in(path, closed)


def _header(path: str) -> "Header":
    from compile_wiki.agents.codex.header import header_of

    return header_of(path)


def _changed_at(path: str) -> float:
    """When it was written to, or moved here."""
    with suppress(OSError):
        status = os.stat(path)
        return max(status.st_mtime, status.st_ctime)
    return -1
