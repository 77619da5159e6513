"""What hooks run, the formats that they share with the rest, and the table of events.

Standard library only, and little of that: `re`, `json`, `typing` and `pathlib` each cost a good part
of the interpreter's own start-up, which the user waits for on every turn. For the same reason, a module
that only some runs need is imported where it is used, and what every run needs is in this folder itself.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Json = dict[str, "Any"]

FOLDER_VARIABLE = "CLAUDE_PROJECT_DIR"
PLUGIN_VARIABLE = "COMPILE_WIKI_PLUGIN"  # Set for a hook that the Claude Code plugin has started.
GUARDS_FILE = "guards-{}.json"  # For an event, in a project's folder. It exists only if guards need it.


class Event:
    """`timeout` is in seconds. `shell_handler` takes the place of `handler` when the tool is a shell."""

    def __init__(self, *, timeout: int, handler: str = "", shell_handler: str = "") -> None:
        self.timeout, self.handler, self.shell_handler = timeout, handler, shell_handler


# To add an event, add a row here and its handler to `events/`. With no handler, it is queued for the worker.
EVENTS = {
    "SessionStart": Event(timeout=10, handler="session_start"),
    "UserPromptSubmit": Event(timeout=5, handler="prompt"),
    "PostToolUse": Event(timeout=5, handler="file_used", shell_handler="command_passed"),
    "PostToolUseFailure": Event(timeout=5, handler="command_failed"),
    "SubagentStart": Event(timeout=5, handler="subagent_start"),
    "Stop": Event(timeout=10),
    "PreCompact": Event(timeout=10),
    "SessionEnd": Event(timeout=10),
}
GUARDED_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure", "Stop")
# Registered only once there is a guard, since every call of a shell or an editor waits for it.
GUARD_EVENT = "PreToolUse"
GUARD_EVENTS = {GUARD_EVENT: Event(timeout=5)}
