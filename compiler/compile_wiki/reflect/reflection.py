"""Show a model the subjects that new input touched, and apply the operations that pass our checks."""

import logging
from dataclasses import dataclass

from compile_wiki.agents.claude_code.memory import instruction_lines
from compile_wiki.agents.hooks import loaded_by_all
from compile_wiki.core.errors import BadReply, ProviderError
from compile_wiki.core.learning import Learning, Remark
from compile_wiki.core.project import Project
from compile_wiki.core.templates import Template
from compile_wiki.core.text.lines import clip
from compile_wiki.core.text.redact import Redactor
from compile_wiki.extract.extractor import offered_topics
from compile_wiki.index.chroma import Index
from compile_wiki.llm.request import Model, Request, ask_all, batches, estimate_tokens, room_for_text
from compile_wiki.reconcile.result import Result
from compile_wiki.reflect.subjects import Note, Subject, sessions_of, subjects_of
from compile_wiki.store import Store
from compile_wiki.upkeep.checker import CHANGED_MEANWHILE, Checker
from compile_wiki.upkeep.operations import Operations
from compile_wiki.upkeep.reply import Reflected
from compile_wiki.upkeep.words import all_words

log = logging.getLogger(__name__)

NOTES_PER_CALL = 160
REFUSED = "reflection proposed a change that failed our checks"
_WHOSE = {"user": "the user's", "observed": "observed", "assistant": "the assistant's"}


@dataclass
class Question:
    subjects: list[Subject]
    request: Request[Reflected]


class Reflection:
    """One pass. `ask` holds no lock, and `apply` runs in the caller's transaction."""

    def __init__(self, project: Project, store: Store, model: Model, ids: list[str]) -> None:
        """`ids` are those of the new remarks and learnings."""
        self.project, self.store, self.model, self.ids = project, store, model, ids
        topics = offered_topics(list(store.learnings.topics()))
        self.system = Template.of(project, "reflect").render(topics=topics)
        self.new = set(ids)
        self.operations = Operations(store)
        self.lines: dict[str, str] = {}  # By id, as the model is shown each note.
        self.redact = Redactor(project.settings.redact)
        self.questions: list[Question] = []

    def ask(self, index: Index) -> None:
        instructions = [line for _, line in instruction_lines(loaded_by_all(self.project))]
        subjects = subjects_of(self.ids, self.store, index, instructions)
        room = room_for_text(self.model.request_tokens, self.system, Reflected)

        def fits(some: list[Subject]) -> bool:
            return len(_notes_of(some)) <= NOTES_PER_CALL and estimate_tokens(self._text(some)) <= room

        for subject in subjects:
            while subject.related and not fits([subject]):
                subject.related.pop()
        self.questions = [
            Question(some, Request("reflect", self.system, self._text(some), Reflected))
            for some in batches(subjects, fits)
        ]
        self.calls = ask_all(self.model, [question.request for question in self.questions])

    def apply(self, result: Result) -> list[str]:
        """Return the ids that need another look, since calls that run side by side can make a rule twice."""
        checker = Checker(Operations(self.store), self.model.name, self.project.settings.review == "required")
        unanswered: set[str] = set()
        for question, call in zip(self.questions, self.calls, strict=True):
            try:
                reasons = checker.apply(call.result().operations, _notes_of(question.subjects))
            except ProviderError as error:
                result.error = error
                unanswered.update(subject.new.id for subject in question.subjects)
                continue
            except BadReply as error:
                reasons = [str(error)]
            for reason in reasons:
                log.info("reflect: refused, as %s", reason)
                if not reason.endswith(CHANGED_MEANWHILE):  # Then another call, or a person, was first.
                    result.dropped[REFUSED] += 1
        answered = [id for id in self.ids if id not in unanswered]
        self.store.unreflected.remove(answered)
        changed = self.store.state.changed_in_code
        self.store.state.changed_in_code = {id: changed[id] for id in changed.keys() - answered}
        return list(dict.fromkeys(checker.to_revisit)) if len(self.questions) > 1 else []

    def _text(self, subjects: list[Subject]) -> str:
        lines = []
        for note in _notes_of(subjects):
            if note.id not in self.lines:
                self.lines[note.id] = self._line(note)
            lines.append(self.lines[note.id])
        said = dict.fromkeys(line for subject in subjects for line in subject.instructions)
        if instructions := [f"- {clip(self.redact(line), 240)}" for line in said]:
            lines += ["", "The instruction files say:", *instructions]
        return "\n".join(lines)

    def _line(self, note: Note) -> str:
        if isinstance(note, Remark):
            marks, text = ["remark", note.evidence.at[:10]], note.statement
            if note.evidence.quote != note.statement:
                text += f' Quote: "{clip(note.evidence.quote, 160)}"'
        else:
            marks, text = self._marks(note), all_words(note)
            if code := self.store.state.changed_in_code.get(note.id):
                text += f" The code has changed: {code}"
        sessions = sorted(session[:4] for session in sessions_of(self.store, note))
        marks.append(f"{len(sessions)} sessions" if len(sessions) > 2 else f"session {'+'.join(sessions)}")
        if note.id in self.new:
            marks.append("new")
        return f"{note.id} [{', '.join(marks)}] {text}"

    def _marks(self, learning: Learning) -> list[str]:
        marks = [f"{_WHOSE[learning.trust]} {learning.kind}", learning.said_at[:10]]
        if learning.status == "retired":
            marks.append("rejected")
        elif learning.status == "superseded":
            verb = "reworded by the user as" if learning.origin == "wording" else "replaced by"
            marks.append(f"{verb} {learning.superseded_by}")
        elif learning.status == "proposed":
            marks.append("waiting")
        elif learning.reviewed or self.operations.is_off_limits(learning):
            marks.append("locked")
        return marks


def _notes_of(subjects: list[Subject]) -> list[Note]:
    return list({note.id: note for subject in subjects for note in subject.notes()}.values())
