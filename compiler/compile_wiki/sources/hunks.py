"""What an edit changed, in a few words, and where. A *gist* is such as: `old` to `new`."""

import re
from itertools import groupby
from typing import NamedTuple

from compile_wiki.core.text.lines import clip, one_line
from compile_wiki.sources.findings import Change
from compile_wiki.sources.paths import holds_secrets
from compile_wiki.sources.source import Redact

_MAX_GIST = 60
_MAX_EXAMPLE = 400
_HEADER = re.compile(r"@@ -(\d{1,9})")


class Hunk(NamedTuple):
    start: int | None  # The number of its first line before the edit, if that is known.
    lines: list[str]  # Each begins with "-", "+" or a space.

    def removed(self) -> str:
        return "\n".join(line[1:] for line in self.lines if line.startswith("-"))

    def added(self) -> str:
        return "\n".join(line[1:] for line in self.lines if line.startswith("+"))


def hunks_of(unified_diff: str) -> list[Hunk]:
    hunks: list[Hunk] = []
    for line in unified_diff.split("\n"):
        if header := _HEADER.match(line):
            hunks.append(Hunk(int(header[1]), []))
        elif hunks and line.startswith(("-", "+", " ")):
            hunks[-1].lines.append(line)
    return hunks


def shows_a_secret(gist: str, file: str, hunks: list[Hunk], redact: Redact) -> bool:
    """Whether an edit replaced a secret without its name, which only the lines around it reveal."""
    if not gist:
        return False
    words = [word.rstrip("…") for part in gist.split("`")[1::2] for word in part.split()]
    if not hunks:
        return holds_secrets(file) and not all(re.search("[=:]", word) for word in words)
    lines = [line for hunk in hunks for line in hunk.lines]
    for other_side in "+-":
        text = "\n".join(line[1:] for line in lines if not line.startswith(other_side))
        clean = redact(text)
        if any(word in text and word not in clean for word in words):
            return True
    return False


def changes_in(hunks: list[Hunk], file: str, redact: Redact) -> list[Change]:
    """Where an edit changed the file."""
    changes = []
    for hunk in hunks:
        at = hunk.start
        if at is None:
            return []
        lines = [line for line in hunk.lines if not line.startswith("\\")]
        for is_changed, group in groupby(lines, key=lambda line: line.startswith(("-", "+"))):
            run = list(group)
            old, new = ([line[1:] for line in run if not line.startswith(other)] for other in "+-")
            if is_changed:
                gist = _describe_lines(redact("\n".join(old)), redact("\n".join(new)))
                gist = "" if shows_a_secret(gist, file, hunks, redact) else gist
                changes.append(Change(at, len(old), len(new), gist))
            at += len(old)
    return changes


def describe_edit(old: str, new: str) -> str:
    """The words that differ, with one on each side to place them."""
    before, after = old.split(), new.split()
    start = _common_start(before, after)
    end = _common_start(before[start:][::-1], after[start:][::-1])
    if start + end < min(len(before), len(after)):
        start, end = max(start - 1, 0), max(end - 1, 0)
    old, new = (clip(" ".join(words[start : len(words) - end]), _MAX_GIST) for words in (before, after))
    return _gist(old, new)


def _describe_lines(old: str, new: str) -> str:
    """A change of whole lines, or "" if it is too long to serve as an example."""
    old, new = one_line(old), one_line(new)
    return "" if len(old + new) > _MAX_EXAMPLE or "`" in old + new else _gist(old, new)


def _gist(old: str, new: str) -> str:
    if old and new:
        return f"`{old}` to `{new}`"
    if new:
        return f"add `{new}`"
    return f"remove `{old}`" if old else ""


def _common_start(these: list[str], those: list[str]) -> int:
    pairs = enumerate(zip(these, those, strict=False))
    return next((count for count, (this, that) in pairs if this != that), min(len(these), len(those)))
