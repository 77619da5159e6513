"""Judge statements with no model. Rules settle only what the words themselves prove."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from compile_wiki.core.learning import Learning
from compile_wiki.core.text.lines import wording
from compile_wiki.core.text.similarity import overlap, stems
from compile_wiki.hook.shared.keywords import words

Relation = Literal["same", "refines", "supersedes", "distinct", "unsure"]

SUSPECT_COSINE = 0.72
SUSPECT_OVERLAP = 0.6
RAREST_WORDS = 3
MOST_PER_WORD = 50
MOST_JUDGED = 3
MIN_SHARED = 0.5

_NEGATION = re.compile(r"\b(never|not|no|avoid|stop|cannot|dont)\b|n['’]t\b")
_CHOICE = re.compile(r"(.*?)([\w.+#@/-]+),? (?:not|never|over|instead of|rather than) ([\w.+#@/-]+)(.*)")
_FILLER = {"a", "an", "the", "always", "please", "do", "does", "don", "doesn", "t", "must", "should", "we"}
_FILLER |= {"never", "not", "no", "avoid", "stop", "dont", "anymore", "longer", "now", "here", "ever"}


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
        return (
            "same" if negations == 0 or _core_with_negations(one) == _core_with_negations(other) else "unsure"
        )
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
        shares = sorted((-len(own & stems_of[other]) / len(own | stems_of[other]), other) for other in near)
        for share, other in shares[:MOST_JUDGED]:
            if -share >= MIN_SHARED:
                verdict = judge(learnings[at], learnings[other])
                if verdict in ("same", "supersedes"):
                    yield learnings[other], learnings[at], verdict
        for word in own:
            holders[word].append(at)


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


def _names_what_is_dropped(one: str, other: str) -> bool:
    """Whether one statement rejects by name a thing that the other asks for."""
    for text, rest in ((one, other), (other, one)):
        choice = _CHOICE.fullmatch(text)
        wanted = _NEGATION.split(re.split(" (?:over|instead of|rather than) ", rest)[0])[0]
        if choice and set(stems(choice[3])) & set(stems(wanted)) and overlap(one, other) >= 0.4:
            return True
    return False
