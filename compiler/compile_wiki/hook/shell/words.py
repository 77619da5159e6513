"""Read a word as the program gets it: without its quotes, and with its variables filled in."""

from compile_wiki.hook.shell.scanner import ENDS_WORD, Scanner, Unreadable
from compile_wiki.hook.shell.state import WORD_BREAK, Shell

LONGEST_NAME = 99  # Of a variable.


class WordReader(Scanner):
    """A scanner that knows quotes and the shell's variables."""

    def __init__(self, text: str, shell: Shell) -> None:
        super().__init__(text, shell.budget)
        self.shell = shell

    def _subshell(self) -> str:
        """Read the commands up to `)`, as in `$(pwd)`, and give what they print. `script.py` knows how."""
        raise NotImplementedError

    def _words_up_to(self, end: str) -> list[str]:
        """Words that are no command, whatever operators stand between them."""
        words: list[str] = []
        while True:
            self._skip_blanks(lines=True)
            if self.at >= len(self.text):
                raise Unreadable
            if end == self.text[self.at] or self._peek() == end:
                self.at += len(end)
                return words
            if self.text[self.at] in ENDS_WORD:
                self.at += 1
            else:
                words += self._word()

    def _word(self, splits: bool = True) -> list[str]:
        """One word without its quotes. A variable in it can make it several words, or none."""
        text, start = self.text, self.at
        parts, is_quoted = [], False
        if self._peek() == "~" or self._sees("~/"):
            parts.append(self.shell.variables["HOME"])
            self.at += 1
        while True:
            parts.append(self._plain(self.special))
            mark = text[self.at : self.at + 1]
            if self._take("<(", ">("):
                self._subshell()
                parts.append("/dev/fd/63")
            elif mark == "(":  # An array, or a pattern such as `!(a|b)`.
                self.at += 1
                if parts[-1].endswith("+="):
                    parts.append(WORD_BREAK)
                parts.append(WORD_BREAK.join(self._words_up_to(")")))
            elif mark in ENDS_WORD:
                break
            elif mark in "'\"" or self._sees("$'", '$"'):
                parts.append(self._quotation())
                is_quoted = True
            elif mark == "\\":
                parts.append(text[self.at + 1 : self.at + 2].strip("\n"))
                self.at += 2
            elif mark == "}":
                parts.append(self._take("}"))
            else:
                value, is_known = self._expansion()
                parts.append(WORD_BREAK.join(value.split()) if splits and is_known else value)
        if self.at == start:
            raise Unreadable
        word = "".join(parts)
        if not splits:
            return [word]
        return [part for part in word.split(WORD_BREAK) if part or is_quoted]

    def _quotation(self) -> str:
        opening = self._take("$'", '$"', "'", '"')
        if opening.endswith('"'):
            return self.quoted('"')
        if opening == "$'":
            return self._up_to("'").replace("\\n", "\n").replace("\\t", "\t").replace("\\'", "'")
        start, self.at = self.at, self._next("'", self.at) + 1
        if self.at > len(self.text):
            raise Unreadable
        return self.text[start : self.at - 1]

    def quoted(self, end: str) -> str:
        """The text in double quotes, or with "" for `end`, that of a here-document."""
        parts = []
        while True:
            parts.append(self._plain(self.special_in_quotes))
            mark = self.text[self.at : self.at + 1]
            if mark == end:
                self.at += 1
                return "".join(parts)
            if not mark:
                raise Unreadable
            if mark in "$`":
                parts.append(self._expansion()[0])
            elif escape := self._take("\\\n", "\\$", "\\`", "\\\\", "\\" + end):
                parts.append(escape[-1].strip("\n"))
            else:
                parts.append(self._take(mark))

    def _expansion(self) -> tuple[str, bool]:
        """The value of what starts with `$` or a backtick, and whether it is known. Else it is as typed."""
        start, value = self.at, None
        if self._sees("$(("):
            self.at += 1
            if not self._skip_arithmetic():
                self.at += 1
                self._subshell()
        elif self._take("$("):
            value = self._subshell().rstrip("\n") or None
        elif self._take("`"):
            script = self._up_to("`").replace("\\`", "`")
            value = type(self)(script + "\n)", self.shell)._subshell().rstrip("\n") or None
        elif self._take("${"):
            name, _, default = self._in_braces().partition(":-")
            value = self.shell.variables.get(name.removesuffix("[@]"), default or None)
        else:
            self.at += 1
            if not self._take(*"@*#?$!0123456789"):
                self._skip_name()
            value = self.shell.variables.get(self.text[start + 1 : self.at])
        if value is None or (not value and "PWD" in self.text[start : self.at]):
            return self.text[start : self.at], False
        self.budget.spend(len(value))
        return value, True

    def _skip_name(self) -> None:
        for character in self.text[self.at : self.at + LONGEST_NAME]:
            if not f"_{character}".isidentifier():
                break
            self.at += 1

    def _in_braces(self) -> str:
        parts = []
        while True:
            parts.append(self._plain(self.special))
            if self.at >= len(self.text):
                raise Unreadable
            if self._take("}"):
                return "".join(parts)
            if self._sees("$", "`"):
                parts.append(self._expansion()[0])
            elif self._sees("'", '"'):
                parts.append(self._quotation())
            else:
                self.at += 2 if self._sees("\\") else 1
                parts.append(self.text[self.at - 1 : self.at])

    def _skip_arithmetic(self) -> bool:
        """Pass over `((...))`, in which `>` redirects nothing. Stay put if it is `((a) || b)`."""
        start, depth = self.at, 1
        self.at += 2
        while True:
            self._plain(self.special)
            if self.at >= len(self.text):
                raise Unreadable
            if self._sees("$", "`"):
                self._expansion()
                continue
            if self._sees("("):
                depth += 1
            elif self._sees(")"):
                depth -= 1
            self.at += 1
            if not depth:
                if self._take(")"):
                    return True
                self.at = start
                return False
