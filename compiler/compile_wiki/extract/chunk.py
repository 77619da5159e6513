"""A piece of a digest that is small enough for one call."""

from dataclasses import dataclass, field, replace
from typing import Any

from compile_wiki.llm.request import estimate_tokens
from compile_wiki.sources.digest import Failure, Line

EARLIER_LINES = 4
EARLIER_CHARS = 400
FULL_ENOUGH = 0.7  # Once a piece has used this share of its room, it may end before the user's next turn.


@dataclass
class Chunk:
    lines: list[Line]
    earlier: list[Line] = field(default_factory=list)  # What came before, so that "yes, do that" makes sense.
    failures: list[Failure] = field(default_factory=list)
    redo: bool = False  # Its lines were read before, and what they no longer teach is withdrawn.

    @classmethod
    def from_json(cls, body: dict[str, Any]) -> "Chunk":
        return cls(
            lines=[Line(**line) for line in body["lines"]],
            earlier=[Line(**line) for line in body["earlier"]],
            failures=[Failure(**failure) for failure in body["failures"]],
            redo=body["redo"],
        )

    @property
    def is_commits(self) -> bool:
        return bool(self.lines) and self.lines[0].role == "commit"

    def text(self) -> str:
        """The digest for the model. Each line starts with its role, so none can pass for an instruction."""
        earlier = ["Earlier in the session, already read:", *self.earlier, ""] if self.earlier else []
        return "\n".join(map(str, [*earlier, "Digest:", *self.lines]))

    def tokens(self) -> int:
        return estimate_tokens(self.text())

    def tail(self) -> list[Line]:
        """The context for what comes next: the last lines, and the last thing that the user asked."""
        if self.is_commits:
            return []  # Each message stands alone.
        lines = self.earlier + self.lines
        asked = [line for line in lines[:-EARLIER_LINES] if line.role == "user"][-1:]
        return [replace(line, text=line.text[:EARLIER_CHARS]) for line in asked + lines[-EARLIER_LINES:]]

    def split(self, max_tokens: int) -> list["Chunk"]:
        """Pieces within the limit, cut before a user's turn where that wastes little. A line is never cut."""
        pieces, start, earlier = [], 0, self.earlier
        while start < len(self.lines):
            while earlier and Chunk([], earlier).tokens() > max_tokens // 4:
                earlier = earlier[1:]
            end = self._end_of_piece(start, max_tokens - Chunk([], earlier).tokens())
            lines = self.lines[start:end]
            ids = {line.id for line in lines}
            failures = [failure for failure in self.failures if (failure.part_of or failure.id) in ids]
            pieces.append(Chunk(lines, earlier, failures, self.redo))
            start, earlier = end, pieces[-1].tail()
        return pieces

    def _end_of_piece(self, start: int, room: int) -> int:
        used, late_turn = 0, None
        for at in range(start, len(self.lines)):
            if self.lines[at].role == "user" and used > room * FULL_ENOUGH:
                late_turn = at
            used += estimate_tokens(str(self.lines[at])) + 1
            if used > room:
                return late_turn or max(at, start + 1)
        return len(self.lines)
