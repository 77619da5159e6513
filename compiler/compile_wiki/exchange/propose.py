"""Turn a file's notes into candidates: by a model if there is one, and else by the rules."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from pydantic import BaseModel, OnErrorOmit

from compile_wiki.core.errors import BadReply
from compile_wiki.core.learning import GENERAL, Candidate, Evidence, Learning, Role, make_id
from compile_wiki.core.templates import Template
from compile_wiki.core.text.dates import timestamp
from compile_wiki.core.text.lines import wording
from compile_wiki.exchange.notes import MemoryFile, Note
from compile_wiki.extract.chunk import Chunk
from compile_wiki.extract.ground import Ungrounded, doubt, ground, relative_path
from compile_wiki.extract.offline.statements import files_in
from compile_wiki.extract.schema import Item
from compile_wiki.extract.topics import topic_of
from compile_wiki.llm.request import Model, Request, batches, estimate_tokens, room_for_text
from compile_wiki.sources.digest import Line
from compile_wiki.wiki.layout import OWN_PAGE_AT

MAX_TOPICS = 7  # The general page makes eight.
TEXT_TOKENS = 2000  # A reply grows with the text, and must not be cut off.


class Entries(BaseModel):
    entries: list[OnErrorOmit[Item]]


class Proposer:
    def __init__(self, model: Model | None, prompt: Template, topics: list[str]) -> None:
        self.model, self.prompt = model, prompt
        self.system = prompt.render(topics=topics) if model else ""

    def requests(self, file: MemoryFile) -> Iterator[tuple[list[Note], Request[Entries] | None]]:
        """Batches of notes, each with its request if it needs one. A log's lines are entries already."""
        if not self.model or file.is_log:
            yield file.notes, None
            return
        room = room_for_text(self.model.request_tokens, self.system, Entries)
        limit = min(room, TEXT_TOKENS)
        for notes in batches(file.notes, lambda batch: estimate_tokens(_text(batch)) <= limit):
            if estimate_tokens(_text(notes)) <= room:
                yield notes, Request("import", self.system, _text(notes), Entries)
            else:
                yield notes, None

    def propose(self, file: MemoryFile) -> list[Candidate]:
        candidates = []
        for notes, request in self.requests(file):
            asked = self._ask(file, notes, request) if request else []
            if request and not asked:
                file.remark = "the model gave nothing grounded, so the rules were used"
            candidates += asked or [one for note in notes for one in _by_rules(file, note)]
        return candidates

    def _ask(self, file: MemoryFile, notes: list[Note], request: Request[Entries]) -> list[Candidate]:
        assert self.model
        try:
            items = self.model.ask(request).entries
        except BadReply:
            return []
        by_line, chunk = {note.line: note for note in notes}, _chunk(file, notes)
        candidates = []
        for item in items:
            # Grounding gives a preference to the user's own words only. Here the file's type decides.
            kind = "convention" if item.kind == "preference" else item.kind
            try:
                found = ground(item.model_copy(update={"kind": kind}), chunk, is_conversation=False)
            except Ungrounded:
                continue
            learning, note = found.learning, by_line[found.evidence.line]
            learning.kind = item.kind if note.trust == "user" else kind
            learning.model, learning.prompt_version = self.model.name, self.prompt.version
            candidates.append(_candidate(file, note, learning))
        return candidates


def _text(notes: list[Note]) -> str:
    return "\n\n".join(note.text for note in notes)


def _chunk(file: MemoryFile, notes: list[Note]) -> Chunk:
    """The notes as a digest. Only a file that a person typed counts as theirs when URLs are checked."""
    role: Role = "user" if file.is_typed else "assistant"
    return Chunk([Line(note.line, role, note.text, note.at, file.label) for note in notes])


def _by_rules(file: MemoryFile, note: Note) -> Iterator[Candidate]:
    for draft in note.drafts:
        learning = Learning("", draft.kind, draft.statement, note.at, draft.why, topic=note.topic)
        learning.importance, learning.model = draft.importance, "offline"
        learning.files = [path for path in files_in(draft.statement) if "/" in relative_path(path)][:8]
        shown = replace(note, text=f"{note.text} {draft.statement}")  # We number the steps ourselves.
        if reason := doubt(learning, _chunk(file, [shown])):
            learning.status, learning.note = "proposed", reason
        yield _candidate(file, note, learning)


def _candidate(file: MemoryFile, note: Note, learning: Learning) -> Candidate:
    learning.id, learning.origin = make_id(note.line, wording(learning.statement)), "import"
    learning.trust, learning.note = note.trust, learning.note.replace("the transcript", "the file")
    role: Role = "user" if note.trust == "user" else "assistant"
    return Candidate(learning, Evidence(note.line, note.text, role, note.at, file.label))


def arrange(learnings: list[Learning], existing: list[str]) -> None:
    """Keep to a few broad topics, and keep a file's entries in its order."""
    sizes = Counter(learning.topic for learning in learnings)
    for learning in learnings:
        if sizes[learning.topic] < OWN_PAGE_AT and learning.topic not in existing:
            learning.topic = topic_of(f"{learning.topic} {learning.text()}")
    sizes = Counter(learning.topic for learning in learnings if learning.topic != GENERAL)
    kept = sorted(sizes, key=lambda topic: (-sizes[topic], topic))[:MAX_TOPICS]
    to_come = Counter(learning.said_at for learning in learnings)
    for learning in learnings:
        if learning.topic not in kept:
            topic = topic_of(learning.text())
            learning.topic = topic if topic in kept else GENERAL
        to_come[learning.said_at] -= 1
        earlier = timedelta(milliseconds=to_come[learning.said_at])  # Pages are in order of time.
        learning.first_said_at = timestamp(datetime.fromisoformat(learning.said_at) - earlier)
