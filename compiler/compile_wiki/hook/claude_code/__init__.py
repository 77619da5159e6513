"""What hooks, and the layers below `agents`, must know of Claude Code.

A hook's input and output are in this file, since each further module would delay every hook.
"""

import os
from _json import encode_basestring_ascii as quoted  # ASCII, so that no code page can garble it.

from compile_wiki.hook import FOLDER_VARIABLE
from compile_wiki.hook.shared.fast_json import parse_object

COMMAND_PREFIX = "compile-wiki:"  # Of the plugin's commands.


class Payload:
    """What Claude Code tells a hook, and how to reply. A field that the event does not have is empty.

    Other clients took over these formats, so each `hook/<name>/` has a `Payload` that extends this one.
    """

    can_ask = True  # Whether the client can put a call to the user.
    keeps_start_context = True  # If not, that context is given with a prompt, and again when it is lost.
    drops_repeated_context = True  # On a resume, if the start-up context is the same as before.
    knows_exit_code = True
    most_bytes = 2**20  # Of one hook's context, in UTF-8.

    def __init__(self, raw: bytes = b"{}") -> None:
        self._fields = fields = parse_object(raw)
        self.session: str = fields.get("session_id", "")
        self.agent: str = fields.get("agent_id", "")
        self.transcript: str = fields.get("transcript_path", "")
        self.prompt: str = fields.get("prompt", "")
        self.error: str = fields.get("error", "")
        self.is_from_shell: bool = fields.get("tool_name") in ("Bash", "PowerShell")
        self.is_interrupted = bool(fields.get("is_interrupt"))
        self.is_resumed: bool = fields.get("source") == "resume"
        self.is_compacted: bool = fields.get("source") == "compact"
        self.is_prolonged = bool(fields.get("stop_hook_active"))  # A hook has kept this turn from ending.

    def event(self, registered: str) -> str:
        """Our name for what happened, or "" to do nothing. A client may have one event for two of ours."""
        return "" if self._is_from_another_client() else registered

    def _is_from_another_client(self) -> bool:
        """Cursor and Copilot run Claude Code's hooks too. We cannot read their tools or transcripts."""
        # Copilot adds a `timestamp`. Should Claude Code ever do so, its transcript still shows who it is.
        is_copilot = "timestamp" in self._fields and f"{os.sep}projects{os.sep}" not in str(self.transcript)
        return is_copilot or "cursor_version" in self._fields

    def folder(self) -> str:
        """Where the session started. `cwd` is second best, since it follows the agent's `cd`."""
        return os.environ.get(FOLDER_VARIABLE) or self.cwd()

    def lost_context(self, offset: int) -> tuple[bool, int]:
        """Whether context was dropped with no event, since the transcript had this size; and its size now."""
        return False, offset

    def is_from_background_task(self) -> bool:
        return self.prompt.lstrip().startswith("<task-notification>")

    def is_our_command(self) -> bool:
        return self.prompt.lstrip().startswith(f"/{COMMAND_PREFIX}")

    def slash_command(self) -> tuple[str, str]:
        """Which of our commands the user gave, and the text after it."""
        name, text = self._fields.get("command_name", ""), self._fields.get("command_args", "")
        return name.removeprefix(COMMAND_PREFIX), text.strip()

    def cwd(self) -> str:
        return str(self._fields["cwd"])

    def command(self) -> str:
        return str(self._fields.get("tool_input", {}).get("command", ""))

    def output(self) -> str:
        """What a command printed, if it exited with 0."""
        response = self._fields.get("tool_response")
        if not isinstance(response, dict) or response.get("interrupted"):
            return ""
        return f"{response.get('stdout', '')}\n{response.get('stderr', '')}"

    def by_file(self) -> list["Payload"]:
        """One for each file that the tool used, since some tools use several at once."""
        return [self]

    def file(self) -> str:
        tool_input: dict[str, str] = self._fields.get("tool_input", {})
        return tool_input.get("file_path") or tool_input.get("notebook_path", os.sep)

    def changes(self) -> list[tuple[str, str]]:
        """Each text that the tool replaced in the file, with what it wrote. Empty if it only read."""
        tool_input = self._fields.get("tool_input", {})
        return [
            (edit.get("old_string", ""), edit[field])
            for edit in tool_input.get("edits") or [tool_input]
            for field in ("new_string", "content", "new_source")
            if field in edit
        ]

    def writes(self) -> list[tuple[str, str, str]]:
        """The same with each change's file first, since some tools change several files at once."""
        return [(self.file(), old, new) for old, new in self.changes()]

    def replaces_whole_file(self) -> bool:
        return "content" in self._fields.get("tool_input", {})

    def has_finished(self) -> bool:
        """False for a command that was interrupted, or that goes on in the background."""
        response = self._fields.get("tool_response")
        if isinstance(response, dict) and (response.get("interrupted") or response.get("backgroundTaskId")):
            return False
        return not self._fields.get("tool_input", {}).get("run_in_background")

    def lines_read(self) -> slice:
        tool_input = self._fields.get("tool_input", {})
        offset, limit = tool_input.get("offset"), tool_input.get("limit")
        first = max(offset - 1, 0) if isinstance(offset, int) else 0
        return slice(first, first + limit if isinstance(limit, int) else None)

    def refusal(self, event: str, reason: str, *, ask: bool = False) -> str:
        """What a hook prints to refuse a tool call, a command or the end of a turn, or to `ask` about a call.

        There is no counterpart that allows a call, since that would skip the user's own permissions.
        """
        if event in ("Stop", "UserPromptExpansion"):
            return '{"decision": "block", "reason": ' + quoted(reason) + "}"
        decision = "ask" if ask else "deny"
        fields = {"hookEventName": event, "permissionDecision": decision, "permissionDecisionReason": reason}
        if ask:  # The reason for asking goes only to the user.
            fields["additionalContext"] = reason
        output = ", ".join(f'"{name}": {quoted(value)}' for name, value in fields.items())
        return '{"hookSpecificOutput": {' + output + "}}"

    def answer(self, event: str, context: str, notice: str) -> str:
        """What a hook prints to give `context` to the model and `notice` to the user."""
        fields = []
        if context:
            output = f'"hookEventName": {quoted(event)}, "additionalContext": {quoted(context)}'
            fields.append('"hookSpecificOutput": {' + output + "}")
        if notice:
            fields.append('"systemMessage": ' + quoted(f"compile-wiki: {notice}"))
        return "{" + ", ".join(fields) + "}" if fields else ""
