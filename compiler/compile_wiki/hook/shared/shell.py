"""Read a shell command line, without running any of it.

`commands` gives everything that the line would run, as the programs get it. `split` gives only its outer
steps, as they were typed, which is how digests and fixes quote them.

`shlex` is too slow to import in a hook. So is `re` before every tool call, so `commands` does without it.
"""

import os

from compile_wiki.hook.shared.launchers import is_assignment, launched, listed, program_of

HERE_DOCUMENT = "…"  # The token that stands for one.
_HERE_DOCUMENT = r"""(?s)<<-? ?["']?(\w+)["']?.*?(?:\n\s*\1\b|\Z)"""
_TOKEN = r"""\d?>&\d|&&|\|\||[;|\n]|(?:"[^"]*"?|'[^']*'?|[^\s;|])+"""
_LAUNCHER = (
    r"(?:(?:uv|poetry|pipenv|pdm|hatch) run|(?:npm|pnpm|yarn|mise|bundle) exec(?: --)?"
    r"|npx|bunx|uvx|sudo|time|env|timeout \d+\w?|python[\d.]* -m) "
)


def split(command: str) -> list[tuple[list[str], list[str]]]:
    """Each step's tokens before and from its first pipe or redirection: `a -x | b` has `a -x` and `| b`."""
    import re  # Late: see the top of the file.

    command = command.replace("\\\n", " ")
    if "<<" in command:
        command = re.sub(_HERE_DOCUMENT, f" {HERE_DOCUMENT}", command)
    steps: list[tuple[list[str], list[str]]] = [([], [])]
    piped = False
    for token in re.findall(_TOKEN, command):
        if token in ("&&", "||", ";", "&", "\n"):
            steps.append(([], []))
            piped = False
        elif token == "|" or token[0] in "<>" or (token[0] in "&0123456789" and token[1:2] in ("<", ">")):
            piped = True
            steps[-1][1].append(token)
        else:
            steps[-1][1 if piped else 0].append(token)
    return [(tokens, rest) for tokens, rest in steps if tokens or rest]


def stops_at_failure(command: str) -> bool:
    """Whether any step's failure is the whole line's, as it is when only `&&` joins them."""
    import re  # Late: see the top of the file.

    tokens = re.findall(_TOKEN, command.replace("\\\n", " ").strip().rstrip(";"))
    return {"|", "||", ";", "&", "\n"}.isdisjoint(tokens)


def variables_and_words(tokens: list[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A step's variables, and its program and arguments: `A=1 uv run bin/x -q` has `A=1` and `x -q`."""
    import re  # Late: see the top of the file.

    variables = []
    while tokens:
        name, equals, _ = tokens[0].partition("=")
        if equals and name.isidentifier() and name[0].isascii():
            variables.append(tokens[0])
            tokens = tokens[1:]
        elif tokens[0] in ("export", "if", "then", "else", "while", "until", "do", "!"):
            tokens = tokens[1:]
        else:
            tokens = [tokens[0].strip("\"'(").rpartition("/")[2], *tokens[1:]]
            launcher = re.match(_LAUNCHER, " ".join(tokens[:4]))
            if not launcher:
                break
            tokens = tokens[launcher[0].count(" ") :]
    return tuple(variables), tuple(tokens)


def last_program(command: str) -> str:
    """The program after the last `&&`. Stored signatures hash it, so it must go on ignoring quotes."""
    words = command.rpartition("&&")[2].split()
    return next((word.rpartition("/")[2] for word in words if "=" not in word), "")


MOST_PIECES = 30_000  # Of words and operators. Real commands have under a tenth of that.
MOST_CHARACTERS = 8_000_000  # Variables and loops can make far more text than was typed.
WORD_COST = 300  # Matching takes as long over a word as reading does over so many characters.
MOST_DEPTH = 40
MOST_ROUNDS = 20  # Of a `for` loop.
_ENDS_WORD = " \t\n;&|()<>"
_SPECIAL = bytes(chr(code) in _ENDS_WORD + "'\"\\$`}" for code in range(256))
_SPECIAL_IN_QUOTES = bytes(chr(code) in '"\\$`' for code in range(256))
_REDIRECTIONS = ("<<<", "<<-", "&>>", "<<", ">>", "&>", ">|", ">&", "<&", "<>", "<", ">")
_KEYWORDS = ("if", "then", "elif", "else", "fi", "while", "until", "!", "coproc")
_DECLARES = ("export", "local", "declare", "readonly", "typeset")


class Command:
    """One run of a program. What cannot be known beforehand stays as typed, such as `$HOST`."""

    def __init__(self, words: list[str], folder: str, lead: list[str], stdin: str) -> None:
        self.words = words
        self.program = program_of(words[0]) if words else ""
        self.folder = folder  # Empty after a `cd` to an unknown place.
        self.lead = lead  # The variables and launchers in front of it.
        self.stdin = stdin
        self.targets: list[str] = []  # The files that its output is redirected to.

    def output(self) -> str:
        """What it prints, where the command line itself says so."""
        arguments = self.words[1:]
        if self.program in ("echo", "printf"):
            if arguments[:1] in (["-n"], ["-e"], ["-ne"], ["-en"], ["--"], ["%s"], ["%s\\n"]):
                arguments = arguments[1:]
            return " ".join(arguments).replace("\\n", "\n") + "\n"
        if self.program == "which" or self.words[:2] == ["command", "-v"]:
            return self.words[-1]
        if self.program == "pwd":
            return self.folder
        if self.program in ("cat", "tee", "sort", "uniq", ""):
            return self.stdin
        return "\n".join(listed(self.program, arguments))


def commands(line: str, folder: str = "", root: str = "") -> list[Command]:
    """What the line may run, in order. `sudo make` gives both `sudo make` and `make`.

    `root` is the top of the repository. A line that is broken, too long or too deep gives nothing.
    """
    shell = _Shell(folder, root or folder)
    try:
        shell.read(line)
    except (_Unreadable, RecursionError):
        return []
    return shell.found


def absolute(path: str, folder: str) -> str:
    """The path as seen from the folder, or "" if that is not known."""
    if not path or path[0] in "$`" or not (folder or os.path.isabs(path)):
        return ""
    return os.path.normpath(os.path.join(folder, path))


class _Unreadable(Exception):
    pass


class _Shell:
    """What a shell keeps from one command to the next."""

    def __init__(self, folder: str, root: str) -> None:
        self.found: list[Command] = []
        self.root = root
        self.variables = {"PWD": folder, "HOME": os.path.expanduser("~")}
        self.functions: dict[str, str] = {}
        self.pushed: list[str] = []
        self.pieces = self.characters = self.depth = 0

    def spend(self, characters: int = 0) -> None:
        self.pieces += 1
        self.characters += characters
        if self.pieces > MOST_PIECES or self.characters > MOST_CHARACTERS or self.depth > MOST_DEPTH:
            raise _Unreadable

    def read(self, script: str) -> str:
        return _Reader(script, self).block("")

    def run(self, words: list[str], lead: list[str], stdin: str) -> Command:
        """Note a command and all that it starts, and give the innermost."""
        self.spend(sum(map(len, words)) + WORD_COST * (len(words) + len(lead)))
        first = next((at for at, word in enumerate(words) if not is_assignment(word)), len(words))
        assigned, words = words[:first], words[first:]
        command = Command(words, self.variables["PWD"], lead + assigned, stdin)
        self.found.append(command)
        if not words or words[0] in _DECLARES:
            self._assign(assigned + words)
        elif words[0] in self.functions:
            body = self.functions.pop(words[0])  # Taken out, so that one that calls itself is read once.
            self._set_arguments(words[1:])
            self.read(body)
            self.functions[words[0]] = body
        elif words[0] in ("cd", "pushd", "popd"):
            self._change_folder(words)
        elif words[0] == "read":
            for name in words[1:]:
                self.variables[name] = f"${name}"
            if stdin and sum(not word.startswith("-") for word in words[1:]) == 1:
                self.variables[words[-1]] = stdin.partition("\n")[0]
        elif words[0] == "eval":
            self.read(" ".join(words[1:]))
        else:
            return self._launch(command)
        return command

    def _launch(self, command: Command) -> Command:
        inner = command
        for launch in launched(command.words, command.stdin):
            outer = self.variables
            if command.program not in ("command", "builtin", "time"):
                self.spend(len(outer))
                self.variables = dict(outer)
            if launch.folder:
                self.variables["PWD"] = absolute(launch.folder, command.folder)
            self.depth += 1
            if launch.script:
                self._assign(command.lead)
                self._set_arguments(launch.words[1:])
                self.read(launch.script)
            elif launch.words:
                lead = command.lead + command.words[: max(len(command.words) - len(launch.words), 1)]
                inner = self.run(launch.words, lead, command.stdin)
            self.depth -= 1
            self.variables = outer
        return inner

    def _assign(self, words: list[str]) -> None:
        for word in filter(is_assignment, words):
            name, _, value = word.partition("=")
            if name.endswith("+"):
                name = name[:-1]
                value = self.variables.get(name, "") + value
            self.variables[name] = value

    def _set_arguments(self, arguments: list[str]) -> None:
        self.variables.update({str(number): word for number, word in enumerate(arguments[:9], 1)})
        self.variables["@"] = "\0".join(arguments)
        self.variables["*"] = " ".join(arguments)

    def _change_folder(self, words: list[str]) -> None:
        here = self.variables["PWD"]
        place = next((word for word in words[1:] if word == "-" or word[:1] != "-"), self.variables["HOME"])
        if words[0] == "popd":
            place = self.pushed.pop() if self.pushed else ""
        elif words[0] == "pushd":
            self.pushed.append(here)
        elif place == "-":
            place = self.variables.get("OLDPWD", "")
        self.variables.update(OLDPWD=here, PWD=absolute(place, here))


class _Reader:
    """Goes through one script, and hands each command to the shell."""

    def __init__(self, text: str, shell: _Shell) -> None:
        shell.spend(len(text))
        self.text, self.shell, self.at = text, shell, 0
        # One byte for each character, 1 where it is special, so that `find` can skip the plain ones.
        plain = text.encode("ascii", "replace")
        self.special, self.special_in_quotes = plain.translate(_SPECIAL), plain.translate(_SPECIAL_IN_QUOTES)
        self.after_documents = 0  # Where the script goes on after this line's here-documents.

    def block(self, end: str) -> str:
        """Read commands up to `)`, `}`, `done`, `esac` or, with "", the text's end. Give what they print."""
        self.shell.depth += 1
        printed: list[str] = []
        piped = ""
        while True:
            self._skip_blanks(lines=True)
            if self.at >= len(self.text):
                if end:
                    raise _Unreadable
                break
            if end == "esac" and (self._take(";;&", ";;", ";&") or self._peek() == end):
                break
            if end and (end == self.text[self.at] == ")" or self._peek() == end):
                self.at += len(end)
                break
            if self.text[self.at] == ")":
                raise _Unreadable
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
        self.shell.depth -= 1
        return "".join(printed)

    def _command(self, stdin: str) -> str:
        first = self._peek()
        if first == "time":
            start = self.at
            self.at += len(first)
            self._skip_blanks()
            if self._sees("(") or self._peek() in ("{", "for", "while", "if"):
                return ""
            self.at = start
        if first == "function" or self._defines_function(first):
            self._function()
            return ""
        folder = self.shell.variables["PWD"]
        grouped = self._compound(first)
        words: list[str] = []
        targets: list[str] = []
        while True:
            self._skip_blanks()
            number = self._peek()
            if number.isdigit() and self.text.startswith(("<", ">"), self.at + len(number)):
                self.at += len(number)
            if not self._sees("<(", ">(") and (operator := self._take(*_REDIRECTIONS)):
                stdin = self._redirection(operator, targets) or stdin
            elif grouped is not None or self.at >= len(self.text) or self.text[self.at] in "\n;&|)":
                break
            else:
                assigns = is_assignment(number) and (not words or words[0] in _DECLARES or "=" in words[-1])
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
        self.shell.spend(len(outer))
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
            self.shell.spend(self.at - start)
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
        self.shell.spend(len(variables))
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
            return body if is_quoted else _Reader(body, self.shell).quoted("")
        if operator == "<<<":
            return word + "\n"
        if ">" in operator and not (operator == ">&" and (word.isdigit() or word == "-")):
            targets.append(word)
        return ""

    def _here_document(self, last_line: str, indent: str) -> str:
        text, start = self.text, self.after_documents
        if start <= self.at:
            start = self._next("\n", self.at) + 1
            while start < len(text) and text[start - 2] == "\\":
                start = self._next("\n", start) + 1
        end = start
        while (end := text.find(last_line, end)) >= 0:
            self.shell.spend()
            line_start, line_end = text.rfind("\n", 0, end) + 1, self._next("\n", end)
            if text[line_start:line_end].lstrip(indent) == last_line:
                self.after_documents = line_end + 1
                return text[start:line_start]
            end = line_end + 1
        self.after_documents = len(text)
        return text[start:]

    def _words_up_to(self, end: str) -> list[str]:
        """Words that are no command, whatever operators stand between them."""
        words: list[str] = []
        while True:
            self._skip_blanks(lines=True)
            if self.at >= len(self.text):
                raise _Unreadable
            if end == self.text[self.at] or self._peek() == end:
                self.at += len(end)
                return words
            if self.text[self.at] in _ENDS_WORD:
                self.at += 1
            else:
                words += self._word()

    def _word(self, splits: bool = True) -> list[str]:
        """One word without its quotes. A variable in it can make it several words, or none."""
        text, start = self.text, self.at
        parts, is_quoted = [], False  # A NUL, which no argument can hold, stands between words.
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
                    parts.append("\0")
                parts.append("\0".join(self._words_up_to(")")))
            elif mark in _ENDS_WORD:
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
                parts.append("\0".join(value.split()) if splits and is_known else value)
        if self.at == start:
            raise _Unreadable
        word = "".join(parts)
        if not splits:
            return [word]
        return [part for part in word.split("\0") if part or is_quoted]

    def _quotation(self) -> str:
        opening = self._take("$'", '$"', "'", '"')
        if opening.endswith('"'):
            return self.quoted('"')
        if opening == "$'":
            return self._up_to("'").replace("\\n", "\n").replace("\\t", "\t").replace("\\'", "'")
        start, self.at = self.at, self._next("'", self.at) + 1
        if self.at > len(self.text):
            raise _Unreadable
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
                raise _Unreadable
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
            value = _Reader(script + "\n)", self.shell)._subshell().rstrip("\n") or None
        elif self._take("${"):
            name, _, default = self._in_braces().partition(":-")
            value = self.shell.variables.get(name.removesuffix("[@]"), default or None)
        else:
            self.at += 1
            if not self._take(*"@*#?$!0123456789"):
                while self.at - start < 100 and f"_{self.text[self.at : self.at + 1] or ' '}".isidentifier():
                    self.at += 1
            value = self.shell.variables.get(self.text[start + 1 : self.at])
        if value is None or (not value and "PWD" in self.text[start : self.at]):
            return self.text[start : self.at], False
        self.shell.spend(len(value))
        return value, True

    def _in_braces(self) -> str:
        parts = []
        while True:
            parts.append(self._plain(self.special))
            if self.at >= len(self.text):
                raise _Unreadable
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
                raise _Unreadable
            if self._sees("$", "`"):
                self._expansion()
                continue
            depth += self._sees("(") - self._sees(")")
            self.at += 1
            if not depth:
                if self._take(")"):
                    return True
                self.at = start
                return False

    def _up_to(self, end: str) -> str:
        """The text before the next `end` that has no backslash."""
        start = self.at
        while True:
            self._plain(self.special)
            if self.at >= len(self.text):
                raise _Unreadable
            if self._take(end):
                return self.text[start : self.at - 1]
            self.at += 2 if self._sees("\\") else 1

    def _skip_blanks(self, lines: bool = False) -> None:
        while True:
            self.shell.spend()
            if self._sees("#"):
                self.at = self._next("\n", self.at)
            elif lines and self._take("\n"):
                self.at = max(self.at, self.after_documents)
            elif not self._take(" ", "\t", "\\\n"):
                return

    def _plain(self, special: bytes) -> str:
        start, end = self.at, special.find(1, self.at)
        self.at = end if end >= 0 else len(self.text)
        self.shell.spend(self.at - start)
        return self.text[start : self.at]

    def _peek(self) -> str:
        """The start of the next word as typed, which is enough to tell a keyword or a name."""
        end = self.at
        for character in self.text[self.at : self.at + 60]:
            if character in _ENDS_WORD:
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
