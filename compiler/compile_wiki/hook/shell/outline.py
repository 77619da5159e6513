"""A command line's outer steps, with their words as they were typed. Digests and fixes quote these."""

from dataclasses import dataclass, field

from compile_wiki.hook.shell.scanner import Unreadable
from compile_wiki.hook.shell.script import ScriptReader, ScriptShell
from compile_wiki.hook.shell.state import Shell

HERE_DOCUMENT = "…"  # The word that stands for one.
_SEPARATORS = ("&&", "||", ";", "&", "\n")


@dataclass
class TypedStep:
    """In `make -j2 | tail`, the `words` are `make -j2` and the `rest` is `| tail`."""

    words: list[str] = field(default_factory=list)
    rest: list[str] = field(default_factory=list)  # From the first pipe or redirection on.
    hides_steps: bool = False  # A word holds several commands, as `$(a; b)` does, or may hold them.
    separator: str = ""  # What ends it, such as `&&`.


def split(command: str) -> list[TypedStep]:
    return [step for step in _outline(command) if step.words or step.rest]


def stops_at_failure(command: str) -> bool:
    """Whether any step's failure is the whole line's, as it is when only `&&` joins them."""
    steps = _outline(command.strip().rstrip(";"))
    return all(step.separator in ("&&", "") and "|" not in step.rest for step in steps)


def _outline(command: str) -> list[TypedStep]:
    text = command.replace("\r\n", "\n").replace("\\\n", " ")
    try:
        return _Outliner(text, ScriptShell("", "")).steps()
    except Unreadable:  # It is too long.
        return [TypedStep([text], hides_steps=True)]


def _starts_rest(word: str) -> bool:
    is_numbered = word[0] in "&0123456789" and word[1:2] in ("<", ">")
    return word == "|" or word[0] in "<>" or is_numbered


class _Outliner(ScriptReader):
    """Reads each word only to find its end."""

    def __init__(self, text: str, shell: Shell) -> None:
        super().__init__(text, shell)
        self.documents: dict[int, int] = {}  # Where each here-document of the current word starts and ends.

    def steps(self) -> list[TypedStep]:
        steps = [TypedStep()]
        self._skip_blanks()
        while self.at < len(self.text):
            step = steps[-1]
            word = self._operator() or self._typed_word(step)
            if word in _SEPARATORS:
                step.separator = word
                steps.append(TypedStep())
            elif step.rest or _starts_rest(word):
                step.rest.append(word)
            else:
                step.words.append(word)
            self._skip_blanks()
        return steps

    def _operator(self) -> str:
        operator = self._take("&&", "||", ";", "|", "\n")
        if operator == "\n":
            self.at = max(self.at, self.after_documents)
        return operator

    def _typed_word(self, step: TypedStep) -> str:
        """A bracket or a redirection stays with the word that it touches."""
        start, commands_before = self.at, len(self.shell.found)
        self.documents.clear()
        try:
            if self._sees_document():
                self._redirection(self._take("<<-", "<<"), [])
                return HERE_DOCUMENT
            while not self._sees_end_of_word():
                if not self._take("<<<", "(", ")", "<", ">", "&"):
                    self._word()
        except (Unreadable, RecursionError):  # Long commands are cut short, often inside a quote.
            self.at = len(self.text)
            word = self._without_documents(start)
            step.hides_steps |= any(mark in word for mark in ";&|\n")
            return word
        step.hides_steps |= len(self.shell.found) - commands_before > 1
        return self._without_documents(start)

    def _sees_document(self) -> bool:
        return self._sees("<<") and not self._sees("<<<")

    def _sees_end_of_word(self) -> bool:
        return self.at >= len(self.text) or self._sees(*" \t\n;|", "&&") or self._sees_document()

    def _redirection(self, operator: str, targets: list[str]) -> str:
        if operator not in ("<<", "<<-"):
            return super()._redirection(operator, targets)
        start = self.at - len(operator)
        self._skip_blanks()
        self._here_document("".join(self._word(splits=False)), indent=" \t")
        self.documents[start] = self._next("\n", self.after_documents - 1)
        return ""

    def _without_documents(self, start: int) -> str:
        """The text from `start` to here."""
        word = ""
        for opening, end in self.documents.items():
            word += f"{self.text[start:opening]} {HERE_DOCUMENT}"
            start = end
        return word + self.text[start : self.at]
