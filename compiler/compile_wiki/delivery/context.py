"""Choose what every session starts with."""

import re
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from compile_wiki.agents.claude_code.memory import loaded_text
from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.files import read_text
from compile_wiki.core.learning import HABIT, Learning
from compile_wiki.core.text.dates import days_between
from compile_wiki.core.text.sentences import sentences
from compile_wiki.delivery import names
from compile_wiki.hook.harmless.prose import is_only_commands, sets_up
from compile_wiki.hook.shared.keywords import words
from compile_wiki.hook.shared.snapshot import MAX_CHARS
from compile_wiki.store import Store
from compile_wiki.upkeep.words import keeps_negations, meaning, missing_literals

PER_TOPIC = 8
MINOR, BROAD, VITAL = 2, 4, 5  # Importances.
SAME_WORDS = 0.75
PLAN_DAYS = 14
FRESH_SESSIONS, FRESH_DAYS = 3, 7  # A rule said today counts as 3 sessions more, and half that in 7 days.
_PLAN = re.compile(
    r"(?i)\b(?:for now|not yet|next step|in progress|(?:is|are) planned|the plan is|(?:phase|step) \d"
    r"|(?:this|the current|a later|a follow-up) (?:PR|branch|task)|will be \w+ed (?:later|next|in a))\b"
)
_CONDITIONS = {"before", "after", "until", "only", "if", "when", "unless", "except", "on", "off", "up", "out"}


def choose_from(store: Store, instructions: list[Path], root: Path) -> list[Learning]:
    """Where pins and rules alone fill the room, the rest of a large store need not be read."""
    first = store.learnings.active_pins_and_rules()
    if _is_full(first) and _is_full(chosen := choose(first, store.today(), instructions, root)):
        return chosen
    return choose(store.learnings.all("active"), store.today(), instructions, root)


def _is_full(learnings: list[Learning]) -> bool:
    return sum(len(learning.text()) for learning in learnings) > MAX_CHARS


def choose(learnings: list[Learning], today: str, instructions: list[Path], root: Path) -> list[Learning]:
    """Pins, then rules, then what is always relevant: somewhat more than will fit, best first."""
    said = _sentences(instructions)
    chosen: list[Learning] = []
    size = 0
    for learning in _ranked(learnings, today):
        if is_minor(learning) or learning.stale or waits_for_its_error(learning):
            continue
        if _is_old_plan(learning, today) or _waits_for_its_file(learning, root):
            continue
        if _is_said(learning, said) or any(_repeats(learning, other) for other in chosen):
            continue
        chosen.append(learning)
        size += len(learning.text())
        if size > MAX_CHARS:
            break
    return chosen


def _ranked(learnings: list[Learning], today: str) -> list[Learning]:
    """What a hook may bring back comes late, and so does whatever would let one topic crowd out the rest."""
    first = [one for one in learnings if one.pinned or one.is_rule]
    first.sort(key=lambda one: (not one.pinned, -_need(one, today), -one.score(today), one.id))
    rest = [one for one in learnings if not (one.pinned or one.is_rule)]
    rest.sort(key=lambda one: (-one.score(today), one.id))
    per_topic = Counter[str]()
    late = []
    for learning in rest:
        per_topic[learning.topic] += 1
        if per_topic[learning.topic] > PER_TOPIC or (learning.importance < BROAD and names.symbols(learning)):
            late.append(learning)
        else:
            first.append(learning)
    return first + late


def _need(rule: Learning, today: str) -> float:
    """How likely the user is to have to say it again: they often did, or they have just said it."""
    freshness = 0.5 ** (days_between(rule.said_at, today) / FRESH_DAYS)
    return float(rule.importance * (rule.sessions + FRESH_SESSIONS * freshness))


def _waits_for_its_file(learning: Learning, root: Path) -> bool:
    """Whether it bears on one part of the project, and will be told when the agent gets there."""
    if learning.pinned or learning.own_words or learning.importance >= VITAL:
        return False
    if learning.is_rule and (learning.importance >= BROAD or learning.sessions > 1):
        return False
    return names.has_its_file(learning, root)


def _is_old_plan(learning: Learning, today: str) -> bool:
    """Whether it tells how some work stood, and nobody has said so lately."""
    if learning.pinned or learning.reviewed or learning.is_rule:
        return False
    return days_between(learning.said_at, today) > PLAN_DAYS and bool(_PLAN.search(learning.statement))


def _repeats(learning: Learning, other: Learning) -> bool:
    """Whether the other says all that it says, and little more. If in doubt, both are told."""
    text, kept = learning.text(), other.text()
    own, others = _meaning(text), _meaning(kept)
    if learning.pinned or not own or not set(own) <= set(others) or len(own) < SAME_WORDS * len(others):
        return False
    # "Lint before you build" has the words of "Build before you lint".
    is_in_order = own == tuple(word for word in others if word in own)
    is_same_case = _CONDITIONS.intersection(words(text)) == _CONDITIONS.intersection(words(kept))
    return is_in_order and is_same_case and keeps_negations([text], kept) and not missing_literals(text, kept)


@lru_cache(maxsize=1000)
def _meaning(text: str) -> tuple[str, ...]:
    return tuple(meaning(text))


def is_minor(learning: Learning) -> bool:
    return learning.importance <= MINOR and learning.sessions == 1 and not learning.reviewed


def waits_for_its_error(learning: Learning) -> bool:
    """Whether its fix is only an edit, a changed command or a pull, and so of no use until its error."""
    is_persons = learning.trust == "user" or learning.pinned or learning.origin == "team"
    if learning.sessions >= HABIT and is_only_commands(learning.fix):
        return False  # The error keeps coming, and running the right command first avoids it.
    return bool(learning.fix) and not is_persons and not sets_up(learning.fix, learning.statement)


def line(learning: Learning) -> str:
    team = " (team)" if learning.origin == "team" else ""
    unconfirmed = " (unconfirmed)" if learning.is_marked_unconfirmed else ""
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
