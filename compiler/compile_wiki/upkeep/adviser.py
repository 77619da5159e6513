"""The upkeep pass: ask with no lock held, then check and apply everything as one change."""

from concurrent.futures import Future
from dataclasses import dataclass

from compile_wiki.core.errors import BadReply, ProviderError
from compile_wiki.core.learning import Learning, fingerprint
from compile_wiki.core.project import Project
from compile_wiki.core.templates import Template
from compile_wiki.llm.request import Model, Request, ask_all, batches, estimate_tokens, room_for_text
from compile_wiki.reconcile import policy
from compile_wiki.reconcile.result import Result
from compile_wiki.store import Store
from compile_wiki.upkeep import by_rules
from compile_wiki.upkeep.checker import Checker
from compile_wiki.upkeep.findings import MOST_ENTRIES
from compile_wiki.upkeep.operations import Operations
from compile_wiki.upkeep.reply import Reply
from compile_wiki.upkeep.words import all_words

ENTRIES_PER_CALL = 80
SHOWN_TOPICS = 30


@dataclass
class Question:
    shown: list[Learning]
    request: Request[Reply]


Answered = tuple[Question, Future[Reply]]


class Adviser:
    """Shows a model the topics that have changed since it last saw them."""

    def __init__(self, project: Project, model: Model) -> None:
        self.model, self.review_required = model, project.settings.review == "required"
        self.system = Template.of(project, "upkeep").render(
            most_entries=MOST_ENTRIES, review_required=self.review_required
        )

    def _topics(self, store: Store) -> dict[str, list[Learning]]:
        operations, active = Operations(store), store.learnings.all("active")
        return by_rules.by_topic([one for one in active if not (one.stale or operations.is_off_limits(one))])

    def _fingerprint(self, entries: list[Learning], today: str) -> str:
        """It changes whenever the model would be asked something else about the entries."""
        return fingerprint(self.model.name, self.system, *(_line(entry, today) for entry in entries))

    def questions(self, store: Store) -> list[Question]:
        seen, today, sizes = store.state.upkeep_seen, store.today(), store.learnings.topics()
        topics = [own for _, own in sorted(self._topics(store).items())]
        due = [entry for own in topics if self._fingerprint(own, today) not in seen for entry in own]
        largest = list(sizes)[:SHOWN_TOPICS]
        head = "Topics: " + ", ".join(f"{topic} ({sizes[topic][0]})" for topic in largest)
        room = room_for_text(self.model.request_tokens, self.system + head, Reply)
        tokens = {entry.id: estimate_tokens(_line(entry, today)) + 1 for entry in due}
        asked = [entry for entry in due if tokens[entry.id] <= room]
        questions = []
        for shown in batches(asked, lambda some: sum(tokens[e.id] for e in some) <= room, ENTRIES_PER_CALL):
            text = "\n".join([head, *(_line(entry, today) for entry in shown)])
            questions.append(Question(shown, Request("upkeep", self.system, text, Reply)))
        return questions

    def ask(self, questions: list[Question]) -> list[Answered]:
        calls = ask_all(self.model, [question.request for question in questions])
        return list(zip(questions, calls, strict=True))

    def apply(self, store: Store, answered: list[Answered], result: Result) -> None:
        checker = Checker(Operations(store), self.model.name, self.review_required)
        to_ask_again: set[str] = set()
        for question, call in answered:
            topics = sorted({entry.topic for entry in question.shown})
            try:
                reasons = checker.apply(call.result().operations, question.shown)
            except ProviderError as error:
                result.error = error
                to_ask_again.update(topics)
                continue
            except BadReply as error:
                reasons = [str(error).rstrip(".")]
            result.notices += [f"A change to {', '.join(topics)} was refused: {one}." for one in reasons]
            if any(entry.id in checker.to_revisit for entry in question.shown):
                to_ask_again.update(topics)
        by_rules.tidy(store)
        settled = [own for topic, own in self._topics(store).items() if topic not in to_ask_again]
        store.state.upkeep_seen = [self._fingerprint(own, store.today()) for own in settled]


def _line(entry: Learning, today: str) -> str:
    marks = [entry.topic, entry.kind]
    if policy.may_be_summarised(entry, today):
        marks.append("old")
    if entry.reviewed:
        marks.append("accepted")
    return f"{entry.id} [{', '.join(marks)}] {all_words(entry)}"
