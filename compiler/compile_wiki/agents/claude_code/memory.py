"""Claude Code's memory and instruction files: their names, what each holds, and what a session loads."""

import re
from contextlib import suppress
from pathlib import Path

from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.files import read_text
from compile_wiki.core.learning import Kind, Trust
from compile_wiki.core.project import Project
from compile_wiki.hook.claude_code.folders import claude_config_dir

# The agent wrote these files, but `feedback` and `user` are where it records what the user told it.
_TYPES: dict[str, tuple[Kind, Trust, int]] = {
    "feedback": ("convention", "user", 4),
    "user": ("preference", "user", 4),
    "project": ("fact", "assistant", 3),
    "reference": ("reference", "assistant", 3),
}
TYPE_PREFIX = re.compile(rf"^({'|'.join(_TYPES)})[_-]", re.IGNORECASE)  # As in feedback_testing.md.
IMPORT_LINE = re.compile(r"(?m)^@\S+[ \t]*$")  # Makes Claude Code load another file.
_BOLD = re.compile(r"\*\*([\w`][^*\n]*)\*\*")
MEMORY_FILE = "MEMORY.md"
LOADED_LINES, LOADED_CHARS = 200, 25_000  # How much of that file is loaded.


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


def instruction_files(project: Project) -> list[Path]:
    """The files that every session loads, whether or not they exist yet."""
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


def instruction_lines(files: list[Path]) -> list[tuple[Path, str]]:
    """Each line that people wrote in these instruction files, without bullets or bold, and its file."""
    lines = []
    for path in files:
        if path.name != MEMORY_FILE:
            with suppress(OSError, CompileWikiError):
                text = _BOLD.sub(r"\1", loaded_text(path, read_text(path)))
                lines += [(path, line.strip("-*# \t")) for line in text.splitlines() if line.strip()]
    return lines
