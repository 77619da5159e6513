"""What hooks must know of Gemini CLI, where it differs from Claude Code."""

import os
from _json import encode_basestring_ascii as quoted

from compile_wiki.hook import claude_code

SHELL, EDITORS, READER = "run_shell_command", ("replace", "write_file"), "read_file"
# What the client puts after a command's output, a line each.
_TRAILERS = ("Exit Code: ", "Signal: ", "Background PIDs: ", "Process Group PGID: ", "Error: (none)")
_INTERRUPTED = ("130", "137", "143")
_THEIR_NAMES = {
    "UserPromptSubmit": "BeforeAgent",
    "PostToolUse": "AfterTool",
    "PostToolUseFailure": "AfterTool",
}
# Quotes inside a message are escaped, so only the client can have written these.
_COMPRESSED = (b'"text":"<state_snapshot>', b'"text":"Got it. Thanks for the additional context!"')
_REWOUND = b'{"$rewindTo":'
_OPENING, _CLOSING = "<compiled-memory>", "</compiled-memory>"


class Payload(claude_code.Payload):
    can_ask = False  # Without a terminal, a question ends the run, and a hook cannot tell if there is one.
    # It is lost on `/clear` and on compression. Without a terminal it is put before the first prompt,
    # which the client then leaves out when the session is resumed.
    keeps_start_context = False

    def __init__(self, raw: bytes = b"{}") -> None:
        super().__init__(raw)
        self.is_from_shell = self._fields.get("tool_name") == SHELL
        if self.prompt.startswith("<hook_context>"):  # Another hook's start-up context.
            self.prompt = self.prompt.partition("</hook_context>")[2]
        self._response = self._fields.get("tool_response") or {}
        result = self._response.get("llmContent") if self.is_from_shell else ""
        self._output, self._exit_code = shell_result(result if isinstance(result, str) else "")
        self.error = self._output if self._exit_code else ""

    def event(self, registered: str) -> str:
        if registered != "PostToolUse":
            return registered
        if self._exit_code:
            return "PostToolUseFailure"
        return "" if self._response.get("error") else registered

    def folder(self) -> str:
        return super().cwd()

    def cwd(self) -> str:
        """Each command starts anew where the session did, unless it names a folder."""
        folder = self._fields.get("tool_input", {}).get("dir_path") if self.is_from_shell else ""
        return os.path.join(self.folder(), folder) if folder else self.folder()

    def is_from_background_task(self) -> bool:
        return self.prompt.startswith((_OPENING, "Background execution update:"))

    def output(self) -> str:
        return self._output if self._exit_code == 0 else ""

    def file(self) -> str:
        return os.path.normpath(os.path.join(self.folder(), super().file()))

    def has_finished(self) -> bool:
        return not self.is_from_shell or self._exit_code is not None

    def lines_read(self) -> slice:
        tool_input = self._fields.get("tool_input", {})
        first, last = tool_input.get("start_line"), tool_input.get("end_line")
        return slice(
            max(first - 1, 0) if isinstance(first, int) else 0, last if isinstance(last, int) else None
        )

    def lost_context(self, offset: int) -> tuple[bool, int]:
        """The event for compression comes before every call to the model, so the transcript tells."""
        try:
            with open(self.transcript, "rb") as file:
                file.seek(offset)
                added = file.read()
        except OSError:
            return False, offset
        self.is_compacted = any(sign in added for sign in _COMPRESSED)
        return self.is_compacted or _REWOUND in added, offset + len(added)

    def refusal(self, event: str, reason: str, *, ask: bool = False) -> str:
        if event == "Stop":  # The reason is recorded as a prompt, and only the tags show that it is ours.
            reason = f"{_OPENING}\n{reason}\n{_CLOSING}"
        return '{"decision": "deny", "reason": ' + quoted(reason) + "}"

    def answer(self, event: str, context: str, notice: str) -> str:
        return super().answer(_THEIR_NAMES.get(event, event), context, notice)


def shell_result(result: str) -> tuple[str, int | None]:
    """A command's output and exit code. It has no code if it never ran, was stopped or still runs."""
    text = result.strip().removeprefix("<untrusted_context>").removesuffix("</untrusted_context>").strip()
    if not text.startswith(("Output: ", "Command: ", "Tool output was too large", "Output too large")):
        return "", None
    fields: dict[str, str] = {}
    while (parts := text.rpartition("\n"))[2].startswith(_TRAILERS):
        name, _, value = parts[2].partition(": ")
        fields.setdefault(name, value)
        text = parts[0]
    code = fields.get("Exit Code", "0")
    if fields.get("Signal", "(none)") not in ("(none)", "0") or code in _INTERRUPTED or not code.isdecimal():
        return "", None
    output = text.partition("Output: ")[2] or text
    return "" if output == "(empty)" else output, int(code)
