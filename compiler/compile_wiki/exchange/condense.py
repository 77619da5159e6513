"""Write short entries from passages, with no model. What they leave out stays in the evidence."""

import re
from collections.abc import Iterator

from compile_wiki.core.learning import Kind
from compile_wiki.core.text.lines import clip
from compile_wiki.core.text.sentences import sentences
from compile_wiki.exchange.notes import Draft
from compile_wiki.exchange.passages import Passage
from compile_wiki.extract.ground import MAX_CHARS
from compile_wiki.hook.shared.keywords import content_words

STATEMENT_CHARS = 360
WHOLE_CHARS = 500  # One longer entry reads better than two halves.
WHY_CHARS = 280
SUBJECT_CHARS = 90
DETAIL = 2  # On the page and in recall, but not in what every session starts with.

_LITERAL = re.compile(r"`+([^`]+)`+|(https?://\S+|(?<![\w#(.-])\d[\d.]*\w*|\b[\w-]+[/_.][\w/.-]*\w{2})")
_LIMIT = re.compile(r"\b(never|not|don['’]t|only|except\w*|unless|must|always|avoid)\b", re.IGNORECASE)
_RULE = re.compile(r"^(use|prefer|keep|run)\b|\b(never|always|must|should|don['’]t|do not|avoid)\b", re.I)
_FACT = re.compile(r"\b(is|are|was|has|lives?|uses|contains|holds)\b")
_REFERS_BACK = re.compile(r"(These|Those|That|It|They|This (?:is|was|\w+s(?= (?:the|to|a|that|with)\b))) ")
_EMPTY_HEADING = re.compile(
    r"(?:(?:general|important|key|core|project|other|misc\w*|rules?|notes?|guidelines?|instructions?|overview"
    r"|conventions?|references?|memory|index|user|feedback|preferences?|and) ?)*",
    re.IGNORECASE,
)


def grouped(passages: list[Passage]) -> list[list[Passage]]:
    """Each rule with its Why and its How to apply."""
    groups: list[list[Passage]] = []
    for at, passage in enumerate(passages):
        is_near = at > 0 and passage.heading == passages[at - 1].heading
        next_label = passages[at + 1].label if at + 1 < len(passages) else ""
        if is_near and not passage.label and next_label != "why":
            if passages[at - 1].label == "why" and next_label == "how":
                passage.label = "why"
            elif passage.is_cross_reference or _REFERS_BACK.match(passage.lead):
                passage.label = "more"
        if groups and passage.label:
            groups[-1].append(passage)
        else:
            groups.append([passage])
    return groups


def is_explained(group: list[Passage]) -> bool:
    return any(passage.label == "why" for passage in group)


def explain_first(groups: list[list[Passage]]) -> None:
    """If a memory has only one Why, move it to the opening rule, even when asides come between them."""
    explained = list(filter(is_explained, groups))
    if len(explained) == 1 and not groups[0][0].in_list:
        reasons = [passage for passage in explained[0][1:] if passage.label == "why" and not passage.in_list]
        explained[0][:] = [passage for passage in explained[0] if passage not in reasons]
        groups[0][1:1] = reasons


def drafts(group: list[Passage], title: str, kind: Kind, importance: int, is_aside: bool) -> list[Draft]:
    """The entries for a rule and its details. Those that would be unclear alone start with the `title`."""
    first, rest = group[0], group[1:]
    heading = "" if _EMPTY_HEADING.fullmatch(first.heading) else first.heading
    parts = _parts(first)
    if not parts or (not first.items and first.lead.endswith(":")):
        return []
    about = ", ".join(filter(None, (title, heading)))
    subject = f"{about} — " if about else ""
    needed = about if is_aside else heading
    opening = "" if set(content_words(needed)) <= set(content_words(parts[0])) else f"{needed} — "
    introduces = first.lead.endswith(":") and len(first.lead) <= SUBJECT_CHARS
    statements = list(_packed(parts, opening, f"{opening}{first.lead} " if introduces else subject))

    details = _new_in([p for p in rest if p.label != "why"], " ".join(statements))
    if details and len(together := _joined([statements[-1], *details])) <= WHOLE_CHARS:
        statements[-1], details = together, []
    describes = _FACT.search(first.lead) and not _RULE.search(first.lead)
    if kind == "fact" and _RULE.search(parts[0]):
        kind = "convention"
    elif kind == "convention" and importance < 4 and describes:
        kind = "fact"
    found = [Draft(statement, kind, min(importance, 3)) for statement in statements]
    reasons = [part for passage in rest if passage.label == "why" for part in _parts(passage)]
    found[0].why = next(_packed(reasons, limit=WHY_CHARS), "")
    if not is_aside:
        found[0].importance = importance
    return found + [Draft(statement, kind, DETAIL) for statement in _packed(details, subject, subject)]


def _parts(passage: Passage) -> list[str]:
    """Sentences and items. An item stays whole if it can, since its sentences lean on each other."""
    parts = list(sentences(passage.lead))
    for item in passage.items:
        parts += [item] if len(item) <= MAX_CHARS - SUBJECT_CHARS else sentences(item)
    return parts


def _new_in(passages: list[Passage], said: str) -> list[str]:
    """The parts that name a value or set a limit that is not yet `said`. A list is kept whole."""
    kept = []
    for passage in passages:
        parts = _parts(passage)
        telling = [
            at
            for at, part in enumerate(parts)
            if any("".join(literal) not in said for literal in _LITERAL.findall(part))
            or (passage.label == "how" and _LIMIT.search(part))
        ]
        # What comes before a telling sentence often says when it holds.
        if telling and not passage.is_cross_reference:
            kept += parts if passage.items else parts[: telling[-1] + 1]
    return kept


def _packed(
    parts: list[str], first: str = "", later: str = "", limit: int = STATEMENT_CHARS
) -> Iterator[str]:
    """Join the parts into as few texts as fit. The first text starts with `first`, the rest with `later`."""
    if limit == STATEMENT_CHARS and len(first + _joined(parts)) <= WHOLE_CHARS:
        limit = WHOLE_CHARS
    taken: list[str] = []
    for part in parts:
        if taken and not taken[-1].endswith(":") and len(first + _joined([*taken, part])) > limit:
            yield clip(first + _joined(taken), 2 * MAX_CHARS)
            taken, first = [], later
        taken.append(part)
    if taken:
        yield clip(first + _joined(taken), 2 * MAX_CHARS)


def _joined(parts: list[str]) -> str:
    parts = [part.rstrip(" —–") for part in parts]
    ended = [part if re.search(r"[.:;!?。！？][\"”')]*$", part) else f"{part};" for part in parts]
    text = " ".join(ended)
    return text[:-1] + "." if text.endswith((";", ":")) else text
