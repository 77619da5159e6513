"""Read what a Claude Code transcript has gained since the last reading."""

import os
import re
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from compile_wiki.agents.claude_code import speech, tools
from compile_wiki.agents.claude_code.tools import Call
from compile_wiki.core.learning import fingerprint
from compile_wiki.core.text.dates import timestamp
from compile_wiki.core.text.lines import clip
from compile_wiki.sources.builder import DigestBuilder, State
from compile_wiki.sources.digest import Digest
from compile_wiki.sources.failures import is_hidden_failure
from compile_wiki.sources.records import Record, Records, mapping, mark, moment, string, text_of
from compile_wiki.sources.source import Cursor, Pauses, Redact

NO_TYPE = "record with no type"
NO_MESSAGE = "message of an unknown shape"
_BOOKKEEPING = frozenset(
    """agent-color agent-name agent-setting ai-title api-request api-request-blob api-request-route
    api-request-shape atis-latch call-started cost-state custom-title declined-call file-history-snapshot
    last-prompt mode permission-mode pr-link progress summary system tag tools-used
    worktree-state""".split()  # noqa: SIM905
)
_MAX_WAITING = 50  # Tool calls without a result, and queued prompts.
_MAX_KINDS_OF_PROBLEM = 20
_NAME = re.compile(r"[\w-]{1,64}", re.ASCII)
_SLASH_COMMAND = re.compile(r"/[\w:-]+(?:\s|$)")
_NEVER_RAN = re.compile(
    r"<tool_use_error>|Permission (?:to use|for this)|\w+:\w+ hook|Exit code 1(?:30|37|43)\b"
    r"|[^\n]{0,200}(?:requires? approval|requested permissions|auto mode|was blocked)"
)


def read_transcript(path: Path, cursor: Cursor, redact: Redact, root: Path, pauses: Pauses = ()) -> Digest:
    with path.open("rb", buffering=2**18) as file:
        offset = cursor.get("offset", 0)
        if offset and cursor.get("mark") != mark(file, offset):
            cursor, offset = {}, 0
        modified = timestamp(datetime.fromtimestamp(os.fstat(file.fileno()).st_mtime, UTC))
        state = _State(**cursor.get("state", {"at": modified, "session": clip(path.stem, 64)}))
        reading = _Reading(state, redact, root, pauses)
        records = Records(file, offset, reading.digest.unreadable)
        for record in records:
            reading.take(record, records.offset)
        digest = reading.finish()
        digest.cursor = {"offset": records.offset, "mark": mark(file, records.offset), "state": asdict(state)}
    return digest


@dataclass
class _State(State):
    has_task: bool = False  # The client starts some subagents only to fill its cache.
    calls: dict[str, Any] = field(default_factory=dict)
    queued: list[str] = field(default_factory=list)  # Hashes of the prompts that may be recorded again.


class _Reading(DigestBuilder):
    state: _State

    def __init__(self, state: _State, redact: Redact, root: Path, pauses: Pauses) -> None:
        super().__init__(state, redact, root)
        self.pauses = pauses
        # Most calls are never needed again, so they are redacted only when they are.
        self.calls: dict[str, Record | Call] = {id: Call(*call) for id, call in state.calls.items()}
        self.queued: dict[str, list[str]] = {key: [] for key in state.queued}
        self.place: tuple[object, ...] = ()
        self.record: Record = {}
        self.offset = 0

    def take(self, record: Record, offset: int) -> None:
        self.record, self.offset, self.count = record, offset, 0
        self.state.at = moment(record.get("timestamp")) or self.state.at
        if self.pauses and any(start <= self.state.at < end for start, end in self.pauses):
            return
        kind = string(record.get("type")).lower()
        if kind in ("user", "assistant"):
            self._locate()
            self._message(kind, mapping(record.get("message")))
        elif kind == "attachment":
            attachment = mapping(record.get("attachment"))
            if attachment.get("type") == "queued_command" and speech.is_persons(attachment):
                self._locate()
                self._prompt(text_of(attachment.get("prompt")), may_recur=True)
        elif kind == "queue-operation":
            if record.get("operation") == "enqueue":
                self._locate()
                self._enqueue(text_of(record.get("content")))
        elif kind not in _BOOKKEEPING:
            named = _NAME.fullmatch(kind) and len(self.digest.unreadable) < _MAX_KINDS_OF_PROBLEM
            unknown = f"unknown record type {self.redact(kind)}" if named else "unknown record type"
            self.digest.unreadable[unknown if kind else NO_TYPE] += 1

    def finish(self) -> Digest:
        self.state.calls = {id: list(self._summary(call)) for id, call in self.calls.items()}
        self.state.queued = list(self.queued)
        return super().finish()

    def _locate(self) -> None:
        record = self.record
        self.in_subagent = record.get("isSidechain") is True
        place = session, branch, cwd = record.get("sessionId"), record.get("gitBranch"), record.get("cwd")
        if place != self.place:
            self.place = place
            self.move_to(string(session), branch, string(cwd))

    def _message(self, kind: str, message: Record) -> None:
        content = message.get("content")
        if isinstance(content, str):
            content = [{"type": "text", "text": content}]
        if not isinstance(content, list):
            self.digest.unreadable[NO_MESSAGE] += 1
            return
        for block in content:
            match kind, mapping(block).get("type"):
                case "assistant", "tool_use":
                    _keep_waiting(self.calls, string(block.get("id"))[:100], block)
                case "user", "tool_result":
                    self._result(block)
                case "assistant", "text" if isinstance(block.get("text"), str):
                    self._reply(block["text"], message)
                case "user", "text" if isinstance(block.get("text"), str):
                    if self.in_subagent:
                        self.state.has_task = block["text"] != "Warmup"
                    elif speech.is_persons(self.record):
                        self._prompt(block["text"])
                case _, "text" | None:
                    self.digest.unreadable[NO_MESSAGE] += 1

    def _reply(self, text: str, message: Record) -> None:
        if message.get("model") == "<synthetic>" or self.record.get("isApiErrorMessage"):
            return
        if not self.in_subagent or (message.get("stop_reason") == "end_turn" and self.state.has_task):
            self.agent_said(text)

    def _enqueue(self, prompt: str) -> None:
        """Add a prompt typed mid-turn. This may be its only record, or a copy with a uuid may replace it."""
        lead, text = speech.typed(prompt)
        if text and not _SLASH_COMMAND.match(text) and (key := fingerprint(text)) not in self.queued:
            _keep_waiting(self.queued, key, self.person_said(lead, text))

    def _prompt(self, prompt: str, may_recur: bool = False) -> None:
        lead, text = speech.typed(prompt)
        if command := speech.shell_input(prompt):
            self.person_ran(command)
        elif text and not self.in_subagent:
            key = fingerprint(text)
            # The client may join several queued prompts into one.
            parts = [text] if key in self.queued or not self.queued else text.split("\n")
            self.person_said(lead, "\n".join(part for part in parts if not self._was_given(part)))
            if may_recur:
                _keep_waiting(self.queued, key, [])

    def _was_given(self, text: str) -> bool:
        """Whether an earlier reading already returned this prompt, from its queued copy.

        A queued copy from this reading is dropped instead, because a fork keeps only the copy with a uuid.
        """
        ids = self.queued.pop(fingerprint(text), None)
        for id in ids or ():
            self.lines.pop(id, None)
        return ids == []

    def _result(self, block: Record) -> None:
        call = self.calls.pop(string(block.get("tool_use_id"))[:100], None)
        tool = call.tool if isinstance(call, Call) else string(mapping(call).get("name"))
        if block.get("is_error"):
            self._error(self._summary(call or {}), text_of(block.get("content")))
        elif call and tool in tools.EDITORS:
            file = call.subject if isinstance(call, Call) else self.redact(tools.file_of(call))
            # Only an open failure needs the gist, which takes time to redact.
            self.file_edited(file, self._summary(call).gist if self.open else "")
        elif call and tool in tools.SHELLS:
            output = text_of(block.get("content"))
            command = call.subject if isinstance(call, Call) else tools.command_of(call)
            if is_hidden_failure(command[: tools.MAX_COMMAND], output):
                self.command_failed(self._summary(call).subject, output)
            elif self.open and not (ran := self._summary(call)).background:
                self.command_passed(ran.subject, output)
        elif tool in ("AskUserQuestion", "") and not self.in_subagent:
            for question, answer in speech.answers(self.record, text_of(block.get("content"))):
                self.person_answered(question, answer)

    def _error(self, call: Call, output: str) -> None:
        never_ran = self.record.get("toolDenialKind") or _NEVER_RAN.match(output)
        if speech.is_rejection(self.record, output):
            subject = self.relative(call.subject) if call.tool in tools.EDITORS else call.subject
            self.person_rejected(call.tool, subject, speech.rejection_reason(self.record, output))
        elif call.tool in tools.SHELLS and not never_ran:
            self.command_failed(call.subject, output)

    def _summary(self, call: Record | Call) -> Call:
        return call if isinstance(call, Call) else tools.summarise(call, self.redact)

    def record_id(self) -> str:
        uuid = string(self.record.get("uuid"))
        if not _NAME.fullmatch(uuid):
            when = moment(self.record.get("timestamp")) or f"{self.state.session}@{self.offset}"
            content = self.record.get("content") or mapping(self.record.get("message")).get("content")
            uuid = fingerprint(uuid or when, string(self.record.get("type")), text_of(content))
        return uuid


def _keep_waiting(waiting: dict[str, Any], key: str, value: object) -> None:
    waiting[key] = value
    if len(waiting) > _MAX_WAITING:
        del waiting[next(iter(waiting))]
