"""What Claude Code tells the commands and servers that it starts, through their environment."""

import os
from pathlib import Path


def by_agent() -> bool:
    """Whether Claude Code, and not a person, runs this command."""
    return bool(os.environ.get("CLAUDECODE"))


def session_folder() -> Path:
    """The project folder of the session that started this process, or else the current folder."""
    return Path(os.environ.get("CLAUDE_PROJECT_DIR") or ".")
