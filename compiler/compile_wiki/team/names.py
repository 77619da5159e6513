"""The name of a shared file: words for people, then the id for us."""

import re
import unicodedata
from collections.abc import Callable
from pathlib import PurePosixPath

from compile_wiki.core.learning import Learning, fingerprint, topic_name
from compile_wiki.hook.shared.team import BEFORE_ID, id_in

MOST_WORDS, MOST_CHARS = 7, 48
_ASCII_RUN = re.compile(r"[!-~]+")
# Keys, addresses, paths and our own [marks] have digits or symbols in them, or are longer.
_PLAIN_WORD = re.compile(r"""[(`"'*]*[A-Za-z]{1,16}(?:[-_.'][A-Za-z]{1,16})?[)`"'*.,:;!?]*""")

Redact = Callable[[str], str]


def name_for(entry: Learning, text: str, redact: Redact) -> str:
    """The path within the folder for a new file that holds `text`.

    It ends in a hash of the text. So two branches that add one path add the same text, and git merges them.
    """
    words = "-".join(_words(entry.statement)[:MOST_WORDS])
    if len(words) > MOST_CHARS:
        words = words[: MOST_CHARS + 1].rpartition("-")[0] or words[:MOST_CHARS]
    if not words or _is_secret(words, redact):
        words = entry.kind
    return f"{topic_name(entry.topic)}/{words}{BEFORE_ID}{entry.id}-{fingerprint(text)[:4]}.md"


def holds_secret(name: str, redact: Redact) -> bool:
    """A word can be declared a secret after a file was named with it."""
    file = PurePosixPath(name).name
    return bool(id_in(file)) and _is_secret(file.rpartition(BEFORE_ID)[0], redact)


def _is_secret(words: str, redact: Redact) -> bool:
    """A name has lost the case and the spaces of its words, so the usual spellings are tried."""
    spellings = [words.replace("-", between) for between in "- _."]
    return any(redact(form) != form for one in spellings for form in (one, one.title(), one.upper()))


def _words(statement: str) -> list[str]:
    """Letters of any script, composed and in lower case, since some file systems tell neither form apart."""
    text = unicodedata.normalize("NFKC", statement).replace("’", "'")
    text = _ASCII_RUN.sub(lambda run: run[0] if _PLAIN_WORD.fullmatch(run[0]) else " ", text)
    text = unicodedata.normalize("NFC", text.replace("'", "").lower())
    # Marks are the vowels of scripts such as Devanagari.
    letters = "".join(char if unicodedata.category(char)[0] in "LM" else " " for char in text)
    return [word for word in letters.split() if word[0].isalpha() and word not in ("a", "an", "the")]
