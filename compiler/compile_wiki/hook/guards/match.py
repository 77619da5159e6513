"""Whether a tool call breaches a guard. It runs no command, reads no file, and knows no agent's formats."""

import os
import time

from compile_wiki.hook import Json
from compile_wiki.hook.guards import content
from compile_wiki.hook.guards.arguments import Arguments, family
from compile_wiki.hook.guards.globs import covers, fits
from compile_wiki.hook.guards.writes import MOST_WRITES, Write, writes_of
from compile_wiki.hook.shell.script import commands
from compile_wiki.hook.shell.state import Command, absolute

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

LONGEST_ANSWER = 200
SECONDS_FOR_PATTERNS = 1  # For all of one call's. The rest are not tried.
_NO_SUBCOMMANDS = ("make", "just", "rm", "cat", "cp", "mv", "touch", "chmod", "kill", "pkill", "killall")
_TAKE_NO_VALUE = ("-q", "-v", "-y", "--quiet", "--silent", "--verbose", "--yes", "--debug", "--global")
# After a flag, these are still a subcommand and not the flag's value.
_SUBCOMMANDS = ("run", "exec", "help", "show", "list", "view", "info", "search", "get", "config", "pip")


class ToolCall:
    """A shell command, or `writes` as (path, old text, new text). `passed` is false for a call that failed.

    `branch_of` names the branch that is checked out at a path. Without it, no guard for a branch fires.
    Make one for each call and use it for every guard, since it keeps what was read from the command.
    """

    def __init__(
        self,
        command: str = "",
        cwd: str = "",
        writes: list[tuple[str, str, str]] | None = None,
        passed: bool = True,
        branch_of: "Callable[[str], str] | None" = None,
    ) -> None:
        self.command, self.cwd, self.writes, self.passed = command, cwd, writes or [], passed
        self.branch_of = branch_of
        self.slow_patterns: list[str] = []  # Those that ran out of time, and so did not match.
        self.seconds_on_patterns = 0.0
        self._readings: dict[str, _Reading] = {}

    def reading(self, root: str) -> "_Reading":
        if root not in self._readings:
            self._readings[root] = _Reading(self, root)
        return self._readings[root]


class _Reading:
    """What a call does. `steps` has each command with its writes, and None for a tool that is no shell."""

    def __init__(self, call: ToolCall, root: str) -> None:
        cwd = call.cwd or root
        edits = [Write(os.path.normpath(os.path.join(cwd, path)), old, new) for path, old, new in call.writes]
        self.steps: list[tuple[Command | None, list[Write]]] = [(None, edits)] if call.passed else []
        self.by_program: dict[str, list[Command]] = {}
        self._arguments: dict[Command, Arguments] = {}
        room = MOST_WRITES
        for command in commands(call.command, cwd, root) if call.command else ():
            writes = writes_of(command)[:room] if room else []
            room -= len(writes)
            self.steps.append((command, writes))
            self.by_program.setdefault(family(command.program), []).append(command)
        # The writes inside the project, each with its path from the root.
        self.inside = {
            write: path
            for _, writes in self.steps
            for write in writes
            if (path := _relative(write.path, root))
        }

    def arguments(self, command: Command) -> Arguments:
        if command not in self._arguments:
            self._arguments[command] = Arguments(command.program, command.words[1:])
        return self._arguments[command]


def breach(guard: Json, call: ToolCall, root: str) -> str:
    """What in the call matches the guard, or "".

    For a `before` guard that is the commit or push, which is a breach only if `unchecked` finds a change.
    """
    reading, kind = call.reading(root), guard["kind"]
    if kind == "command":
        found = matching_commands(guard, reading)
        return _quoted([one for one in found if _is_on_branch(guard, call, _folder(one, reading), root)])
    if kind == "before":
        return _quoted(_occasions(guard, reading, root))
    for write, path in reading.inside.items():
        if kind == "path":
            is_covered = guard["paths"] and covers(guard["paths"], path, write.is_tree)
            if is_covered and _is_on_branch(guard, call, write.path, root):
                return path
        elif write.new and covers(guard.get("paths") or [], path) and (line := _added(guard, call, write)):
            return f"{path}: {line}"[:LONGEST_ANSWER]
    return ""


def unchecked(guard: Json, earlier: list[ToolCall], root: str, call: ToolCall | None = None) -> str:
    """A changed file that a `before` guard's command has not passed on since, or "".

    `earlier` are the session's calls, oldest first. `call` is the one about to run, or None at a turn's end.
    It gives "" unless that is the guard's occasion. In `make check && git commit`, the check counts.
    """
    occasions = _occasions(guard, call.reading(root), root) if call else []
    if not occasions and (call or guard["before"] != "stop"):
        return ""
    changed = ""
    for one in [*earlier, call] if call else earlier:
        reading = one.reading(root)
        checks = matching_commands(guard, reading) if one.passed else []
        for command, writes in reading.steps:
            if changed and one is call and command in occasions:
                return changed
            for write in writes:
                path = reading.inside.get(write)
                if path and covers(guard.get("paths") or [], path, write.is_tree):
                    changed = path
            if command in checks:
                changed = ""
    return "" if call else changed


def _quoted(found: list[Command]) -> str:
    return " ".join(found[0].words)[:LONGEST_ANSWER] if found else ""


def _relative(path: str, root: str) -> str:
    top = os.path.join(root, "")
    if os.path.join(path, "") == top:
        return "."
    return path[len(top) :].replace(os.sep, "/") if path.startswith(top) else ""


def _added(guard: Json, call: ToolCall, write: Write) -> str:
    """The added line that the guard's pattern matches, or "". The search is charged to the call's time."""
    if guard["pattern"] in call.slow_patterns or call.seconds_on_patterns > SECONDS_FOR_PATTERNS:
        return ""
    start = time.monotonic()
    try:
        return content.added(guard["pattern"], write.old, write.new)
    except content.TooSlow:
        call.slow_patterns.append(guard["pattern"])
        return ""
    finally:
        call.seconds_on_patterns += time.monotonic() - start


def _is_on_branch(guard: Json, call: ToolCall, path: str, root: str) -> bool:
    """Whether the guard is for every branch, or for the one that the project is surely on at `path`."""
    if not guard.get("branch"):
        return True
    if not call.branch_of or not _relative(path, root):
        return False
    reading = call.reading(root)
    for command in reading.by_program.get("git", ()):
        if reading.arguments(command).operands[:1] in (["checkout"], ["switch"]):
            return False  # As in `git switch -c fix && git commit`.
    return bool(call.branch_of(path) == guard["branch"])


def _folder(command: Command, reading: _Reading) -> str:
    """Where the command works, or "" if only running the line would tell."""
    if command.program != "git":
        return command.folder
    return absolute(reading.arguments(command).value("-C") or ".", command.folder)


def _occasions(guard: Json, reading: _Reading, root: str) -> list[Command]:
    """The project's own commits or pushes, whichever the guard waits for."""
    found = []
    for command in reading.by_program.get("git", ()):
        arguments = reading.arguments(command)
        if arguments.operands[:1] == [guard["before"]] and not arguments.flags & {"--dry-run", "--help"}:
            folder = _folder(command, reading)
            if not folder or _relative(folder, root):
                found.append(command)
    return found


def matching_commands(guard: Json, reading: _Reading) -> list[Command]:
    """The call's commands that are the guard's."""
    if not reading.by_program:
        return []
    words, variables = _words_and_variables(guard["command"])
    program = words[0].rpartition("/")[2] if words else ""
    candidates = reading.by_program.get(family(program))
    if not program or not candidates:
        return []
    if program == "git" and words[1:] and words[1].isalpha():  # Most guards are ruled out here, cheaply.
        candidates = [command for command in candidates if words[1] in command.words]
    if words == ["python"]:  # Such a rule asks for `python3`.
        candidates = [command for command in candidates if command.program == program]
    elif program != family(program):
        candidates = [command for command in candidates if command.program.startswith(program)]
    if not candidates:
        return []
    wanted = Arguments(program, words[1:])
    return [
        command
        for command in candidates
        if _has(reading.arguments(command), wanted)
        and all(variable in command.lead for variable in variables)
        and not any(
            _is_given(word, command, reading.arguments(command)) for word in guard.get("without") or ()
        )
    ]


def _words_and_variables(typed: str) -> tuple[list[str], list[str]]:
    """Of a guard's command. Most are plain words, and need no shell reader."""
    words = typed.split()
    if words and "=" not in words[0] and not any(mark in typed for mark in "'\"\\"):
        return words, []
    found = commands(typed)
    return (found[0].words, found[0].lead) if found else ([], [])


def _has(given: Arguments, wanted: Arguments) -> bool:
    """Whether the call has all of the guard's flags, and its subcommands and other operands in order."""
    if "--help" in given.flags and "--help" not in wanted.flags:
        return False
    # In `pytest -n auto`, `auto` may be the flag's value. If the call has the two together, that will do.
    pairs = {at: f"{flag}={wanted.operands[at]}" for at, flag in wanted.follows.items()}
    if not wanted.flags.difference(pairs.values()) <= given.flags:
        return False
    at = 0
    for number, word in enumerate(wanted.operands):
        if number and pairs.get(number) in given.flags:
            continue
        if given.program in _NO_SUBCOMMANDS or any(mark in word for mark in "./*"):
            if not any(fits(_plain_path(word), _plain_path(other)) for other in given.operands[at:]):
                return False
            continue
        while given.operands[at : at + 1] != [word]:
            if not _may_be_value(given, at):
                return pairs.get(number) in given.flags and len(wanted.operands) == 1
            at += 1
        at += 1
    return True


def _may_be_value(given: Arguments, at: int) -> bool:
    """Whether an operand may be the value of an option that is not known, as in `helm -n web delete`."""
    if at not in given.follows or given.follows[at] in _TAKE_NO_VALUE or given.program == "git":
        return False
    return given.operands[at] not in _SUBCOMMANDS


def _plain_path(word: str) -> str:
    return word.removeprefix("./").rstrip("/") or word[:1]


def _is_given(word: str, command: Command, given: Arguments) -> bool:
    """Whether the command has a flag, an operand, or a launcher or variable in front, such as `uv run`."""
    if word.startswith("-"):
        # An unknown `-d` may well be short for `--draft`, and in doubt a call goes through.
        if word.startswith("--") and f"-{word[2:3]}" in given.flags:
            return True
        flags = given.spelled(word)
        return bool(flags) and flags <= given.flags
    return word in given.operands or f" {word} " in f" {' '.join(command.lead)} "
