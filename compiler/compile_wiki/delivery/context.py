"""Choose what every session starts with."""

import re
from collections import Counter
from pathlib import Path

from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.files import read_text
from compile_wiki.core.learning import Learning
from compile_wiki.core.project import Project
from compile_wiki.core.text.sentences import sentences
from compile_wiki.hook.claude_code.folders import claude_config_dir
from compile_wiki.hook.shared.keywords import words
from compile_wiki.hook.shared.snapshot import MAX_CHARS
from compile_wiki.wiki import memory_index

PER_TOPIC = 8
MINOR = 2


def instruction_files(project: Project) -> list[Path]:
    """What Claude Code loads by itself, whether or not it exists yet."""
    files = [claude_config_dir() / "CLAUDE.md"]
    if not project.is_profile:
        names = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", "AGENTS.md", ".claude/rules")
        files += [project.root / name for name in names] + sorted(project.root.glob(".claude/rules/**/*.md"))
        files.append(project.memory_folder / "MEMORY.md")
    return files


def choose(learnings: list[Learning], today: str, instructions: list[Path]) -> list[Learning]:
    """Pins, then rules, then the best of the rest: somewhat more than will fit, best first."""
    said = _sentences(instructions)
    ranked = sorted(learnings, key=lambda one: (not one.pinned, not one.is_rule, -one.score(today), one.id))
    chosen, per_topic, size = [], Counter[str](), 0
    for learning in ranked:
        is_ordinary = not (learning.pinned or learning.is_rule)
        is_capped = is_ordinary and per_topic[learning.topic] >= PER_TOPIC
        if is_minor(learning) or is_capped or learning.stale or _is_said(learning, said):
            continue
        chosen.append(learning)
        if is_ordinary:
            per_topic[learning.topic] += 1
        size += len(learning.text())
        if size > MAX_CHARS:
            break
    return chosen


def is_minor(learning: Learning) -> bool:
    return learning.importance <= MINOR and learning.sessions == 1 and not learning.reviewed


def line(learning: Learning) -> str:
    team = " (team)" if learning.origin == "team" else ""
    unconfirmed = " (unconfirmed)" if learning.is_unconfirmed and not learning.pinned else ""
    return f"- [{learning.id}] {as_text(learning.text())}{team}{unconfirmed}"


def as_text(text: str) -> str:
    """Nothing in it can close our tags or open the client's."""
    return re.sub(r"(?i)<(?=\s*/?\s*(compiled-memory|system[-_]))", "&lt;", text)


def _phrases(text: str) -> list[str]:
    text = re.sub(r"(?<=[^\s.!?:])[ \t]*+\n[ \t]*+(?=[a-z`])", " ", text)  # A wrapped sentence is one.
    clauses = re.split(r"(?i)\n|\s[—–]\s|\bfix:|\*\*:|:\*\*", text)
    parts = [part for clause in clauses for part in sentences(clause, at_every_stop=True)]
    return [phrase for part in parts if (phrase := " ".join(words(part)))]


def _sentences(files: list[Path]) -> set[str]:
    said: set[str] = set()
    for path in files:
        try:
            text = read_text(path)
        except (OSError, CompileWikiError):
            continue
        # A rule file with `paths:` is loaded only once such a file is read.
        if not (text.startswith("---") and "\npaths:" in text.partition("\n---")[0]):
            said.update(_phrases(_loaded(path, text)))
    return said


def _loaded(path: Path, text: str) -> str:
    """Claude Code leaves out comments, and the end of a long MEMORY.md."""
    if path.name == memory_index.FILE:
        text = "\n".join(text[: memory_index.LOADED_CHARS].split("\n")[: memory_index.LOADED_LINES])
    return re.sub(r"(?ms)^<!--.*?(-->|\Z)", "", text)


def _is_said(learning: Learning, said: set[str]) -> bool:
    """Whole sentences only: "never use npm" holds the words of "use npm"."""
    return bool(said) and said.issuperset(_phrases(learning.text()) or [""])
