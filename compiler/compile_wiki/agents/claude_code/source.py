"""Claude Code as a source. The readers are imported late, so that an idle `run` does not load them."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from compile_wiki.core.files import read_text
from compile_wiki.core.project import Project
from compile_wiki.hook.claude_code.folders import claude_config_dir, client_folder_name
from compile_wiki.hook.identity import project_of
from compile_wiki.sources.source import Cursor, Pauses, Redact, Write, jsonl_files

if TYPE_CHECKING:
    from compile_wiki.sources.digest import Digest

FIRST_RECORDS = 1000
_NO_PATH = re.compile(r"[\x00\ud800-\udfff]")


class ClaudeCode:
    """The `Source` for Claude Code. `sources/source.py` says what each method does."""

    def owns(self, path: str) -> bool:
        return True  # A file that is no transcript is read too, so that its lines are reported as unreadable.

    def find(self, project: Project, known: set[str]) -> list[str]:
        """Those recorded in the project, its subfolders and its worktrees."""
        names = tuple(client_folder_name(checkout)[:200] for checkout in _checkouts(project.root))
        projects = (claude_config_dir() / "projects").resolve()
        if not projects.is_dir():
            return []
        folders = [str(projects / name) for name in os.listdir(projects) if name.startswith(names)]
        unknown = [path for folder in folders for path in jsonl_files(folder) if path not in known]
        # Two projects can have the same folder name, so a transcript has to say where it was recorded.
        return [path for path in unknown if _belongs(path, project.root)]

    def find_all(self) -> Iterable[str]:
        return map(str, (claude_config_dir() / "projects").rglob("*.jsonl"))

    def find_session(self, session: str) -> str | None:
        name = f"{os.path.basename(session)}.jsonl"
        paths = (folder / name for folder in (claude_config_dir() / "projects").glob("*"))
        return next((str(path.resolve()) for path in paths if path.is_file()), None)

    def subagents(self, path: str) -> list[str]:
        return jsonl_files(os.path.join(os.path.splitext(path)[0], "subagents"))

    def sessions(self, path: str) -> Sequence[str]:
        return Path(path).with_suffix("").parts[-3:][::-1]  # A subagent's is SESSION/subagents/AGENT.jsonl.

    def read(self, path: Path, cursor: Cursor, redact: Redact, root: Path, pauses: Pauses = ()) -> "Digest":
        from compile_wiki.agents.claude_code.read import read_transcript

        return read_transcript(path, cursor, redact, root, pauses)

    def writes(self, path: str, after: str) -> Iterable[Write]:
        from compile_wiki.agents.claude_code.tools import writes_in

        return writes_in(path, after)


def _checkouts(root: Path) -> list[Path]:
    return [root, *(Path(read_text(link).strip()).parent for link in root.glob(".git/worktrees/*/gitdir"))]


def _belongs(transcript: str, root: Path) -> bool:
    from compile_wiki.sources.records import Records, string

    unreadable, has_records = Counter[str](), False
    with suppress(OSError), open(transcript, "rb") as file:
        for record in islice(Records(file, 0, unreadable), FIRST_RECORDS):
            folder, has_records = string(record.get("cwd")), True
            if os.path.isabs(folder) and not _NO_PATH.search(folder):
                return project_of(folder) == str(root)
    # A file that cannot be read at all is reported to the project in whose folder it lies.
    return bool(unreadable) and not has_records and Path(transcript).parent.name == client_folder_name(root)
