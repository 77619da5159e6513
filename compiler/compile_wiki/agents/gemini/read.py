"""Read what a Gemini CLI transcript has gained since the last reading."""

import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from compile_wiki.agents.gemini import folders, speech
from compile_wiki.agents.gemini.log import REWIND, Log, items
from compile_wiki.core.learning import Role, fingerprint
from compile_wiki.core.text.dates import written_at
from compile_wiki.hook.gemini import EDITORS, SHELL, shell_result
from compile_wiki.hook.shared.harmless import doubt_about_edit
from compile_wiki.sources.builder import DigestBuilder, State
from compile_wiki.sources.commands import runs_us
from compile_wiki.sources.digest import Digest
from compile_wiki.sources.failures import describe_edit, is_hidden_failure
from compile_wiki.sources.hunks import Hunk, changes_in, hunks_of, shows_a_secret
from compile_wiki.sources.paths import names_memory
from compile_wiki.sources.records import Record, mapping, mark, moment, string
from compile_wiki.sources.source import ClosedTimes, Cursor, Redact

_MAX_TAKEN = 100  # Only the latest messages are ever written again.
_MAX_COMMAND = 600


def read_transcript(path: Path, cursor: Cursor, redact: Redact, root: Path, closed: ClosedTimes) -> Digest:
    with path.open("rb", buffering=2**18) as file:
        offset = cursor.get("offset", 0)
        if not offset or cursor.get("mark") != mark(file, offset):
            cursor, offset = {}, 0
        start = {"at": written_at(path), "session": ""}
        reading = whole = _Reading(_State(**cursor.get("state", start)), redact, root)
        end = reading.read(path, file, offset, closed)
        if offset and reading.has_rewound:  # A cursor does not hold the conversation's past.
            whole = _Reading(_State(start["at"], ""), redact, root)
            whole.read(path, file, 0, closed)
        reading.lines = {id: line for id, line in reading.lines.items() if id not in whole.rewound}
        digest = reading.finish()
        digest.taken_back = sorted(whole.rewound)
        digest.cursor = {"offset": end, "mark": mark(file, end), "state": asdict(reading.state)}
    return digest


@dataclass
class _State(State):
    taken: list[str] = field(default_factory=list)  # The latest texts and tool calls that were read.


class _Reading(DigestBuilder):
    state: _State

    def __init__(self, state: _State, redact: Redact, root: Path) -> None:
        super().__init__(state, redact, root)
        self.taken = dict.fromkeys(state.taken)
        self.id = ""
        self.said: list[str] = []  # The lines of the person and of the agent, in order.
        self.said_before: dict[str, int] = {}  # For each message, how many of them came before it.
        self.rewound: set[str] = set()
        self.has_rewound = False

    def read(self, path: Path, file: BinaryIO, offset: int, closed: ClosedTimes) -> int:
        """Take the records from the offset on, and return where they end."""
        log = Log(path, file, offset, self.digest.unreadable)
        folder = log.folder or (str(self.root) if log.project_hash == folders.hashed(self.root) else "")
        self.closed_times, self.in_subagent = closed(folder, False), log.is_subagent
        self.move_to(log.session, None, folder or str(self.root))
        for record in log:
            if REWIND in record:
                self.has_rewound = True
                self.rewound.update(self.said[self.said_before.get(string(record[REWIND]), len(self.said)) :])
            elif "type" in record:
                self._message(record)
        self.state.taken = list(self.taken)[-_MAX_TAKEN:]
        return log.offset

    def record_id(self) -> str:
        return self.id

    def add(self, role: Role, *details: Any, **named: Any) -> str:
        id = super().add(role, *details, **named)
        if role != "tool":  # A command failed or passed even if its turn is rewound.
            self.said.append(id)
        return id

    def _begin(self, record: Record, *name: str) -> bool:
        """Turn to a text or a tool call. False if it was read before, or falls in a closed time."""
        self.id, self.count = fingerprint(self.state.session, *name), 0
        if self.id in self.taken:
            return False
        self.taken[self.id] = None
        self.state.at = at = moment(record.get("timestamp")) or self.state.at
        return not any(start <= at < end for start, end in self.closed_times)

    def _message(self, message: Record) -> None:
        id = string(message.get("id")) or string(message.get("timestamp"))
        self.said_before.setdefault(id, len(self.said))
        if message["type"] == "user" and not self.in_subagent and self._begin(message, id):
            if command := speech.shell_input(message):
                self.person_ran(command)
            lead, text = speech.typed(message)
            if text:
                self.person_said(f"({lead})" if lead else "", text)
        elif message["type"] == "gemini":
            text = "" if self.in_subagent else speech.reply(message)
            if text and self._begin(message, id):
                self.agent_said(text)
            for index, call in enumerate(items(message.get("toolCalls"))):
                has_ended = call.get("status") in ("success", "error")
                if has_ended and self._begin(message | call, id, string(call.get("id")) or str(index)):
                    self._call(call)

    def _call(self, call: Record) -> None:
        name, given = call.get("name"), mapping(call.get("args"))
        if name == SHELL:
            self._command(given, speech.result_of(call))
        elif call["status"] != "success":
            return
        elif name in EDITORS:
            self._edit(given, hunks_of(string(mapping(call.get("resultDisplay")).get("fileDiff"))))
        elif name == "ask_user" and not self.in_subagent:
            for question, answer in speech.answers(call):
                self.person_answered(question, answer)
        elif name == "complete_task":
            result = given.get("result")
            self.agent_said(string(result) or string(mapping(result).get("response")))

    def _command(self, given: Record, result: str) -> None:
        output, code = shell_result(result)
        typed = string(given.get("command"))
        has_failed = bool(code) or (code == 0 and is_hidden_failure(typed[:_MAX_COMMAND], output))
        if not has_failed and not self.open:
            return  # Most commands are never needed again, and redaction takes time.
        command = "" if runs_us(typed) or names_memory(typed) else self.redact(typed)[:_MAX_COMMAND]
        started_in = self.state.cwd
        folder = self.redact(string(given.get("dir_path") or given.get("directory")))
        self.state.cwd = os.path.normpath(os.path.join(started_in, folder)) if folder else started_in
        if has_failed:
            self.command_failed(command, output)
        elif code == 0:
            self.command_passed(command, output)
        elif given.get("is_background"):
            self.open.ran_unseen(command)
        self.state.cwd = started_in

    def _edit(self, given: Record, hunks: list[Hunk]) -> None:
        file = string(given.get("file_path"))
        file = "" if names_memory(file) else self.redact(file)[:1024]
        if not self.open:  # Only an open failure needs the gist, which takes time to redact.
            self.file_edited(file, "")
            return
        old, new = string(given.get("old_string")), string(given.get("new_string"))
        gist = describe_edit(self.redact(old), self.redact(new))
        gist = "" if shows_a_secret(gist, file, hunks, self.redact) else gist
        changes = changes_in(hunks, file, self.redact) if self.open.has_findings else []
        self.file_edited(
            file, gist, doubt_about_edit(file, old, new or string(given.get("content"))), changes
        )
