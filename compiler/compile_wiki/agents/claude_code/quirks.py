"""What about the user's Claude Code keeps it from working with us."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from compile_wiki import agents
from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.files import read_text
from compile_wiki.core.project import Project

OLDEST = "2.1.139"  # Earlier ones ignore a hook's `args`.
TAIL_BYTES = 2**18


def too_old(project: Project) -> str:
    """Asks the latest transcript and not `claude`, since an editor or the desktop app has its own copy."""
    stamps = agents.transcripts_of(project)
    version = _version_in(max(stamps, key=stamps.__getitem__)) if stamps else ""
    if not version or _numbers(version) >= _numbers(OLDEST):
        return ""
    return (
        f"The latest session here ran on Claude Code {version}, and our hooks need {OLDEST} or later. "
        "Run `claude update`, unless you have updated it since."
    )


def _version_in(transcript: str) -> str:
    with suppress(OSError), open(transcript, "rb") as file:
        file.seek(max(0, os.path.getsize(transcript) - TAIL_BYTES))
        for line in reversed(file.readlines()):
            with suppress(ValueError, LookupError, TypeError, RecursionError):
                return str(re.findall(r"^\d+\.\d+\.\d+", json.loads(line)["version"])[0])
    return ""


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def memory_moved(project: Project) -> str:
    """The client obeys a repository's `autoMemoryDirectory`. We do not let one choose where we write."""
    shared, local = (project.root / ".claude" / name for name in ("settings.json", "settings.local.json"))
    chosen = _memory_setting(shared)
    if not chosen or _memory_setting(local) or Path(chosen) == project.memory_folder:
        return ""
    return (
        f"{shared} sets `autoMemoryDirectory`, so Claude Code may not find the wiki's pages. "
        f"If you trust that folder, copy the setting to {local.name}."
    )


def _memory_setting(path: Path) -> str:
    with suppress(OSError, ValueError, LookupError, TypeError, CompileWikiError):
        chosen = os.path.expanduser(json.loads(read_text(path))["autoMemoryDirectory"])
        return str(chosen) if os.path.isabs(chosen) else ""
    return ""
