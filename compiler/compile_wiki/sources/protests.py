"""Whether the user objects to what the agent has just done."""

import re

from compile_wiki.core.learning import fingerprint
from compile_wiki.core.text.sentences import sentences

PROTESTED = "you objected after this step"  # The doubt about such a fix.

_SAYS_NO = re.compile(
    r"(?i)\W*(?:no+|nope|nein|non|não|nee|нет|stop|wait|ugh|wtf|halt|stopp)\s*(?:[,.!—-]|$)"
)
_POINTS_BACK = re.compile(r"(?i)\b(?:that|this|it|you|das|ça|eso|isso|это)\b")
_OBJECTS = re.compile(
    r"\b(?:undo|revert|roll (?:\w+ )?back|(?:put|change) (?:\w+ ){1,3}back|wrong"
    r"|hack\w*|cheat\w*|unacceptable"
    r"|why (?:did|would) you|who (?:told|asked)|(?:didn.?t|did not|never) (?:ask|want|tell|told)"
    r"|you (?:broke|lost)"
    r"|should(?:n.?t| not) have|(?:not|isn.?t) (?:what I|how we|the (?:right|way)"
    r"|a (?:real )?fix|ok|okay|right|acceptable)"
    r"|(?:don.?t|do not|never)(?: ever)? (?:do|like|want) (?:that|this|it)|(?:hides|masks) the|bad idea"
    r"|so nicht|falsch\w*|rückgängig|así no|no hagas|deshaz\w*|revierte|annule\w*"
    r"|pas comme ça|ne fais|desfa\w+"
    r"|não faça|annulla|sbagliat\w|отмени|верни|не так|не надо)\b"
    r"|不要这|不对|撤销|别这|改回|やめて|戻して|違う|だめ|하지 ?마|되돌",
    re.IGNORECASE,
)
_NEGATES = re.compile(r"\b(?:never|not|no|stop|nicht|nie|nunca|jamais)\b|n['’]t\b|\bdont\b", re.IGNORECASE)
_EDIT = "edit"  # Among the subjects of a fix that edits a file.
_OPENING = 300  # Someone who objects does so at once. The rest may be a new task, or pasted.


def subjects(fix: str) -> list[str]:
    """Hashes of the programs and files that a fix names, so that a cursor keeps none of its words."""
    names = re.findall(r"(?i)(?:run `|\bedit (?:\S*/)?|&& )([\w.-]{2,})", fix)
    return [_hash(name) for name in names] + ([_EDIT] if re.search(r"(?i)\bedit ", fix) else [])


def _hash(name: str) -> str:
    return fingerprint(name)[:8]


def is_protest(message: str, named: list[str]) -> bool:
    """Whether the message objects outright, or says no to one of a fix's `subjects`."""
    opening = message[:_OPENING]
    if _SAYS_NO.match(opening):
        # "No, keep money in cents" corrects code, and says nothing against a command that was run.
        first = sentences(opening)[0]
        if _EDIT in named or len(first.split()) <= 6 or _POINTS_BACK.search(first):
            return True
    refusals = " ".join(filter(_NEGATES.search, sentences(opening)))
    refused = map(_hash, re.findall(r"[\w.-]*\w", refusals))
    return bool(_OBJECTS.search(opening)) or not set(named).isdisjoint(refused)
