"""What Claude Code tells the commands and servers that it starts, through their environment."""

import os
from pathlib import Path


def session_folder() -> Path:
    """The project folder of the session that started this process, or else the current folder."""
    return Path(os.environ.get("CLAUDE_PROJECT_DIR") or ".")
