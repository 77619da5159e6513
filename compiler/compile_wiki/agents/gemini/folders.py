"""Where Gemini CLI keeps its files, and which folder a transcript was recorded in."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path


def config_dir() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or "~").expanduser().absolute() / ".gemini"


def histories() -> list[str]:
    """The client keeps one folder for each folder that it was started in."""
    with suppress(OSError), os.scandir((config_dir() / "tmp").resolve()) as entries:
        return [entry.path for entry in entries]
    return []


def started_in(history: str) -> str:
    """The folder whose sessions these are. Older clients do not say, and name the history by `hashed`."""
    with suppress(OSError), open(os.path.join(history, ".project_root"), "rb") as file:
        return os.fsdecode(file.read(4096)).strip()
    return ""


def hashed(folder: Path) -> str:
    return hashlib.sha256(os.fsencode(folder)).hexdigest()


def folder_of(transcript: Path) -> str:
    """A subagent's transcript lies one folder deeper in `chats` than a session's."""
    chats = next((parent for parent in transcript.parents[:2] if parent.name == "chats"), None)
    return started_in(str(chats.parent)) if chats else ""
