"""What the hunks of an edit's patch tell about it."""

import re
from itertools import groupby
from typing import NamedTuple

from compile_wiki.sources.failures import describe_lines
from compile_wiki.sources.findings import Change
from compile_wiki.sources.paths import holds_secrets
from compile_wiki.sources.source import Redact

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
                gist = describe_lines(redact("\n".join(old)), redact("\n".join(new)))
                gist = "" if shows_a_secret(gist, file, hunks, redact) else gist
                changes.append(Change(at, len(old), len(new), gist))
            at += len(old)
    return changes
