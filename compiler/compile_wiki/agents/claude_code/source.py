"""Claude Code as a source. The readers are imported late, so that an idle `run` does not load them."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from compile_wiki.core.files import read_text
from compile_wiki.core.project import Project, recorded_root
from compile_wiki.hook.claude_code.folders import claude_config_dir, client_folder_name
from compile_wiki.hook.identity import real_path
from compile_wiki.sources.source import Act, ClosedTimes, Cursor, Redact, never_closed, transcript_files

if TYPE_CHECKING:
    from compile_wiki.sources.digest import Digest

FIRST_RECORDS = 1000


class ClaudeCode:
    """The `Source` for Claude Code. `sources/source.py` says what each method does."""

    agent = "claude-code"

    def owns(self, path: str) -> bool:
        return True  # A file that is no transcript is read too, so that its lines are reported as unreadable.

    def find(self, project: Project, known: set[str], searched_at: float) -> list[str]:
        """Those recorded in the project, its subfolders and its worktrees, also if only in part."""
        names = tuple(client_folder_name(checkout)[:200] for checkout in _checkouts(project.root))
        projects = (claude_config_dir() / "projects").resolve()
        if not projects.is_dir():
            return []
        found: list[str] = []
        for name in os.listdir(projects):
            is_ours, folder = name.startswith(names), str(projects / name)
            for path in transcript_files(folder) if is_ours else _changed_since(folder, searched_at):
                if path in known:
                    continue
                # Two projects can have the same folder name, so a transcript has to say where it began.
                if is_ours and _started_in(path, project.root):
                    found.append(path)
                elif project.root in self.projects_of(path):
                    found += [path, *self.subagents(path)]
        return found

    def projects_of(self, path: str) -> set[Path]:
        from compile_wiki.agents.claude_code.moves import folders_if_moved

        return {root for folder in folders_if_moved(path) if (root := recorded_root(folder))}

    def find_all(self) -> Iterable[str]:
        return map(str, (claude_config_dir() / "projects").rglob("*.jsonl"))

    def find_session(self, session: str) -> str | None:
        name = f"{os.path.basename(session)}.jsonl"
        paths = (folder / name for folder in (claude_config_dir() / "projects").glob("*"))
        return next((str(path.resolve()) for path in paths if path.is_file()), None)

    def subagents(self, path: str) -> list[str]:
        return transcript_files(os.path.join(os.path.splitext(path)[0], "subagents"))

    def sessions(self, path: str) -> Sequence[str]:
        return Path(path).with_suffix("").parts[-3:][::-1]  # A subagent's is SESSION/subagents/AGENT.jsonl.

    def read(
        self, path: Path, cursor: Cursor, redact: Redact, root: Path, closed: ClosedTimes = never_closed
    ) -> "Digest":
        from compile_wiki.agents.claude_code.read import read_transcript

        return read_transcript(path, cursor, redact, root, closed)

    def acts(self, path: str, closed: ClosedTimes = never_closed) -> Iterable[Act]:
        from compile_wiki.agents.claude_code.acts import acts_in

        return acts_in(path, closed)


def _checkouts(root: Path) -> list[Path]:
    """A worktree's link may be relative to the folder that holds it. A bare repository has no `.git`."""
    links = [*root.glob(".git/worktrees/*/gitdir"), *root.glob("worktrees/*/gitdir")]
    return [root, *(Path(real_path(str(link.parent / read_text(link).strip()))).parent for link in links)]


def _changed_since(folder: str, at: float) -> list[str]:
    """The sessions in the folder that were written to, or moved there, since then."""
    with suppress(OSError), os.scandir(folder) as entries:
        sessions = [entry for entry in entries if entry.name.endswith(".jsonl") and entry.is_file()]
        return [entry.path for entry in sessions if max(entry.stat().st_mtime, entry.stat().st_ctime) >= at]
    return []


def _started_in(transcript: str, root: Path) -> bool:
    from compile_wiki.sources.fields import string
    from compile_wiki.sources.records import Records

    unreadable, has_records = Counter[str](), False
    with suppress(OSError), open(transcript, "rb") as file:
        for record in islice(Records(file, 0, unreadable), FIRST_RECORDS):
            has_records = True
            if recorded := recorded_root(string(record.get("cwd"))):
                return recorded == root
    # A file that cannot be read at all is reported to the project in whose folder it lies.
    return bool(unreadable) and not has_records and Path(transcript).parent.name == client_folder_name(root)
