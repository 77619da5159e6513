"""What a search asks for: its words, and the names in it that must match exactly."""

import re
from dataclasses import dataclass

from compile_wiki.core.text.lines import one_line
from compile_wiki.hook.shared.keywords import STOP_WORDS, stem, words

MAX_TERMS = 64
MAX_NAMES = 8
_UNSPACED = "\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af"
_TOKEN = re.compile(rf"[{_UNSPACED}]+|[^\s`\"“”,;()\[\]{{}}。、，？！：「」{_UNSPACED}]+")
_LOOKS_LIKE_A_NAME = re.compile(rf"[{_UNSPACED}]|[^\w'’]|_|[a-z][A-Z]|[A-Za-z]\d")


@dataclass(frozen=True)
class Name:
    """Such as `foo.py`, `C++` or a run of Chinese, which mean more than their words do."""

    text: str
    share: float  # How much of the query it is.

    def is_in(self, text: str) -> bool:
        start = r"(?<![a-z0-9_])" if re.match(r"\w", self.text, re.ASCII) else ""
        end = r"(?![a-z0-9_])" if re.match(r"\w", self.text[-1], re.ASCII) else ""
        return bool(re.search(start + re.escape(self.text) + end, text, re.IGNORECASE))

    @property
    def phrase(self) -> str:
        """Words that are indexed wherever the name occurs. Symbols and lone characters have none."""
        return " ".join(_words(self.text))


class Query:
    def __init__(self, text: str) -> None:
        self.text = one_line(text)
        tokens = [token.strip("'‘’").rstrip(".:?!") or token for token in _TOKEN.findall(self.text)]
        tokens = [token for token in tokens if words(token)] or tokens
        self.tokens = list(dict.fromkeys(tokens))[: MAX_TERMS * 4]
        every = list(dict.fromkeys(word for token in self.tokens for word in _words(token)))
        self.terms = ([word for word in every if word not in STOP_WORDS] or every)[:MAX_TERMS]
        names = [token for token in self.tokens if _LOOKS_LIKE_A_NAME.search(token)][:MAX_NAMES]
        others = set(self.terms) - {word for name in names for word in _words(name)}
        sizes = [len(_words(name)) or 1 for name in names]
        total = sum(sizes) + len(others)
        self.names = [Name(name, size / total) for name, size in zip(names, sizes, strict=True)]

    def excerpt(self, text: str, length: int) -> str:
        """The stretch of the text that shows most of the query."""
        text, wanted = one_line(text), {stem(term) for term in self.terms}

        def shown(start: int) -> int:
            part = text[start : start + length]
            return len(wanted & set(map(stem, words(part)))) + sum(name.is_in(part) for name in self.names)

        start = max(range(0, max(len(text) - length * 3 // 4, 1), length // 4), key=shown)
        before = "..." if start > 0 else ""
        after = "..." if start + length < len(text) else ""
        return before + text[start : start + length] + after


def _words(token: str) -> list[str]:
    # In a script without spaces, the first character is indexed alone only where a run starts with it.
    return words(token)[1:] if re.match(f"[{_UNSPACED}]", token) else words(token)
