"""Take secrets out of a text, in time that is linear in its length.

Every pattern that scans a text starts with a literal, which `re` finds at the speed of `str.find`.
A repeat is bounded or cannot be followed by a failure, so no stretch of text is read again and again.
Groups are made atomic with `(?>...)`, because Python before 3.11.5 gets `(...)*+` wrong.
"""

import re
from collections.abc import Iterator, Sequence

from compile_wiki.core.text.secrets import assignments, commands, names, positions, shapes
from compile_wiki.core.text.secrets.values import Span

REDACTED = "[redacted]"


class Redactor:
    """Replaces secrets, `<private>` spans and the user's patterns. A second pass changes nothing."""

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self._patterns = [re.compile(pattern) for pattern in patterns]

    def __call__(self, text: str) -> str:
        # A replacement can uncover a match beside it. Text built to go on doing so is withheld whole.
        for _ in range(8):
            spans = self.spans(text)
            if not spans or (cleaned := _replace(text, spans)) == text:
                return text
            text = cleaned
        return REDACTED

    def spans(self, text: str) -> list[Span]:
        """Where the text holds something to redact."""
        narrow = text.encode("ascii", "replace")  # Unlike `str.lower`, this keeps every position.
        lower = narrow.lower().decode()
        spans: list[Span] = []
        for hint, find in _FINDERS:
            if hint in lower:
                spans += find(text, lower, hint)
        spans += shapes.provider_keys(text, narrow)
        for pattern in self._patterns:
            spans += (match.span() for match in pattern.finditer(text) if match[0])
        return spans


def _replace(text: str, spans: list[Span]) -> str:
    # Earlier markers join the spans, so that a match inside one changes nothing.
    markers = [match.span() for match in re.finditer(re.escape(REDACTED), text)]
    parts: list[str] = []
    done = 0
    for start, end in sorted(spans + markers):
        if start >= done:
            parts += text[done:start], REDACTED
        done = max(done, end)
    return "".join(parts) + text[done:]


def _private_spans(_text: str, lower: str, _hint: str) -> Iterator[Span]:
    depth = start = 0
    for tag in re.finditer(r"<(/?)private[ \t]*+>", lower):
        if not tag[1]:
            start = start if depth else tag.start()
            depth += 1
        elif depth:
            depth -= 1
            if not depth:
                yield start, tag.end()
    if depth:
        yield start, len(lower)


_FINDERS = (
    ("<private", _private_spans),
    ("private key", shapes.private_keys),
    ("://", positions.url_passwords),
    ("@tcp(", positions.go_passwords),
    ("kind: secret", positions.kubernetes_data),
    ("-", commands.after_flag),
    *((hint, commands.after_words) for hint in commands.BEFORE_SECRET),
    *((hint, positions.by_pattern) for hint in positions.PATTERNS),
    *((hint, assignments.named_values) for hint in names.HINTS),
)
