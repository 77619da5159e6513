"""Where Codex keeps its settings and transcripts."""

import os
from pathlib import Path

from compile_wiki.sources.source import transcript_files


def codex_home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or "~/.codex").expanduser().absolute()


def all_transcripts() -> list[str]:
    """They are filed by day, whatever their project."""
    folders = (os.path.realpath(codex_home() / name) for name in ("sessions", "archived_sessions"))
    return [path for folder in folders for path in transcript_files(folder)]
