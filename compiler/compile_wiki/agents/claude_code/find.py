"""Find a project's transcripts."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from compile_wiki.core.errors import UsageError
from compile_wiki.core.files import read_text
from compile_wiki.core.project import Project
from compile_wiki.hook.claude_code.folders import claude_config_dir, client_folder_name
from compile_wiki.hook.shared.identity import project_of
from compile_wiki.hook.shared.snapshot import stamp

# These hold thousands of paths on every `run`, so they are strings: a Path costs more than a stat.
Stamps = dict[str, list[int]]
FIRST_RECORDS = 1000
_NO_PATH = re.compile(r"[\x00\ud800-\udfff]")


def under(paths: Iterable[Path]) -> Stamps:
    """The transcripts in these files and folders, with their subagents'."""
    found: list[str] = []
    for path in paths:
        if not path.exists():
            raise UsageError(f"{path} does not exist. Give a transcript (.jsonl) or a folder of them.")
        path = path.resolve()
        found += _walk(str(path)) if path.is_dir() else with_subagents(str(path))
    return stamped(found)


def with_subagents(transcript: str) -> list[str]:
    return [transcript, *_walk(os.path.join(os.path.splitext(transcript)[0], "subagents"))]


def stamped(paths: Iterable[str]) -> Stamps:
    return {path: found for path in paths if (found := stamp(path))}


def of_project(project: Project, known: Iterable[str] = ()) -> Stamps:
    """The transcripts recorded in the project, its subfolders and its worktrees, and those `known`."""
    found = set(known)
    names = tuple(client_folder_name(checkout)[:200] for checkout in _checkouts(project.root))
    projects = (claude_config_dir() / "projects").resolve()
    for name in os.listdir(projects) if projects.is_dir() else ():
        if name.startswith(names):
            # Folder names are lossy, so a transcript itself has to say where it was recorded.
            unknown = set(_walk(str(projects / name))) - found
            found.update(path for path in unknown if _belongs(path, project.root))
    return stamped(found)


def by_session(session: str) -> str | None:
    """For a transcript that is not where its hook said."""
    name = f"{os.path.basename(session)}.jsonl"
    paths = (folder / name for folder in (claude_config_dir() / "projects").glob("*"))
    return next((str(path.resolve()) for path in paths if path.is_file()), None)


def _walk(folder: str) -> list[str]:
    return [
        f"{parent}{os.sep}{name}"
        for parent, _, names in os.walk(folder)
        for name in names
        if name.lower().endswith(".jsonl")
    ]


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
