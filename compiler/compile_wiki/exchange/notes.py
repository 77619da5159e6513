"""What an imported file says, whatever its format."""

import re
import unicodedata
from dataclasses import dataclass, field, replace
from pathlib import Path

from compile_wiki.core.learning import Kind, Trust, fingerprint
from compile_wiki.core.text.lines import wording


def tidied(text: str) -> str:
    """Without pasted colour codes and padding, and with accents as most systems store them."""
    return unicodedata.normalize("NFC", re.sub(r"\x1b\[[\d;]*m|\x00", "", text))


@dataclass
class Draft:
    """An entry as the rules would write it."""

    statement: str
    kind: Kind
    importance: int
    why: str = ""


@dataclass
class Note:
    """One rule or fact with all that belongs to it. Its text is the evidence of its entries."""

    text: str
    at: str
    trust: Trust
    topic: str
    drafts: list[Draft]
    replaces: list["Note"] = field(default_factory=list)

    @property
    def line(self) -> str:
        """The id of its evidence. Trust is part of it, so a person can confirm what the agent imported."""
        return fingerprint("import", self.trust, wording(self.text))

    @property
    def lines(self) -> list[str]:
        """The ids that its evidence would have with either trust."""
        return [replace(self, trust="user").line, replace(self, trust="assistant").line]


@dataclass
class MemoryFile:
    """A file to import, and what became of it."""

    path: Path
    name: str
    notes: list[Note] = field(default_factory=list)
    digest: str = ""  # Of the text that was read.
    is_log: bool = False  # Its notes have dates of their own. A file's date only says when it was saved.
    is_typed: bool = False  # A person wrote it, as with a CLAUDE.md.
    may_move: bool = False
    skipped: str = ""
    imported: list[str] = field(default_factory=list)
    known: list[str] = field(default_factory=list)
    archived: str = ""
    remark: str = ""

    @property
    def label(self) -> str:
        """Names the file in evidence, where a transcript's evidence has the session's id."""
        return f"{self.path.name}@{self.digest[:6]}"

    @property
    def outcome(self) -> str:
        if self.imported:
            return "imported"
        return "known" if self.known else "skipped"
