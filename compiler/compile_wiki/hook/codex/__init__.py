"""Codex's hook input and output, where they differ from Claude Code's."""

import os

from compile_wiki.hook import claude_code
from compile_wiki.hook.shared.fast_json import parse_object

TAIL_BYTES = (2**16, 2**22)  # A command's record is among the last, but it holds the whole output.
MOST_FILES = 5
KILLED = (-1, 130, 137, 143)


class Payload(claude_code.Payload):
    can_ask = False  # It would run the call.
    drops_repeated_context = False
    most_bytes = 10_000

    def __init__(self, raw: bytes = b"{}") -> None:
        super().__init__(raw)
        self.transcript = self.transcript or ""  # It is null in a session that is not saved.
        self._read: list[tuple[str, slice]] = []
        self._writes: list[tuple[str, str, str]] = []
        if "*** Begin Patch" in self.command():
            from compile_wiki.hook.codex.patch import patch_in, writes_of

            folder, patch = patch_in(self.command()) if self.is_from_shell else ("", self.command())
            self._writes = writes_of(patch, os.path.join(self.cwd(), folder))
            self.is_from_shell = self.is_from_shell and not self._writes

    def event(self, registered: str) -> str:
        """One event follows every command. Only the transcript tells if it failed, or just read files."""
        if registered != "PostToolUse" or not self.is_from_shell:
            return registered
        record = _record_of(self._fields.get("tool_use_id", ""), self.transcript)
        if not record:  # The session is not saved, or an older version records it in another way.
            self.knows_exit_code = False
            return registered
        if exit_code := _exit_code(record):
            self.error, self.is_interrupted = self.output(), exit_code in KILLED
            return "PostToolUseFailure"
        if b'{"type":"read",' in record:
            self._read = _files_read(record)
            self.is_from_shell = not self._read
        return registered

    def folder(self) -> str:
        return self.cwd()

    def output(self) -> str:
        return str(self._fields.get("tool_response") or "")

    def by_file(self) -> list[claude_code.Payload]:
        parts: list[claude_code.Payload] = []
        for file in list(dict.fromkeys(one[0] for one in [*self._read, *self._writes]))[:MOST_FILES]:
            part = Payload()
            part._fields, part.session, part.agent = self._fields, self.session, self.agent
            part._read = [one for one in self._read if one[0] == file]
            part._writes = [one for one in self._writes if one[0] == file]
            parts.append(part)
        return parts

    def file(self) -> str:
        return os.path.join(self.cwd(), (self._writes or self._read)[0][0])

    def lines_read(self) -> slice:
        return self._read[0][1]

    def changes(self) -> list[tuple[str, str]]:
        return [(old, new) for _, old, new in self._writes]

    def writes(self) -> list[tuple[str, str, str]]:
        return self._writes

    def answer(self, event: str, context: str, notice: str) -> str:
        return super().answer(event.removesuffix("Failure"), context, notice)


def _record_of(call: str, transcript: str) -> bytes:
    """The line that records a command's end, or nothing."""
    if not call or not os.path.isfile(transcript):
        return b""
    with open(transcript, "rb") as file:
        size = file.seek(0, os.SEEK_END)
        for length in TAIL_BYTES:
            file.seek(max(size - length, 0))
            tail = file.read()
            at = tail.rfind(f'"CommandExecution","id":"{call}"'.encode())
            if at >= 0 and (start := tail.rfind(b"\n", 0, at)) >= 0 and (end := tail.find(b"\n", at)) >= 0:
                return tail[start + 1 : end]
    return b""


def _exit_code(record: bytes) -> int:
    """Quotes are escaped within the record's texts, so they cannot hold the key."""
    number = record.partition(b'"exit_code":')[2][:20].partition(b",")[0].rstrip(b"}")
    return int(number) if number.isdigit() else -1


def _files_read(record: bytes) -> list[tuple[str, slice]]:
    """Each file with the lines that were shown, if the client found that the command only looks."""
    steps = parse_object(record)["payload"]["item"]["parsed_cmd"]
    if any(step["type"] == "unknown" for step in steps):
        return []
    return [(step["path"], _lines_shown(step["cmd"])) for step in steps if step["type"] == "read"]


def _lines_shown(command: str) -> slice:
    """As in `sed -n '10,80p' FILE`, which is how the models read part of a file."""
    for word in command.split():
        first, _, last = word.strip("'\"").removesuffix("p").partition(",")
        if first.isdecimal() and last.isdecimal():
            return slice(max(int(first) - 1, 0), int(last))
    return slice(None)
