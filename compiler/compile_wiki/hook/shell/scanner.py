"""Move through a script's text: its blanks, operators and here-documents."""

MOST_PIECES = 30_000  # Of words and operators. Real commands have under a tenth of that.
MOST_CHARACTERS = 8_000_000  # Variables and loops can make far more text than was typed.
MOST_DEPTH = 40
ENDS_WORD = " \t\n;&|()<>"
_SPECIAL = bytes(chr(code) in ENDS_WORD + "'\"\\$`}" for code in range(256))
_SPECIAL_IN_QUOTES = bytes(chr(code) in '"\\$`' for code in range(256))


class Unreadable(Exception):
    """The line is broken, too long or too deep."""


class Budget:
    """The work done on one line, which is limited so that no line can stall a hook."""

    def __init__(self) -> None:
        self.pieces = self.characters = self.depth = 0

    def spend(self, characters: int = 0) -> None:
        self.pieces += 1
        self.characters += characters
        if self.pieces > MOST_PIECES or self.characters > MOST_CHARACTERS or self.depth > MOST_DEPTH:
            raise Unreadable


class Scanner:
    """A place in a text, and the ways to move on from it."""

    def __init__(self, text: str, budget: Budget) -> None:
        budget.spend(len(text))
        self.text, self.budget, self.at = text, budget, 0
        # One byte for each character, 1 where it is special, so that `find` can skip the plain ones.
        plain = text.encode("ascii", "replace")
        self.special, self.special_in_quotes = plain.translate(_SPECIAL), plain.translate(_SPECIAL_IN_QUOTES)
        self.after_documents = 0  # Where the script goes on after this line's here-documents.

    def _here_document(self, last_line: str, indent: str) -> str:
        """The body of the line's next here-document. The scanner stays on the line that opened it."""
        text, start = self.text, self.after_documents
        if start <= self.at:
            start = self._next("\n", self.at) + 1
            while start < len(text) and text[start - 2] == "\\":
                start = self._next("\n", start) + 1
        end = start
        while (end := text.find(last_line, end)) >= 0:
            self.budget.spend()
            line_start, line_end = text.rfind("\n", 0, end) + 1, self._next("\n", end)
            if text[line_start:line_end].lstrip(indent) == last_line:
                self.after_documents = line_end + 1
                return text[start:line_start]
            end = line_end + 1
        self.after_documents = len(text)
        return text[start:]

    def _up_to(self, end: str) -> str:
        """The text before the next `end` that has no backslash."""
        start = self.at
        while True:
            self._plain(self.special)
            if self.at >= len(self.text):
                raise Unreadable
            if self._take(end):
                return self.text[start : self.at - 1]
            self.at += 2 if self._sees("\\") else 1

    def _skip_blanks(self, lines: bool = False) -> None:
        while True:
            self.budget.spend()
            if self._sees("#"):
                self.at = self._next("\n", self.at)
            elif lines and self._take("\n"):
                self.at = max(self.at, self.after_documents)
            elif not self._take(" ", "\t", "\\\n"):
                return

    def _plain(self, special: bytes) -> str:
        """Pass the text up to the next special character, and give it."""
        start, end = self.at, special.find(1, self.at)
        self.at = end if end >= 0 else len(self.text)
        self.budget.spend(self.at - start)
        return self.text[start : self.at]

    def _peek(self) -> str:
        """The start of the next word as typed, which is enough to tell a keyword or a name."""
        end = self.at
        for character in self.text[self.at : self.at + 60]:
            if character in ENDS_WORD:
                break
            end += 1
        return self.text[self.at : end]

    def _next(self, mark: str, start: int) -> int:
        found = self.text.find(mark, start)
        return found if found >= 0 else len(self.text)

    def _sees(self, *marks: str) -> bool:
        return self.text.startswith(marks, self.at)

    def _take(self, *marks: str) -> str:
        """Pass the first of the marks that stands here, and give it."""
        if not self.text.startswith(marks, self.at):
            return ""
        mark = next(mark for mark in marks if self.text.startswith(mark, self.at))
        self.at += len(mark)
        return mark
