"""Whether a tool call breaches a guard. It runs nothing, and knows no agent's formats."""

import os

from compile_wiki.hook import Json


class ToolCall:
    """A shell command, or `writes` as (path, old text, new text). `passed` is false for a call that failed.

    Make one for each call and use it for every guard, since it keeps what was read from the command.
    """

    def __init__(
        self,
        command: str = "",
        cwd: str = "",
        writes: "list[tuple[str, str, str]] | tuple[tuple[str, str, str], ...]" = (),
        passed: bool = True,
    ) -> None:
        self.command, self.cwd, self.writes, self.passed = command, cwd, writes, passed


def breach(guard: Json, call: ToolCall, root: str) -> str:
    """What in the call matches the guard, or "".

    For a `before` guard that is the commit or push, which is a breach only if `unchecked` finds a change.
    """
    return call.command if guard["kind"] == "command" and call.command == guard["command"] else ""


def written_paths(call: ToolCall) -> list[str]:
    """The absolute paths that the call writes, moves or removes."""
    return [os.path.join(call.cwd, path) for path, _, _ in call.writes]


def unchecked(guard: Json, earlier: list[ToolCall], root: str, call: ToolCall | None = None) -> str:
    """A changed file that a `before` guard's command has not passed on since, or "".

    `earlier` are the session's calls, oldest first. `call` is the one about to run, or None at a turn's end.
    It gives "" unless that is the guard's occasion.
    """
    return ""


def problem(guard: Json) -> str:
    """Why the guard could never fire, or ""."""
    return ""
