"""Put a script's words together into commands, pipes, groups, loops and functions."""

from compile_wiki.hook.shell.launchers import is_assignment
from compile_wiki.hook.shell.scanner import Unreadable
from compile_wiki.hook.shell.state import DECLARES, Command, Shell
from compile_wiki.hook.shell.words import WordReader

MOST_ROUNDS = 20  # Of a `for` loop.
_REDIRECTIONS = ("<<<", "<<-", "&>>", "<<", ">>", "&>", ">|", ">&", "<&", "<>", "<", ">")
_KEYWORDS = ("if", "then", "elif", "else", "fi", "while", "until", "!", "coproc")


def commands(line: str, folder: str = "", root: str = "") -> list[Command]:
    """What the line may run, in order. `sudo make` gives both `sudo make` and `make`.

    `root` is the top of the repository. A line that is broken, too long or too deep gives nothing.
    """
    shell = ScriptShell(folder, root or folder)
    try:
        shell.read(line)
    except (Unreadable, RecursionError):
        return []
    return shell.found


class ScriptShell(Shell):
    """A shell that can read the scripts in its commands, as `eval` and `bash -c` need."""

    def read(self, script: str) -> None:
        ScriptReader(script, self).block("")


class ScriptReader(WordReader):
    """Goes through one script, and hands each command to the shell."""

    def block(self, end: str) -> str:
        """Read commands up to `)`, `}`, `done`, `esac` or, with "", the text's end. Give what they print."""
        self.budget.depth += 1
        printed: list[str] = []
        piped = ""
        while True:
            self._skip_blanks(lines=True)
            if self.at >= len(self.text):
                if end:
                    raise Unreadable
                break
            if end == "esac" and (self._take(";;&", ";;", ";&") or self._peek() == end):
                break
            if end and (end == self.text[self.at] == ")" or self._peek() == end):
                self.at += len(end)
                break
            if self.text[self.at] == ")":
                raise Unreadable
            if self._take("&&", "||", ";") or (not self._sees("&>") and self._take("&", "|")):
                continue
            if (keyword := self._peek()) in _KEYWORDS:
                self.at += len(keyword)
                continue
            output, piped = self._command(piped), ""
            if not self._sees("||") and self._take("|&", "|"):
                piped = output
            else:
                printed.append(output)
        self.budget.depth -= 1
        return "".join(printed)

    def _command(self, stdin: str) -> str:
        """Read one command or group with its redirections, and give what it prints."""
        first = self._peek()
        if first == "time" and self._skip_time():
            return ""
        if first == "function" or self._defines_function(first):
            self._function()
            return ""
        folder = self.shell.variables["PWD"]
        grouped = self._compound(first)
        words: list[str] = []
        targets: list[str] = []
        while True:
            self._skip_blanks()
            typed = self._peek()
            if typed.isdigit() and self.text.startswith(("<", ">"), self.at + len(typed)):
                self.at += len(typed)  # The 2 of `2>`.
            if not self._sees("<(", ">(") and (operator := self._take(*_REDIRECTIONS)):
                stdin = self._redirection(operator, targets) or stdin
            elif grouped is not None or self.at >= len(self.text) or self.text[self.at] in "\n;&|)":
                break
            else:
                assigns = is_assignment(typed) and (not words or words[0] in DECLARES or "=" in words[-1])
                words += self._word(splits=not assigns)
        if not words and not targets:
            return grouped or ""
        start = len(self.shell.found)
        command = self.shell.run(words, [], grouped or stdin)
        noted = command if command.folder == folder else self.shell.found[start]
        noted.folder = folder  # A group's files are opened before any `cd` in it.
        noted.targets += targets
        if targets:
            return ""
        return self.shell.root if words == ["git", "rev-parse", "--show-toplevel"] else command.output()

    def _skip_time(self) -> bool:
        """Pass over `time` if it times a group or a loop. Before a program, it is a launcher."""
        start = self.at
        self.at += len("time")
        self._skip_blanks()
        if self._sees("(") or self._peek() in ("{", "for", "while", "if"):
            return True
        self.at = start
        return False

    def _compound(self, first: str) -> str | None:
        """Read a group, a loop, a case or a test, and give what it prints. None if there is none here."""
        if self._sees("((") and self._skip_arithmetic():
            return ""
        if self._take("("):
            return self._subshell()
        if first in ("{", "do"):
            self.at += len(first)
            return self.block("}" if first == "{" else "done")
        if first in ("for", "select"):
            return self._loop()
        if first == "case":
            self._case()
        elif first == "[[":
            self._words_up_to("]]")
        else:
            return None
        return ""

    def _subshell(self) -> str:
        outer = self.shell.variables
        self.budget.spend(len(outer))
        self.shell.variables = dict(outer)
        printed = self.block(")")
        self.shell.variables = outer
        return printed

    def _loop(self) -> str:
        self._word()
        self._skip_blanks()
        if self._sees("((") and self._skip_arithmetic():
            return ""
        name = "".join(self._word())
        values = self._words_up_to("do")[1:]
        start, after_documents, printed = self.at, self.after_documents, ""
        for value in values[:MOST_ROUNDS] or [f"${name}"]:
            self.budget.spend(self.at - start)
            self.at, self.after_documents = start, after_documents
            self.shell.variables[name] = value
            printed += self.block("done")
        return printed

    def _case(self) -> None:
        self._words_up_to("in")
        while True:
            self._skip_blanks(lines=True)
            if self._peek() == "esac":
                self.at += len("esac")
                return
            self._words_up_to(")")
            self.block("esac")

    def _defines_function(self, name: str) -> bool:
        after = self.text[self.at + len(name) : self.at + len(name) + 8]
        return bool(name) and "=" not in name and "$" not in name and after.replace(" ", "").startswith("()")

    def _function(self) -> None:
        """Keep its body, which counts only where it is called."""
        if self._peek() == "function":
            self._word()
            self._skip_blanks()
        name = self._peek()
        self.at += len(name)
        self._skip_blanks()
        if self._take("("):
            self._words_up_to(")")
        self._skip_blanks(lines=True)
        start, count, variables = self.at, len(self.shell.found), dict(self.shell.variables)
        self.budget.spend(len(variables))
        self._compound(self._peek())
        del self.shell.found[count:]
        self.shell.variables = variables
        self.shell.functions[name] = self.text[start : self.at]

    def _redirection(self, operator: str, targets: list[str]) -> str:
        """Note the file that is written, or give the text that is fed in."""
        self._skip_blanks()
        start = self.at
        word = "".join(self._word(splits=False))
        if operator in ("<<", "<<-"):
            is_quoted = any(mark in self.text[start : self.at] for mark in "'\"\\")
            body = self._here_document(word, "\t" if operator == "<<-" else "")
            return body if is_quoted else ScriptReader(body, self.shell).quoted("")
        if operator == "<<<":
            return word + "\n"
        if ">" in operator and not (operator == ">&" and (word.isdigit() or word == "-")):
            targets.append(word)
        return ""
