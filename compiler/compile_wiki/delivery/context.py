"""Choose what every session starts with."""

import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

from compile_wiki.agents.claude_code.memory import loaded_text
from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.files import read_text
from compile_wiki.core.learning import Learning
from compile_wiki.core.text.sentences import sentences
from compile_wiki.hook.shared.harmless import sets_up
from compile_wiki.hook.shared.keywords import words
from compile_wiki.hook.shared.snapshot import MAX_CHARS

PER_TOPIC = 8
MINOR = 2


def choose(learnings: list[Learning], today: str, instructions: list[Path]) -> list[Learning]:
    """Pins, then rules, then the best of the rest: somewhat more than will fit, best first."""
    said = _sentences(instructions)
    ranked = sorted(learnings, key=lambda one: (not one.pinned, not one.is_rule, -one.score(today), one.id))
    per_topic = Counter[str]()
    chosen, size = [], 0
    for learning in ranked:
        is_ordinary = not (learning.pinned or learning.is_rule)
        is_capped = is_ordinary and per_topic[learning.topic] >= PER_TOPIC
        if is_minor(learning) or is_capped or learning.stale or _is_said(learning, said):
            continue
        if waits_for_its_error(learning):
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


def waits_for_its_error(learning: Learning) -> bool:
    """Whether its fix is only an edit or a changed command line, which is of no use until the error comes."""
    is_persons = learning.trust == "user" or learning.pinned or learning.origin == "team"
    return bool(learning.fix) and not is_persons and not sets_up(learning.fix, learning.statement)


def line(learning: Learning) -> str:
    team = " (team)" if learning.origin == "team" else ""
    unconfirmed = " (unconfirmed)" if learning.is_unconfirmed and not learning.pinned else ""
    return f"- [{learning.id}] {as_text(learning.text())}{team}{unconfirmed}"


def as_text(text: str) -> str:
    """Escape the text so that it cannot close our <compiled-memory> tag or open a <system-reminder>."""
    return re.sub(r"(?i)<(?=\s*/?\s*(compiled-memory|system[-_]))", "&lt;", text)


def _phrases(text: str) -> list[str]:
    text = re.sub(r"(?<=[^\s.!?:])[ \t]*+\n[ \t]*+(?=[a-z`])", " ", text)  # A wrapped sentence is one.
    clauses = re.split(r"(?i)\n|\s[—–]\s|\bfix:|\*\*:|:\*\*", text)
    parts = [part for clause in clauses for part in sentences(clause, at_every_stop=True)]
    return [phrase for part in parts if (phrase := " ".join(words(part)))]


def _sentences(files: list[Path]) -> set[str]:
    said: set[str] = set()
    for path in files:
        with suppress(OSError, CompileWikiError):
            said.update(_phrases(loaded_text(path, read_text(path))))
    return said


def _is_said(learning: Learning, said: set[str]) -> bool:
    """Whether the instructions hold each of its sentences whole. "Never use npm" does not say "use npm"."""
    phrases = _phrases(learning.text())
    return bool(phrases) and said.issuperset(phrases)
