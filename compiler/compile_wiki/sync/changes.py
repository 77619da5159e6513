"""The lines of a log, and how the lines about one learning merge, in whatever order they came."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from compile_wiki.core.learning import ID_PATTERN, Learning
from compile_wiki.exchange.fields import checked
from compile_wiki.reconcile.policy import Stamp

VERSION = 1
# Each part is decided by itself, so a pin on one machine and an edit on another both hold.
PARTS = {
    "words": ("statement", "why", "fix", "kind", "own_words", "origin", "prompt_version", "model"),
    "status": ("status", "closed_at", "replaces", "superseded_by", "note"),
    "trust": ("trust", "reviewed"),
    "pin": ("pinned",),
    "guards": ("guards",),
    "topic": ("topic",),
    "date": ("said_at",),
    "details": ("files", "relations", "importance", "sessions", "first_said_at"),
}
LARGEST_NUMBER = 2**53


class NewerVersion(ValueError):
    pass


@dataclass
class Change:
    """A new version of a learning, or else a purge."""

    project: str
    writer: str  # The log, and the identity of the store in which it was made.
    number: int  # It counts the writer's changes.
    seen: dict[str, int] = field(default_factory=dict)  # The last number that it had of each other writer.
    learning: Learning | None = None
    stamps: dict[str, Stamp] = field(default_factory=dict)  # For the parts that changed.
    purged: list[str] = field(default_factory=list)  # Ids, and hashes of statements.

    def line(self) -> str:
        learning = vars(self.learning) if self.learning else None
        return json.dumps({"version": VERSION, **vars(self), "learning": learning}, sort_keys=True)

    def knew(self, other: "Change") -> bool:
        if self.writer == other.writer:
            return self.number >= other.number
        return self.seen.get(other.writer, 0) >= other.number


def load(line: str) -> Change:
    """For a line that has been checked."""
    row = json.loads(line)
    del row["version"]
    row["stamps"] = {part: Stamp(*stamp) for part, stamp in row["stamps"].items()}
    row["learning"] = Learning(**row["learning"]) if row["learning"] else None
    return Change(**row)


def read(line: bytes, redact: Callable[[str], str]) -> Change:
    """Check and redact a line from the remote. Raises ValueError."""
    try:
        version = json.loads(line)["version"]
        if version > VERSION:
            raise NewerVersion
        change = load(line.decode())
        names = [change.project, change.writer, *change.seen]
        numbers = [change.number, *change.seen.values(), *(n for one in change.stamps.values() for n in one)]
        is_sound = (
            all(isinstance(name, str) and name.isprintable() for name in names)
            and all(map(_is_number, numbers))
            and all(re.fullmatch(f"{ID_PATTERN}|[0-9a-f]{{24}}", mark) for mark in change.purged)
        )
    except (TypeError, KeyError, AttributeError, RecursionError):
        is_sound = False
    if not is_sound:
        raise ValueError("it is not a change")
    if change.learning:
        change.learning = cleaned(change.learning, redact)
    return change


def _is_number(value: Any) -> bool:
    return isinstance(value, int) and 0 <= value < LARGEST_NUMBER


def cleaned(learning: Learning, redact: Callable[[str], str]) -> Learning:
    """As it may travel: checked, redacted, and without what holds on one machine only. Raises ValueError."""
    clean: Learning = checked(Learning, vars(learning) | {"stale": False, "relapses": 0}, redact)
    return clean


def winner(changes: list[Change], part: str) -> Change:
    return max(changes, key=lambda change: (change.stamps.get(part, ()), change.writer, change.number))


def merged(changes: list[Change]) -> Learning:
    values: dict[str, Any] = {}
    for part, names in PARTS.items():
        learning = winner(changes, part).learning
        values |= {name: getattr(learning, name) for name in names}
    assert learning, "a purge is not a version of a learning"
    return replace(learning, **values)
