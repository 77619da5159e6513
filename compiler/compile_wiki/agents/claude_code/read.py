"""Read what a Claude Code transcript has gained since the last reading."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from compile_wiki.agents.claude_code import speech, tools
from compile_wiki.agents.claude_code.tools import Call
from compile_wiki.core.learning import Role, fingerprint
from compile_wiki.core.text.dates import timestamp
from compile_wiki.core.text.lines import clip, one_line
from compile_wiki.hook.shared.signature import signature, telling_lines
from compile_wiki.sources import paths
from compile_wiki.sources.commands import actions, runs_us
from compile_wiki.sources.digest import Digest, Failure, Line
from compile_wiki.sources.failures import ERROR_BREAK, OpenFailures, describe, files_named, is_hidden_failure
from compile_wiki.sources.passages import PASTED, assistants_passages, persons_passages
from compile_wiki.sources.records import Record, Records, mapping, mark, moment, string, text_of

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


def read_transcript(
    path: Path,
    cursor: dict[str, Any],
    redact: Callable[[str], str],
    root: Path,
    pauses: Sequence[Sequence[str]] = (),
) -> Digest:
    """`cursor` is that of the last digest of this file, or {}. `root` is the project's.

    Records from between the start and the end of one of the `pauses` are passed over.
    """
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
class _State:
    """What one reading leaves for the next."""

    at: str
    session: str
    branch: str = ""
    cwd: str = ""
    checkout: str = ""
    has_task: bool = False  # The client starts some subagents only to fill its cache.
    calls: dict[str, Any] = field(default_factory=dict)
    failures: list[dict[str, Any]] = field(default_factory=list)
    queued: list[str] = field(default_factory=list)  # Hashes of the prompts that may be recorded again.


class _Reading:
    def __init__(
        self, state: _State, redact: Callable[[str], str], root: Path, pauses: Sequence[Sequence[str]]
    ) -> None:
        self.state, self.root, self.pauses = state, root, pauses
        self.redact: Callable[[str], str] = lambda text: text and redact(speech.without_ours(text))
        self.digest = Digest()
        self.lines: dict[str, Line] = {}
        self.failures: dict[str, Failure] = {}
        self.changed: dict[str, None] = {}
        self.open = OpenFailures(state.failures)
        # Most calls are never needed again, so they are redacted only when they are.
        self.calls: dict[str, Record | Call] = {id: Call(*call) for id, call in state.calls.items()}
        self.queued: dict[str, list[str]] = {key: [] for key in state.queued}
        self.place: tuple[object, ...] = ()
        self.record: Record = {}
        self.offset = self.count = 0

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
        self.state.failures = self.open.save()
        self.state.queued = list(self.queued)
        self.digest.lines = list(self.lines.values())
        self.digest.failures = list(self.failures.values())
        self.digest.session, self.digest.changed_files = self.state.session, list(self.changed)
        return self.digest

    @property
    def _in_subagent(self) -> bool:
        return self.record.get("isSidechain") is True

    def _locate(self) -> None:
        record, state = self.record, self.state
        place = session, branch, cwd = record.get("sessionId"), record.get("gitBranch"), record.get("cwd")
        if place == self.place:
            return
        self.place = place
        state.session = clip(string(session), 64) or state.session
        if isinstance(branch, str):
            state.branch = clip(self.redact(branch), 200)
        if cwd := self.redact(string(cwd))[:1024]:
            state.cwd, state.checkout = cwd, paths.checkout(cwd, self.root, state.checkout)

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
                    _remember(self.calls, string(block.get("id"))[:100], block)
                case "user", "tool_result":
                    self._result(block)
                case "assistant", "text" if isinstance(block.get("text"), str):
                    self._reply(block["text"], message)
                case "user", "text" if isinstance(block.get("text"), str):
                    if self._in_subagent:
                        self.state.has_task = block["text"] != "Warmup"
                    elif speech.is_persons(self.record):
                        self._prompt(block["text"])
                case _, "text" | None:
                    self.digest.unreadable[NO_MESSAGE] += 1

    def _reply(self, text: str, message: Record) -> None:
        if message.get("model") == "<synthetic>" or self.record.get("isApiErrorMessage"):
            return
        if not self._in_subagent:
            for passage in assistants_passages(self.redact(text)):
                self._add("assistant", passage)
        elif message.get("stop_reason") == "end_turn" and self.state.has_task:
            self._add("assistant", clip(self.redact(text), 400), "(subagent) ")

    def _enqueue(self, prompt: str) -> None:
        """A prompt typed mid-turn may be recorded here alone, so it stands until a copy with a uuid comes."""
        lead, text = speech.typed(prompt)
        if text and not _SLASH_COMMAND.match(text) and (key := fingerprint(text)) not in self.queued:
            _remember(self.queued, key, self._say(lead, text))

    def _prompt(self, prompt: str, may_recur: bool = False) -> None:
        lead, text = speech.typed(prompt)
        if command := speech.shell_input(prompt):
            if not runs_us(command):
                self._add("tool", clip(self.redact(command), 200), "(run by the user) $ ")
        elif text and not self._in_subagent:
            key = fingerprint(text)
            # The client may join several queued prompts into one.
            parts = [text] if key in self.queued or not self.queued else text.split("\n")
            self._say(lead, "\n".join(part for part in parts if not self._was_given(part)))
            if may_recur:
                _remember(self.queued, key, [])

    def _was_given(self, text: str) -> bool:
        """Whether a queued copy is past recall. One from this reading gives way, as forks keep only uuids."""
        ids = self.queued.pop(fingerprint(text), None)
        for id in ids or ():
            self.lines.pop(id, None)
        return ids == []

    def _say(self, lead: str, text: str) -> list[str]:
        lead = lead and f"{clip(self.redact(lead), 200)} "
        passages = persons_passages(self.redact(text))
        return [self._add("user", passage, PASTED if pasted else lead) for pasted, passage in passages]

    def _result(self, block: Record) -> None:
        call = self.calls.pop(string(block.get("tool_use_id"))[:100], None)
        tool = call.tool if isinstance(call, Call) else string(mapping(call).get("name"))
        if block.get("is_error"):
            self._error(self._summary(call or {}), text_of(block.get("content")))
        elif call and tool in tools.EDITORS:
            file = call.subject if isinstance(call, Call) else self.redact(tools.file_of(call))
            if file := self._relative(file):
                self.changed[file] = None
                if self.open:
                    self.open.edited(file, self._summary(call).gist)
        elif call and tool in tools.SHELLS:
            output = text_of(block.get("content"))
            command = call.subject if isinstance(call, Call) else tools.command_of(call)
            if is_hidden_failure(command[: tools.MAX_COMMAND], output):
                self._failed(self._summary(call).subject, output)
            elif self.open and not (ran := self._summary(call)).background:
                self._passed(ran.subject, output)
        elif tool in ("AskUserQuestion", "") and not self._in_subagent:
            for question, answer in speech.answers(self.record, text_of(block.get("content"))):
                lead = f'"{clip(self.redact(question), 300)}"='
                for _, passage in persons_passages(self.redact(answer)):
                    self._add("user", f'"{passage}"', lead)

    def _error(self, call: Call, output: str) -> None:
        if speech.is_rejection(self.record, output):
            subject = self._relative(call.subject) if call.tool in tools.EDITORS else call.subject
            lead = one_line(f"rejecting {call.tool or 'a tool call'} {clip(subject, 120)}")
            self._say(f"({lead})", speech.rejection_reason(self.record, output))
        elif call.tool in tools.SHELLS and not (
            self.record.get("toolDenialKind") or _NEVER_RAN.match(output)
        ):
            self._failed(call.subject, output)

    def _failed(self, command: str, output: str) -> None:
        if not actions(command):
            return
        redacted, state = self.redact(output), self.state
        error = clip(self._from_top(ERROR_BREAK.join(telling_lines(redacted))), 300)
        if not error:
            return
        files = dict.fromkeys(filter(None, map(self._relative, files_named(redacted)[:30])))
        failure = Failure(
            id=self._next_id(),
            signature=signature(command, output),
            command=self._from_top(command),
            error=error,
            at=state.at,
            session=state.session,
            branch=state.branch,
            files=tuple(files)[:5],
        )
        is_news = self.open.failed(failure)
        if not self._in_subagent:
            self.failures[failure.id] = failure
            if is_news:
                self._add("tool", describe(failure), id=failure.id)

    def _passed(self, command: str, output: str) -> None:
        for failure in self.open.passed(self._from_top(command), output):
            self.failures.pop(failure.first_id, None)
            self.failures[failure.id] = failure
            self._add("tool", describe(failure), id=failure.id, verified=True)

    def _from_top(self, text: str) -> str:
        top = self.state.checkout
        return text.replace(f"cd {top} && ", "").replace(f"{top}/", "") if len(top) > 1 else text

    def _summary(self, call: Record | Call) -> Call:
        return call if isinstance(call, Call) else tools.summarise(call, self.redact)

    def _relative(self, path: str) -> str:
        return one_line(paths.relative(path, self.state.cwd, self.state.checkout, self.root))

    def _next_id(self) -> str:
        uuid = string(self.record.get("uuid"))
        if not _NAME.fullmatch(uuid):
            when = moment(self.record.get("timestamp")) or f"{self.state.session}@{self.offset}"
            content = self.record.get("content") or mapping(self.record.get("message")).get("content")
            uuid = fingerprint(uuid or when, string(self.record.get("type")), text_of(content))
        self.count += 1
        return uuid if self.count == 1 else f"{uuid}.{self.count}"

    def _add(self, role: Role, text: str, lead: str = "", id: str = "", verified: bool = False) -> str:
        id, state = id or self._next_id(), self.state
        if text:
            self.lines.setdefault(
                id, Line(id, role, text, state.at, state.session, state.branch, lead, verified)
            )
        return id


def _remember(waiting: dict[str, Any], key: str, value: object) -> None:
    waiting[key] = value
    if len(waiting) > _MAX_WAITING:
        del waiting[next(iter(waiting))]
