"""What hooks, and the layers below `agents`, must know of Claude Code.

A hook's input and output are in this file, since each further module would delay every hook.
`json` is imported late, because the hooks that only queue work never need it.
"""

import os

FOLDER_VARIABLE = "CLAUDE_PROJECT_DIR"


class Payload:
    """What Claude Code tells a hook. A field that the event does not have is empty."""

    def __init__(self, raw: bytes = b"{}") -> None:
        import json

        self._fields = fields = dict(json.loads(raw))
        self.session: str = fields.get("session_id", "")
        self.agent: str = fields.get("agent_id", "")
        self.transcript: str = fields.get("transcript_path", "")
        self.prompt: str = fields.get("prompt", "")
        self.error: str = fields.get("error", "")
        self.is_interrupted = bool(fields.get("is_interrupt"))
        self.is_resumed: bool = fields.get("source") == "resume"
        self.is_compacted: bool = fields.get("source") == "compact"

    def is_from_background_task(self) -> bool:
        return self.prompt.lstrip().startswith("<task-notification>")

    def command(self) -> str:
        return str(self._fields.get("tool_input", {}).get("command", ""))

    def file(self) -> str:
        tool_input: dict[str, str] = self._fields.get("tool_input", {})
        return tool_input.get("file_path") or tool_input.get("notebook_path", os.sep)


def launch_folder(raw: bytes) -> str:
    """Where the session was started. The payload's `cwd` is second best: it follows the agent's `cd`."""
    return os.environ.get(FOLDER_VARIABLE) or Payload(raw)._fields["cwd"]


def session_and_transcript(raw: bytes) -> tuple[str, str]:
    """The session's id and its transcript's path, from a hook's input that was queued."""
    payload = Payload(raw)
    return str(payload.session), str(payload.transcript)


def answer(event: str, context: str, notice: str) -> str:
    """What a hook prints to give `context` to the model and `notice` to the user."""
    import json

    output: dict[str, object] = {}
    if context:
        output["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": context}
    if notice:
        output["systemMessage"] = f"compile-wiki: {notice}"
    return json.dumps(output) if output else ""  # ASCII, so that no code page can garble it.
