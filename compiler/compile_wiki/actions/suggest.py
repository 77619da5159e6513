"""`guard suggest`, and the history that `guard test` replays. Neither changes the store."""

from collections.abc import Callable
from dataclasses import dataclass, field

from compile_wiki import agents
from compile_wiki.actions.cost import Estimate
from compile_wiki.actions.query import reading
from compile_wiki.core.errors import BadReply, CompileWikiError, ProviderError
from compile_wiki.core.learning import Evidence
from compile_wiki.core.logs import logging_to
from compile_wiki.core.project import Project
from compile_wiki.core.templates import Template
from compile_wiki.core.text.redact import Redactor
from compile_wiki.hook.switches import kept_out
from compile_wiki.llm.provider import open_model
from compile_wiki.llm.request import ask_all
from compile_wiki.llm.spending import Usage
from compile_wiki.pipeline.scope import Scope
from compile_wiki.store import Store
from compile_wiki.suggest.drafts import Suggestion, checked, requests_for
from compile_wiki.suggest.history import History
from compile_wiki.suggest.question import Question, question_on

NEEDS_A_MODEL = (
    "Drafting guards needs a model, and the provider is `offline`. Choose one with `compile-wiki init`, "
    "or write a guard with `compile-wiki guard add` and replay it with `compile-wiki guard test`."
)


@dataclass
class Suggested:
    history: History
    rules: int = 0  # How many the model was asked about.
    drafts: list[Suggestion] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    error: CompileWikiError | None = None  # Why some rules got no answer.


def history_of(project: Project, store: Store) -> History:
    """Without what a compile may not read: pauses, other projects, and sessions kept out or purged."""
    scope, private = Scope(project, takes_any=False), kept_out(str(project.home))
    transcripts = []
    for path in sorted(agents.transcripts_of(project, store.queue.stamps())):
        source = agents.source_of(path)
        acts = list(source.acts(path, scope.closed_times))
        sessions = {*source.sessions(path), *(act.session for act in acts)}
        is_closed = any(session in private or store.erased.holds(session) for session in sessions)
        transcripts.append((acts, is_closed))
    closed = {act.id for acts, is_closed in transcripts if is_closed for act in acts}  # Also in their forks.
    allowed = [[act for act in acts if act.id not in closed] for acts, _ in transcripts]
    return History(allowed, project.root, Redactor(project.settings.redact))


def quotes_of(store: Store, id: str) -> list[Evidence]:
    return [seen for seen in store.learnings.evidence(id) if seen.role == "user"]


def suggest(project: Project, may_send: Callable[[Estimate], bool]) -> Suggested | None:
    """None if `may_send` says no."""
    project.refuse_if_excluded()
    model = open_model(project, project.settings.for_judging())
    if not model:
        raise CompileWikiError(NEEDS_A_MODEL)
    with reading(project) as store:
        history = history_of(project, store)
        # A token is about three characters, so one rule takes a third of a request at most.
        questions = _questions(store, history, most_chars=model.request_tokens)
    system = Template.of(project, "guards").render()
    requests = requests_for(questions, system, history, model.request_tokens)
    if not may_send(Estimate(model, list(requests))):
        return None
    result, drafts = Suggested(history, len(questions)), []
    try:
        with logging_to(project.home):
            calls = ask_all(model, requests)
    finally:
        model.stop()
    for call in calls:
        try:
            drafts += call.result().guards
        except (BadReply, ProviderError) as error:
            result.error = error  # The other replies are paid for, so they are still shown.
    result.drafts, result.usage = checked(drafts, questions, history), model.usage
    return result


def _questions(store: Store, history: History, most_chars: int) -> list[Question]:
    """On each of the user's rules. Those said in the most sessions come first."""
    # Guarded rules are asked about too, so that accepting a guard leaves the cached replies valid.
    rules = [one for one in store.learnings.all("active") if one.trust == "user"]
    questions = [question_on(rule, quotes_of(store, rule.id), history, most_chars) for rule in rules]
    questions.sort(key=lambda one: (-len({seen.session for seen in one.quotes}), one.rule.first_said_at))
    return questions
