"""What about the user's Claude Code keeps it from working with us."""

import json
import math
import os
import re
from contextlib import suppress

from compile_wiki.agents.claude_code.source import ClaudeCode
from compile_wiki.core.project import Project
from compile_wiki.hook.claude_code.folders import memory_setting, read_setting, settings_files
from compile_wiki.hook.shared.snapshot import stamp

OLDEST = "2.1.139"  # Earlier ones ignore a hook's `args`.
TAIL_BYTES = 2**18


def too_old(project: Project) -> str:
    """The version is the latest transcript's, since an editor or the desktop app has its own `claude`."""
    stamps = {path: found for path in ClaudeCode().find(project, set(), math.inf) if (found := stamp(path))}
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
    local, shared, _ = settings_files(project.root)
    chosen, own = memory_setting(shared), memory_setting(local)
    if not chosen or not chosen.is_absolute() or chosen == project.memory_folder:
        return ""
    if own and own.is_absolute():
        return ""
    return (
        f"{shared} sets `autoMemoryDirectory`, so Claude Code may not find the wiki's pages. "
        f"If you trust that folder, copy the setting to {local.name}."
    )


def hooks_disabled(project: Project) -> str:
    for path in settings_files(project.root):
        with suppress(LookupError):
            if read_setting(path, "disableAllHooks"):
                return f"`disableAllHooks` in {path} keeps our hooks from running. Remove it."
            break  # The first file that sets it decides.
    return ""
