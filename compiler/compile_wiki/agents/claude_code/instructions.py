"""What Claude Code loads into every session by itself."""

import re
from pathlib import Path

from compile_wiki.core.project import Project
from compile_wiki.hook.claude_code.folders import claude_config_dir

MEMORY_FILE = "MEMORY.md"
LOADED_LINES, LOADED_CHARS = 200, 25_000  # How much of that file is loaded.


def instruction_files(project: Project) -> list[Path]:
    """The files that it loads, whether or not they exist yet."""
    files = [claude_config_dir() / "CLAUDE.md"]
    if not project.is_profile:
        names = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", "AGENTS.md", ".claude/rules")
        files += [project.root / name for name in names] + sorted(project.root.glob(".claude/rules/**/*.md"))
        files.append(project.memory_folder / MEMORY_FILE)
    return files


def loaded_text(path: Path, text: str) -> str:
    """What a session starts with of a file's text. Comments and the end of a long MEMORY.md are left out."""
    if text.startswith("---") and "\npaths:" in text.partition("\n---")[0]:
        return ""  # A rule file with `paths:` is loaded only once such a file is read.
    if path.name == MEMORY_FILE:
        text = "\n".join(text[:LOADED_CHARS].split("\n")[:LOADED_LINES])
    return re.sub(r"(?ms)^<!--.*?(-->|\Z)", "", text)
