"""The commands that a shell runs, and what each changes for the next: the folder and the variables."""

import os

from compile_wiki.hook.shell.launchers import is_assignment, launched, listed, program_of
from compile_wiki.hook.shell.scanner import Budget

WORD_COST = 300  # Matching takes as long over a word as reading does over so many characters.
WORD_BREAK = "\0"  # Between the words in one value, such as an array. No argument can hold it.
DECLARES = ("export", "local", "declare", "readonly", "typeset")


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


def absolute(path: str, folder: str) -> str:
    """The path as seen from the folder, or "" if that is not known."""
    if not path or path[0] in "$`" or not (folder or os.path.isabs(path)):
        return ""
    return os.path.normpath(os.path.join(folder, path))


class Shell:
    """What a shell keeps from one command to the next."""

    def __init__(self, folder: str, root: str) -> None:
        self.found: list[Command] = []
        self.root = root
        self.variables = {"PWD": folder, "HOME": os.path.expanduser("~")}
        self.functions: dict[str, str] = {}
        self.pushed: list[str] = []
        self.budget = Budget()

    def read(self, script: str) -> None:
        """Run each command of a script, such as a function's body. `script.py` knows how."""
        raise NotImplementedError

    def run(self, words: list[str], lead: list[str], stdin: str) -> Command:
        """Note a command and all that it starts, and give the innermost."""
        self.budget.spend(sum(map(len, words)) + WORD_COST * (len(words) + len(lead)))
        first = next((at for at, word in enumerate(words) if not is_assignment(word)), len(words))
        assigned, words = words[:first], words[first:]
        command = Command(words, self.variables["PWD"], lead + assigned, stdin)
        self.found.append(command)
        if not words or words[0] in DECLARES:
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
                self.budget.spend(len(outer))
                self.variables = dict(outer)
            if launch.folder:
                self.variables["PWD"] = absolute(launch.folder, command.folder)
            self.budget.depth += 1
            if launch.script:
                self._assign(command.lead)
                self._set_arguments(launch.words[1:])
                self.read(launch.script)
            elif launch.words:
                lead = command.lead + command.words[: max(len(command.words) - len(launch.words), 1)]
                inner = self.run(launch.words, lead, command.stdin)
            self.budget.depth -= 1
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
        self.variables["@"] = WORD_BREAK.join(arguments)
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
