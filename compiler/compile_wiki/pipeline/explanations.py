"""Have a model explain the errors that came back and that nothing answers yet."""

import logging

from pydantic import BaseModel, OnErrorOmit

from compile_wiki.core.errors import BadReply
from compile_wiki.core.learning import Learning
from compile_wiki.core.project import Project
from compile_wiki.core.templates import Template
from compile_wiki.core.text.lines import clip, one_line
from compile_wiki.core.text.redact import Redactor
from compile_wiki.delivery.errors import answers
from compile_wiki.extract.chunk import Chunk
from compile_wiki.extract.ground import MAX_CHARS, doubt
from compile_wiki.llm.request import Model, Request, batches, estimate_tokens, room_for_text
from compile_wiki.reconcile import fixes, lessons
from compile_wiki.reconcile.lessons import Recurring
from compile_wiki.sources.digest import ERROR_BREAK, Line
from compile_wiki.store import Store
from compile_wiki.store.failures import explanation_id

log = logging.getLogger(__name__)

MOST_ERRORS = 30
SHOWN_SESSIONS = 4


class Explanation(BaseModel):
    number: int
    statement: str
    fix: str = ""


class Explanations(BaseModel):
    explanations: list[OnErrorOmit[Explanation]]


class Explaining:
    """One call. `ask` holds no lock, and `apply` runs in the caller's transaction."""

    def __init__(self, project: Project, store: Store, model: Model) -> None:
        self.store, self.model = store, model
        self.prompt, self.redact = Template.of(project, "errors"), Redactor(project.settings.redact)
        self.asked: list[Recurring] = []
        self.explanations: dict[int, Explanation] = {}

    def ask(self) -> None:
        """The commonest errors go first. Those that do not fit wait for the next compile with a failure."""
        known = set(self.store.state.lessons)
        new = [one for one in lessons.recurring(self.store) if explanation_id(one.cause) not in known]
        answered = {answer.cause for answer in answers(self.store)} if new else set()
        unanswered = [one for one in new if one.cause not in answered]
        if not unanswered:
            return
        unanswered.sort(key=lambda one: (-len(one.errors), one.cause))
        system = self.prompt.render()
        room = room_for_text(self.model.request_tokens, system, Explanations)
        asked = batches(unanswered[:MOST_ERRORS], lambda some: estimate_tokens(self._text(some)) <= room)[0]
        try:
            reply = self.model.ask(Request("errors", system, self._text(asked), Explanations))
        except BadReply as error:
            log.info("errors: %s", error)
            return
        self.asked, self.explanations = asked, {one.number: one for one in reply.explanations}

    def apply(self) -> None:
        """An error is asked about once, whether or not that gave a lesson."""
        for number, recurring in enumerate(self.asked, 1):
            id = explanation_id(recurring.cause)
            self.store.state.lessons = [*self.store.state.lessons, id]
            if number in self.explanations and not self.store.learnings.get(id):
                lesson = self._lesson(id, recurring, self.explanations[number])
                if reason := self._fault(lesson, recurring):
                    log.info("errors: refused, as %s", reason)
                else:
                    lessons.save(self.store, lesson, recurring.evidence)

    def _lesson(self, id: str, recurring: Recurring, explanation: Explanation) -> Learning:
        """Nobody saw its fix work, so it is only a claim, and keeps the fix only if that is harmless."""
        lesson = Learning(id, "pitfall", one_line(explanation.statement), recurring.evidence[-1].at)
        lesson.fix, lesson.topic, lesson.importance = one_line(explanation.fix), "tooling", 2
        lesson.model, lesson.prompt_version = self.model.name, self.prompt.version
        if self._fault(lesson, recurring):
            lesson.fix = ""
        return lesson

    def _fault(self, lesson: Learning, recurring: Recurring) -> str:
        if not lesson.statement or len(lesson.text()) > MAX_CHARS:
            return "it is malformed or too long"
        shown = Chunk([Line("", "tool", text, "", "") for text in self._sightings(recurring)])
        return doubt(lesson, shown) or fixes.doubt(self.store, lesson, recurring.evidence)

    def _text(self, errors: list[Recurring]) -> str:
        lines = []
        for number, recurring in enumerate(errors, 1):
            lines.append(f"{number}. In {len(recurring.errors)} sessions:")
            lines += [f"  {text}" for text in self._sightings(recurring)]
        return "\n".join(lines)

    def _sightings(self, recurring: Recurring) -> list[str]:
        """What was tried next is left out: a fix that waits for review must not come back in other words."""
        name, sightings = recurring.cause.rpartition(" ")[2], []
        for error in recurring.errors[-SHOWN_SESSIONS:]:
            own_lines = [line for line in error.error.split(ERROR_BREAK) if name in line]
            text = ERROR_BREAK.join(own_lines) or error.error
            sightings.append(f"$ {clip(self.redact(error.command), 200)} → {clip(self.redact(text), 300)}")
        return sightings
