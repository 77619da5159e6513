"""The events that we hook into. To add one, add a row to `EVENTS` and its handler's file to this folder.

A handler is a module with `handle(call)`, which returns the context for the model and a notice for the
user. It is imported only when its event fires. An event with no handler is queued for the worker.
"""

from compile_wiki.hook.claude_code import Payload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Event:
    """`timeout` is in seconds, and `matcher` names the tools that the event fires for."""

    def __init__(self, *, timeout: int, handler: str = "", matcher: str = "") -> None:
        self.timeout, self.handler, self.matcher = timeout, handler, matcher


EVENTS = {
    "SessionStart": Event(timeout=10, handler="session_start"),
    "UserPromptSubmit": Event(timeout=5, handler="prompt"),
    "PostToolUse": Event(timeout=5, handler="file_used", matcher="Read|Edit|MultiEdit|Write|NotebookEdit"),
    "PostToolUseFailure": Event(timeout=5, handler="command_failed", matcher="Bash|PowerShell"),
    "SubagentStart": Event(timeout=5, handler="subagent_start"),
    "Stop": Event(timeout=10),
    "PreCompact": Event(timeout=10),
    "SessionEnd": Event(timeout=10),
}


class Call:
    """What a handler is given. `folder` is where the session was started, which may be a worktree."""

    def __init__(
        self, home: str, project: str, folder: str, settings: "dict[str, Any]", payload: Payload
    ) -> None:
        self.home, self.project, self.folder = home, project, folder
        self.settings, self.payload = settings, payload
