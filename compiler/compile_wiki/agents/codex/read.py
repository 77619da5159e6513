"""Read what a Codex transcript has gained since the last reading."""

import os
from dataclasses import asdict, dataclass, field
from pathlib import Path

from compile_wiki.agents.codex import events, speech
from compile_wiki.agents.codex.events import Events, Position
from compile_wiki.agents.codex.header import Header, folders_if_moved, header_of
from compile_wiki.core.learning import fingerprint
from compile_wiki.core.text.dates import written_at
from compile_wiki.core.text.lines import clip
from compile_wiki.hook.codex import KILLED
from compile_wiki.sources.builder import DigestBuilder, State
from compile_wiki.sources.commands import MAX_COMMAND
from compile_wiki.sources.digest import Digest
from compile_wiki.sources.hunks import Hunk
from compile_wiki.sources.records import Records, cursor_at, resumed
from compile_wiki.sources.source import ClosedTimes, Cursor, Redact, never_closed

NO_PAYLOAD = "record with no payload"
_MAX_REWOUND = 20


def read_transcript(
    path: Path, cursor: Cursor, redact: Redact, root: Path, closed: ClosedTimes = never_closed
) -> Digest:
    with path.open("rb", buffering=2**18) as file:
        cursor, offset = resumed(file, cursor)
        header, modified = header_of(str(path)), written_at(path)
        state = _State(**cursor.get("state", {"at": modified, "session": clip(path.stem, 64)}))
        position = Position(**cursor.get("position", {"at": modified}))
        happened = Events(header, position, closed, has_moved=bool(folders_if_moved(str(path))))
        reading = _Reading(state, redact, root, header)
        records = Records(file, offset, reading.digest.unreadable)
        for record in records:
            if not isinstance(record.get("payload"), dict):
                reading.digest.unreadable[NO_PAYLOAD] += 1
            elif (event := happened.take(record)) and not header.is_housekeeping:
                reading.take(event, position, record.get("ordinal", records.offset))
        digest = reading.finish()
        kept = {"state": asdict(state), "position": asdict(reading.redacted(position))}
        digest.cursor = cursor_at(file, records.offset, **kept)
    return digest


@dataclass
class _State(State):
    turns: list[list[str]] = field(default_factory=list)  # The ids of what was said in the latest ones.
    plan: str = ""  # Proposed, and not yet answered.


class _Reading(DigestBuilder):
    state: _State

    def __init__(self, state: _State, redact: Redact, root: Path, header: Header) -> None:
        super().__init__(state, redact, root)
        self.header, self.in_subagent = header, header.is_subagent
        self.place, self.folder = "", ""
        self.move_to(header.session, header.branch, "" if state.cwd else header.folder)

    def record_id(self) -> str:
        return fingerprint(self.header.id or self.state.session, self.place)

    def take(self, event: events.Event, position: Position, number: object) -> None:
        """`number` tells the record from the others of its file."""
        self.state.at, self.place, self.count = position.at, f"{position.at}@{number}", 0
        folder = position.folder
        if isinstance(event, events.Command):
            folder = os.path.join(folder, event.cwd)
        if folder != self.folder:
            self.folder = folder
            self.move_to("", None, folder)
        match event:
            case events.Prompt(text):
                self._prompt(text)
            case events.Reply(text) if not self.in_subagent:
                self.agent_said(text)
            case events.TurnEnd(reply) if self.in_subagent:
                self.agent_said(reply)
            case events.Plan(text):
                self.state.plan = self.redact(text)
            case events.Answers(pairs) if self.header.is_persons:
                for question, answer in pairs:
                    self.person_answered(question, answer)
            case events.Command():
                self._command(event)
            case events.Patch(_, files, True):
                for file, hunks in files.items():
                    old, new = "\n".join(map(Hunk.removed, hunks)), "\n".join(map(Hunk.added, hunks))
                    self.agent_edited(file, old, new, hunks)
            case events.Rewind(turns):
                self._rewind(turns)
        if self.state.turns:
            self.state.turns[-1] += self.said
        self.said.clear()

    def redacted(self, position: Position) -> Position:
        """Fit to be kept in the cursor."""
        position.folder = self.redact(position.folder)
        for id, (text, cwd) in position.commands.items():
            position.commands[id] = [self.redact(text)[:MAX_COMMAND], self.redact(cwd)]
        for id, asked in position.questions.items():
            position.questions[id] = {name: clip(self.redact(text), 300) for name, text in asked.items()}
        return position

    def _prompt(self, prompt: str) -> None:
        state = self.state
        proposed, state.plan = state.plan, ""
        state.turns = [*state.turns[-_MAX_REWOUND:], []]
        if self.header.is_persons:
            self.plan_approved(proposed if prompt == speech.PLAN_ACCEPTED else speech.handed_plan(prompt))
            if text := speech.typed(prompt):
                self.person_said("", text)

    def _rewind(self, turns: int) -> None:
        for _ in range(min(turns, len(self.state.turns))):
            for id in self.state.turns.pop():
                self.lines.pop(id, None)
                self.digest.taken_back.append(id)

    def _command(self, ran: events.Command) -> None:
        if ran.by_person:
            self.person_ran(ran.text)
        elif ran.exit_code is not None and ran.exit_code not in KILLED:
            self.agent_ran(ran.text, ran.exit_code, ran.output)
