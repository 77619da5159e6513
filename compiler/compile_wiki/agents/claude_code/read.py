"""Read what a Claude Code transcript has gained since the last reading."""

import os
import re
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from compile_wiki.agents.claude_code import moves, speech, tools
from compile_wiki.agents.claude_code.tools import Call
from compile_wiki.agents.claude_code.turns import Turns
from compile_wiki.core.learning import Role, fingerprint
from compile_wiki.core.text.dates import written_at
from compile_wiki.core.text.lines import clip
from compile_wiki.hook.identity import checkout_of
from compile_wiki.sources.builder import DigestBuilder, State
from compile_wiki.sources.commands import MAX_COMMAND
from compile_wiki.sources.digest import Digest
from compile_wiki.sources.errors import is_hidden_failure
from compile_wiki.sources.failures import OpenFailures
from compile_wiki.sources.fields import Record, mapping, moment, string, text_of
from compile_wiki.sources.hunks import changes_in, shows_a_secret
from compile_wiki.sources.records import Records, cursor_at, keep_waiting, resumed
from compile_wiki.sources.source import ClosedTimes, Cursor, Redact, is_closed, never_closed

NO_TYPE = "record with no type"
NO_MESSAGE = "message of an unknown shape"
_KINDS_WITHOUT_SESSION = ("user", "assistant", "summary", "file-history-snapshot")
_MAX_KINDS_OF_PROBLEM = 20
_NAME = re.compile(r"[\w-]{1,64}", re.ASCII)
_SLASH_COMMAND = re.compile(r"/[\w:-]+(?:\s|$)")
_NEVER_RAN = re.compile(
    r"<tool_use_error>|Permission (?:to use|for this)|\w+:\w+ hook|Exit code 1(?:30|37|43)\b"
    r"|[^\n]{0,200}(?:requires? approval|requested permissions|auto mode|was blocked)"
)


def read_transcript(
    path: Path, cursor: Cursor, redact: Redact, root: Path, closed: ClosedTimes = never_closed
) -> Digest:
    with path.open("rb", buffering=2**18) as file:
        cursor, offset = resumed(file, cursor)
        modified = written_at(path)
        start = {"at": modified, "session": clip(path.stem, 64)}
        reading = whole = _Reading(_State(**cursor.get("state", start)), redact, root, closed)
        end = reading.read(file, offset)
        # A cursor does not hold the conversation's past. It is read again in the rare case that it matters.
        if offset and (reading.looks_back or reading.turns.looks_back):
            whole = _Reading(_State(modified, start["session"]), redact, root, closed)
            whole.read(file, 0)
            reading.state.sdk_prompts = whole.state.sdk_prompts
            reading.lines = {id: whole.lines[id] for id in whole.said_after_all()} | reading.lines
        reading.state.last_record = whole.turns.end() if _NAME.fullmatch(whole.turns.end()) else ""
        taken_back = whole.taken_back()
        reading.lines = {id: line for id, line in reading.lines.items() if id not in taken_back}
        digest = reading.finish()
        digest.taken_back = sorted(taken_back)
        digest.cursor = cursor_at(file, end, state=asdict(reading.state))
    return digest


@dataclass
class _State(State):
    has_task: bool = False  # The client starts some subagents only to fill its cache.
    calls: dict[str, Any] = field(default_factory=dict)
    queued: list[str] = field(default_factory=list)  # Hashes of the prompts that may be recorded again.
    last_record: str = ""
    sdk_prompts: int = 0
    folder: str = ""  # Where the session started, or where `/cd` took it.
    has_moved: bool = False


class _Reading(DigestBuilder):
    state: _State

    def __init__(self, state: _State, redact: Redact, root: Path, closed: ClosedTimes) -> None:
        super().__init__(state, redact, root)
        self.closed = closed
        # Most calls are never needed again, so they are redacted only when they are.
        self.calls: dict[str, Record | Call] = {id: Call(*call) for id, call in state.calls.items()}
        self.queued: dict[str, list[str]] = {key: [] for key in state.queued}
        self.place: tuple[object, ...] = ()
        self.record: Record = {}
        self.offset = 0
        self.turns = Turns(state.last_record)
        self.turn_of: dict[str, int] = {}  # For each line that the person or the agent said.
        self.unsent: set[str] = set()  # Lines of queued prompts that no person sent.
        self.from_sdk: set[str] = set()  # Lines in the user's role, up to the second prompt through an SDK.
        self.looks_back = False  # A record bears on what an earlier reading may have returned.

    def read(self, file: BinaryIO, offset: int) -> int:
        """Take the records from the offset on, and return where they end."""
        state = self.state
        if not state.folder and (folders := moves.folders_until(file, offset)):
            state.folder, state.has_moved = folders[-1], len(folders) > 1
        self.closed_times = self.closed(state.folder, state.has_moved)
        records, kinds, is_transcript = Records(file, offset, self.digest.unreadable), Counter[str](), False
        for record in records:
            kind = string(record.get("type")).lower()
            is_transcript = is_transcript or "sessionId" in record or kind in _KINDS_WITHOUT_SESSION
            kinds[kind] += 1
            self._take(kind, record, records.offset)
        if untyped := kinds.pop("", 0):
            self.digest.unreadable[NO_TYPE] += untyped
        # The client keeps adding kinds of record. They are a problem only if the file has nothing else.
        if not offset and not is_transcript:
            for kind, number in kinds.most_common(_MAX_KINDS_OF_PROBLEM):
                name = self.redact(kind) if _NAME.fullmatch(kind) else ""
                self.digest.unreadable[f"unknown record type {name}".strip()] += number
        return records.offset

    def taken_back(self) -> set[str]:
        """The lines that turned out not to be part of a person's conversation with the agent."""
        rewound = {id for id, turn in self.turn_of.items() if turn in self.turns.rewound}
        one_shot = self.from_sdk if self.state.sdk_prompts == 1 else set()
        return rewound | self.unsent | one_shot

    def said_after_all(self) -> list[str]:
        """The lines that an earlier reading may have taken back, and that the conversation went on from."""
        return [id for id in self.lines if id in self.from_sdk or self.turn_of.get(id) in self.turns.resumed]

    def _take(self, kind: str, record: Record, offset: int) -> None:
        self.record, self.offset, self.count = record, offset, 0
        self.state.at = moment(record.get("timestamp")) or self.state.at
        if folder := moves.moved_to(record):
            self._move(folder)
        elif record.get("isSidechain") is True and not self.place:
            self._start_subagent()
        is_prompt = kind == "user" and speech.is_prompt(record)
        self.turns.follow(record, is_prompt)
        if is_prompt and speech.is_from_sdk(record) and self.state.sdk_prompts < 2:
            self.state.sdk_prompts += 1
            self.looks_back = True
        if self.closed_times and is_closed(self.state.at, self.closed_times):
            return
        if kind in ("user", "assistant"):
            self._locate()
            self._message(kind, mapping(record.get("message")))
        elif kind == "attachment":
            attachment = mapping(record.get("attachment"))
            if attachment.get("type") == "queued_command":
                self._locate()
                if speech.is_persons(attachment):
                    self._prompt(text_of(attachment.get("prompt")), may_recur=True)
                else:
                    self._unqueue(text_of(attachment.get("prompt")))
        elif kind == "queue-operation" and record.get("operation") == "enqueue":
            self._locate()
            self._enqueue(text_of(record.get("content")))
        elif kind == "queue-operation" and string(record.get("operation")).startswith("pop"):
            for prompt in self._parts(speech.typed(text_of(record.get("content")))[1]):
                self._unqueue(prompt)

    def _move(self, folder: str) -> None:
        state = self.state
        if not state.has_moved and self.closed(state.folder, True) != self.closed_times:
            # Only now does it show that the session began in another project.
            self.lines, self.failures, self.changed, self.calls, self.queued = {}, {}, {}, {}, {}
            self.open = OpenFailures([])
        state.folder, state.has_moved = folder, True
        self.closed_times = self.closed(folder, True)

    def _start_subagent(self) -> None:
        """Its file does not record its session's moves, so the repository that it starts in decides."""
        self._locate()
        folder = self.state.folder
        if os.path.isdir(folder) and checkout_of(folder):
            self.closed_times = self.closed(folder, True)

    def add(self, role: Role, *details: Any, **named: Any) -> str:
        """Also note the line's turn and its sender, since a later record can take it back."""
        id = super().add(role, *details, **named)
        if role != "tool":  # A command failed or passed even if its turn is rewound.
            self.turn_of[id] = self.turns.current
            self.unsent.discard(id)
        if role == "user":
            self._note_sender([id])
        return id

    def _note_sender(self, ids: list[str]) -> None:
        if self.state.sdk_prompts == 1 and speech.is_from_sdk(self.record):
            self.from_sdk.update(ids)

    def finish(self) -> Digest:
        state = self.state
        state.calls = {id: list(self._summary(call)) for id, call in self.calls.items()}
        state.queued = list(self.queued)
        if self.redact(state.folder) != state.folder:
            state.folder = ""  # The next reading looks it up.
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
                    keep_waiting(self.calls, string(block.get("id"))[:100], block)
                case "user", "tool_result":
                    self._result(block)
                case "assistant", "text" if isinstance(block.get("text"), str):
                    self._reply(block["text"], message)
                case "user", "text" if isinstance(block.get("text"), str):
                    self._in_users_role(block["text"])
                case _, "text" | None:
                    self.digest.unreadable[NO_MESSAGE] += 1

    def _in_users_role(self, text: str) -> None:
        plan, words = speech.handed_plan(self.record, text)
        if self.in_subagent:
            self.state.has_task = text != "Warmup"
        elif plan:
            self.plan_approved(plan)
            self._prompt(words)
        elif speech.is_persons(self.record):
            self._prompt(text)
        else:
            self._unqueue(text)

    def _reply(self, text: str, message: Record) -> None:
        if message.get("model") == "<synthetic>" or self.record.get("isApiErrorMessage"):
            return
        if not self.in_subagent or (message.get("stop_reason") == "end_turn" and self.state.has_task):
            self.agent_said(text)

    def _enqueue(self, prompt: str) -> None:
        """Add a prompt typed mid-turn. This may be its only record, or a copy with a uuid may replace it."""
        lead, text = speech.typed(prompt)
        if text and not _SLASH_COMMAND.match(text) and (key := fingerprint(text)) not in self.queued:
            keep_waiting(self.queued, key, self.person_said(lead, text))

    def _unqueue(self, prompt: str) -> None:
        """The queued prompt was taken back, or was the agent's own: it schedules them through the queue."""
        ids = self.queued.pop(fingerprint(speech.typed(prompt)[1]), None)
        self.unsent.update(ids or ())
        if ids == []:
            self.looks_back = True

    def _parts(self, text: str) -> list[str]:
        """The client may join several queued prompts into one."""
        return [text] if not self.queued or fingerprint(text) in self.queued else text.split("\n")

    def _prompt(self, prompt: str, may_recur: bool = False) -> None:
        lead, text = speech.typed(prompt)
        if command := speech.shell_input(prompt):
            self.person_ran(command)
        elif text and not self.in_subagent:
            parts = self._parts(text)
            self.person_said(lead, "\n".join(part for part in parts if not self._was_given(part)))
            if may_recur:
                keep_waiting(self.queued, fingerprint(text), [])

    def _was_given(self, text: str) -> bool:
        """Whether an earlier reading already returned this prompt, from its queued copy.

        A queued copy from this reading is dropped instead, because a fork keeps only the copy with a uuid.
        """
        ids = self.queued.pop(fingerprint(text), None)
        for id in ids or ():
            self.lines.pop(id, None)
            self.turn_of[id] = self.turns.current
        self._note_sender(ids or [])
        return ids == []

    def _result(self, block: Record) -> None:
        call = self.calls.pop(string(block.get("tool_use_id"))[:100], None)
        tool = call.tool if isinstance(call, Call) else string(mapping(call).get("name"))
        if block.get("is_error"):
            self._error(self._summary(call or {}), text_of(block.get("content")))
        elif call and tool in tools.EDITORS:
            file = call.subject if isinstance(call, Call) else self.redact(tools.file_of(call))
            # Only an open failure needs the gist, which takes time to redact.
            edit = self._summary(call) if self.open else Call(tool, file)
            hunks = tools.hunks_in(self.record) if self.open else []
            gist = "" if shows_a_secret(edit.gist, file, hunks, self.redact) else edit.gist
            changes = changes_in(hunks, file, self.redact) if self.open.has_findings else []
            self.file_edited(file, gist, edit.doubt, changes)
        elif call and tool in tools.SHELLS:
            output = text_of(block.get("content"))
            command = call.subject if isinstance(call, Call) else tools.command_of(call)
            if is_hidden_failure(command[:MAX_COMMAND], output):
                self.command_failed(self._summary(call).subject, output)
            elif self.open and not (ran := self._summary(call)).background:
                self.command_passed(ran.subject, output)
            elif self.open:
                self.open.ran_unseen(self._summary(call).subject)
        elif tool == "ExitPlanMode" and not self.in_subagent:
            self.plan_approved(speech.approved_plan(self.record, text_of(block.get("content"))))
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
