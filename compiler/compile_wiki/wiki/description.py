"""Describe a page with no model, by the words that its entries use most."""

import re
from collections import Counter

from compile_wiki.hook.shared.keywords import STOP_WORDS, stem
from compile_wiki.store import Store

LEAD = "Entries on "
MOST_WORDS = 6
# Only the oldest entries count, so many of them, so that a description holds until its page has doubled.
STEPS = (3, 6, 12, 24, 48, 96)
_WORD = re.compile(r"(?<![\w/.-])[^\W\d_]{3,20}(?![\w/-]|[.'’]\w)")  # Not part of a path or an identifier.
_DESCRIPTION = re.compile(rf"{LEAD}(\w+(?:, \w+)*)")
# What any rule or failure says, whatever it is about.
_FILLER = re.compile(
    r"always|never|must|only|every|each|before|after|instead|rather|without|keep|make|prefer|avoid|run|runs"
    r"|use|uses|add|one|new|its|fails|reports|rule|code|changes?|existing|including|asked"
)


def from_entries(store: Store, topic: str) -> str:
    """Return "" if the entries have no telling word."""
    statements = store.learnings.oldest_statements(topic, STEPS[-1])
    counted = max((step for step in STEPS if step <= len(statements)), default=1)
    uses, spellings = Counter[str](), dict[str, str]()
    for statement in statements[:counted]:
        words = {stem(word.lower()): word for word in _WORD.findall(statement) if _is_telling(word.lower())}
        uses.update(words.keys())
        spellings = words | spellings
    commonest = sorted((spellings[key] for key, _ in uses.most_common(MOST_WORDS)), key=str.lower)
    return LEAD + ", ".join(commonest) if commonest else ""


def found_in(head: str) -> str:
    """The description that `from_entries` gave a page's head, or "" if it has another."""
    found = re.search(rf'(?m)^description: "?({_DESCRIPTION.pattern})"?$', head)
    return found[1] if found else ""


def _is_telling(word: str) -> bool:
    return word not in STOP_WORDS and not _FILLER.fullmatch(word)


def words_in(statements: list[str]) -> set[str]:
    """Those that a description could take from the statements."""
    return {word for statement in statements for word in _WORD.findall(statement)}


def without(words: set[str], text: str) -> str:
    """The text, with these words taken out of each description in it."""

    def shortened(found: re.Match[str]) -> str:
        return LEAD + (", ".join(word for word in found[1].split(", ") if word not in words) or "this topic")

    return _DESCRIPTION.sub(shortened, text)
