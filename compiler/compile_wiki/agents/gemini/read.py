"""Read what a Gemini CLI transcript has gained since the last reading."""

import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import BinaryIO

from compile_wiki.agents.gemini import calls, folders, speech
from compile_wiki.agents.gemini.log import REWIND, Log
from compile_wiki.core.learning import fingerprint
from compile_wiki.core.text.dates import written_at
from compile_wiki.hook.gemini import EDITORS, SHELL, shell_result
from compile_wiki.sources.builder import DigestBuilder, State
from compile_wiki.sources.commands import kept_of
from compile_wiki.sources.digest import Digest
from compile_wiki.sources.fields import Record, mapping, mappings, moment, string
from compile_wiki.sources.hunks import hunks_of
from compile_wiki.sources.records import cursor_at, resumed
from compile_wiki.sources.source import ClosedTimes, Cursor, Redact, is_closed

_MAX_TAKEN = 100  # Only the latest messages are ever written again.


def read_transcript(path: Path, cursor: Cursor, redact: Redact, root: Path, closed: ClosedTimes) -> Digest:
    with path.open("rb", buffering=2**18) as file:
        cursor, offset = resumed(file, cursor)
        start = {"at": written_at(path), "session": ""}
        reading = whole = _Reading(_State(**cursor.get("state", start)), redact, root)
        end = reading.read(path, file, offset, closed)
        if offset and reading.has_rewound:  # A cursor does not hold the conversation's past.
            whole = _Reading(_State(start["at"], ""), redact, root)
            whole.read(path, file, 0, closed)
        reading.lines = {id: line for id, line in reading.lines.items() if id not in whole.rewound}
        digest = reading.finish()
        digest.taken_back = sorted(whole.rewound)
        digest.cursor = cursor_at(file, end, state=asdict(reading.state))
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
        self.said_before: dict[str, int] = {}  # For each message, how many lines were said before it.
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

    def _begin(self, record: Record, *name: str) -> bool:
        """Turn to a text or a tool call. False if it was read before, or falls in a closed time."""
        self.id, self.count = fingerprint(self.state.session, *name), 0
        if self.id in self.taken:
            return False
        self.taken[self.id] = None
        self.state.at = moment(record.get("timestamp")) or self.state.at
        return not is_closed(self.state.at, self.closed_times)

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
            for index, call in enumerate(mappings(message.get("toolCalls"))):
                has_ended = call.get("status") in ("success", "error")
                if has_ended and self._begin(message | call, id, string(call.get("id")) or str(index)):
                    self._call(call)

    def _call(self, call: Record) -> None:
        name, given = call.get("name"), mapping(call.get("args"))
        if name == SHELL:
            self._command(call)
        elif call["status"] != "success":
            return
        elif name in EDITORS:
            hunks = hunks_of(string(mapping(call.get("resultDisplay")).get("fileDiff")))
            self.agent_edited(*calls.edit_of(call), hunks)
        elif name == "ask_user" and not self.in_subagent:
            for question, answer in calls.answers(call):
                self.person_answered(question, answer)
        elif name == "complete_task":
            result = given.get("result")
            self.agent_said(string(result) or string(mapping(result).get("response")))

    def _command(self, call: Record) -> None:
        given = mapping(call.get("args"))
        output, exit_code = shell_result(calls.result_of(call))
        command, started_in = string(given.get("command")), self.state.cwd
        if folder := self.redact(calls.folder_of(call)):
            self.state.cwd = os.path.normpath(os.path.join(started_in, folder))
        if exit_code is not None:
            self.agent_ran(command, exit_code, output)
        elif given.get("is_background") and self.open:
            self.open.ran_unseen(kept_of(command, self.redact))
        self.state.cwd = started_in
