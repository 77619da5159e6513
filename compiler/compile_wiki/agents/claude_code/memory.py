"""How Claude Code names its memory and instruction files, and what each type of memory holds."""

import re
from pathlib import Path

from compile_wiki.core.learning import Kind, Trust

# The agent wrote these files, but `feedback` and `user` are where it records what the user told it.
_TYPES: dict[str, tuple[Kind, Trust, int]] = {
    "feedback": ("convention", "user", 4),
    "user": ("preference", "user", 4),
    "project": ("fact", "assistant", 3),
    "reference": ("reference", "assistant", 3),
}
TYPE_PREFIX = re.compile(rf"^({'|'.join(_TYPES)})[_-]", re.IGNORECASE)  # As in feedback_testing.md.
IMPORT_LINE = re.compile(r"(?m)^@\S+[ \t]*$")  # Makes Claude Code load another file.


def is_instructions(path: Path) -> bool:
    names = ("claude.md", "claude.local.md", "agents.md")
    return path.name.lower() in names or "/.claude/rules/" in path.as_posix()


def classify(path: Path, type: str) -> tuple[Kind, Trust, int]:
    """The kind, trust and importance of what a file says, by the `type` in its frontmatter or by its name."""
    if is_instructions(path):
        return "convention", "user", 3
    if not type and (prefix := TYPE_PREFIX.match(path.name)):
        type = prefix[1]
    return _TYPES.get(type.lower(), _TYPES["project"])
