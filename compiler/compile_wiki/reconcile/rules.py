"""Judge statements with no model. Rules settle only what the words themselves prove."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

from compile_wiki.core.learning import Learning
from compile_wiki.core.text.lines import wording
from compile_wiki.core.text.similarity import overlap, stems
from compile_wiki.hook.shared.keywords import words

Relation = Literal["same", "refines", "supersedes", "distinct", "unsure"]

# Statements this alike may repeat or reverse each other, though their words prove neither.
SUSPECT_COSINE = 0.72
SUSPECT_OVERLAP = 0.6
# How `proved_pairs` picks the few earlier entries with which to compare each one.
RAREST_WORDS = 3
MOST_PER_WORD = 50
MOST_JUDGED = 3
MIN_SHARED = 0.5

_NEGATION = re.compile(r"\b(never|not|no|avoid|stop|cannot|dont)\b|n['’]t\b")
_BAN = re.compile(r"(?:we )?(?:never|do not|don['’]?t|stop|avoid)\b")
_CHOICE = re.compile(r"(.*?)([\w.+#@/-]+),? (?:not|never|over|instead of|rather than) ([\w.+#@/-]+)(.*)")
_FILLER = {"a", "an", "the", "always", "please", "do", "does", "don", "doesn", "t", "must", "should", "we"}
_FILLER |= {"never", "not", "no", "avoid", "stop", "dont", "anymore", "longer", "now", "here", "ever"}
# The word after one of these names a choice, as in "use jest".
_CHOOSES = {"use", "prefer", "with", "using", "in", "as", "to", "on", "via"}
# A project picks one of each for a job. Other choices are not known to exclude each other, so they wait.
_RIVALS = (
    {"npm", "pnpm", "yarn", "bun"},
    {"pip", "uv", "poetry", "pipenv"},
    {"jest", "vitest", "mocha"},
    {"pytest", "unittest"},
    {"tabs", "spaces"},
)


def judge(new: Learning, old: Learning, cosine: float = 0) -> Relation:
    if wording(new.text()) == wording(old.text()):
        return "same"
    one, other = wording(new.statement), wording(old.statement)
    if _reverses(one, other) or _reverses(other, one):
        return "supersedes"
    if _core(new.text()) == _core(old.text()):
        negations = len(_NEGATION.findall(one)) + len(_NEGATION.findall(other))
        if negations == 1:
            return "supersedes"
        if negations == 0 or _core_with_negations(one) == _core_with_negations(other):
            return "same"
        return "unsure"
    if relation := _other_choice(one, other):
        return relation
    is_alike = cosine >= SUSPECT_COSINE or overlap(new.statement, old.statement) >= SUSPECT_OVERLAP
    return "unsure" if is_alike or _names_what_is_dropped(one, other) else "distinct"


def proved_pairs(learnings: list[Learning]) -> Iterator[tuple[Learning, Learning, Relation]]:
    """Each earlier and later entry that are the `same`, or of which one `supersedes` the other."""
    stems_of = [set(stems(learning.statement)) or {learning.statement} for learning in learnings]
    holders: dict[str, list[int]] = defaultdict(list)
    for at, own in enumerate(stems_of):
        # Comparing only those that share a rare word keeps this linear.
        rarest = sorted((len(holders[word]), word) for word in own if holders[word])[:RAREST_WORDS]
        near = {other for _, word in rarest for other in holders[word][-MOST_PER_WORD:]}
        shares = {other: len(own & stems_of[other]) / len(own | stems_of[other]) for other in near}
        for other in sorted(near, key=lambda other: (-shares[other], other))[:MOST_JUDGED]:
            if shares[other] >= MIN_SHARED:
                verdict = judge(learnings[at], learnings[other])
                if verdict in ("same", "supersedes"):
                    yield learnings[other], learnings[at], verdict
        for word in own:
            holders[word].append(at)


def bans(text: str, rule: str) -> bool:
    """Whether the text forbids just what the rule asks for: "Don't use pnpm" and "Use pnpm, not npm"."""
    banned = set(stems(text)) - _FILLER
    return bool(_BAN.match(wording(text)) and banned) and banned <= set(stems(_wanted(wording(rule))))


def gist(text: str) -> str:
    """Equal for two texts with the same words that matter, in one order, negated in the same places."""
    return " ".join(_core_with_negations(wording(text))) or text


def _core(text: str) -> list[str]:
    """The words that matter, in order, since "A before B" is not "B before A". Signs matter too."""
    return [word for word in words(text) if word not in _FILLER] + re.findall(r"[<>=+!#]+(?=.)|-(?=\d)", text)


def _core_with_negations(text: str) -> list[str]:
    return _core(_NEGATION.sub(" negated ", text))


def _reverses(one: str, other: str) -> bool:
    """Whether `one` is "use B, not A" and `other` is "use A", or "use A, not B"."""
    choice = _CHOICE.fullmatch(one)
    if not choice or _NEGATION.search(choice[1]):
        return False
    before, _, rejected, after = choice.groups()
    if other_choice := _CHOICE.fullmatch(other):
        other = other_choice[1] + other_choice[2] + other_choice[4]
    return not _NEGATION.search(other) and _core(before + rejected + after) == _core(other)


def _other_choice(one: str, other: str) -> Relation | None:
    """How two statements stand if each asks for a different thing for the same job."""
    first, second = _core(_wanted(one)), _core(_wanted(other))
    only_first, only_second = set(first) - set(second), set(second) - set(first)
    if not only_first or not only_second:
        return None
    for rivals in _RIVALS:
        if only_first & rivals and only_second & rivals:
            if len(only_first) == len(only_second) == 1 and first[0] == "use":
                return "supersedes"
            job, other_job = (_job(said[1:], rivals) for said in (first, second))  # Whatever the verb.
            return "unsure" if job <= other_job or other_job <= job else None
    (choice, job), (other_choice, other_job) = _choice_and_job(first, second), _choice_and_job(second, first)
    is_same_job = job and other_job and (job <= other_job or other_job <= job)
    return "unsure" if choice and other_choice and is_same_job else None


def _wanted(text: str) -> str:
    """What a statement asks for, without what it rejects."""
    return _NEGATION.split(re.split(" (?:over|instead of|rather than) ", text)[0])[0]


def _choice_and_job(said: list[str], other: list[str]) -> tuple[str, set[str]]:
    """For "use jest for tests", "jest" and "test". Only a thing that the other lacks is a choice."""
    chosen = (word for before, word in pairwise(said) if before in _CHOOSES and word not in other)
    choice = next(chosen, "")
    return choice, _job(said, {choice})


def _job(said: list[str], choices: set[str]) -> set[str]:
    return set(stems(" ".join(set(said) - choices - _CHOOSES - {"new"})))


def _names_what_is_dropped(one: str, other: str) -> bool:
    """Whether one statement rejects by name a thing that the other asks for."""
    for text, rest in ((one, other), (other, one)):
        choice = _CHOICE.fullmatch(text)
        if choice and set(stems(choice[3])) & set(stems(_wanted(rest))) and overlap(one, other) >= 0.4:
            return True
    return False
