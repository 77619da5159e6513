"""Cut a document or a source file into passages, where its author would."""

import re
from collections.abc import Iterator

MAX_CHARS = 1500
MIN_CHARS = 80
# With a blank line on both sides, so that a comment in code is seldom taken for one.
_HEADING = re.compile(r"(?<=\n\n)(?=#{1,6} .*\n\n)")
_BREAKS = ("\n\n", "\n", ". ", "。", " ")


def passages(text: str) -> Iterator[str]:
    """Each heading starts a passage, unless the one before would be too short to stand alone."""
    pending = ""
    for section in _HEADING.split(text):
        pending += section
        if len(pending) >= MIN_CHARS:
            yield from _pieces(pending)
            pending = ""
    yield from _pieces(pending)


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = _end(text, start)
        if piece := text[start:end].rstrip().lstrip("\n"):
            yield piece
        start = end


def _end(text: str, start: int) -> int:
    limit = start + MAX_CHARS
    if limit < len(text):
        for mark in _BREAKS:
            if (at := text.rfind(mark, start + MAX_CHARS // 2, limit)) >= 0:
                return at + len(mark)
    return limit
