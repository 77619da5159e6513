"""Make a lesson of an error that keeps coming back, so that a session is warned before it makes it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from compile_wiki.agents import source_of
from compile_wiki.core.learning import HABIT, Evidence, Learning, make_id
from compile_wiki.core.text.dates import days_between
from compile_wiki.hook.shared.programs import given
from compile_wiki.reconcile import policy
from compile_wiki.reconcile.status import reword
from compile_wiki.sources.errors import causes_of
from compile_wiki.store import Store
from compile_wiki.store.failures import PastError

RECENT_DAYS = 90
MOST_RULES = 8


@dataclass
class Recurring:
    """An error's first occurrence in each session, oldest first, and the words that show it there."""

    cause: str  # Or, where none can be named, the signature.
    errors: list[PastError] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)


def recurring(store: Store) -> list[Recurring]:
    """The errors that came in two sessions or more, lately."""
    errors = store.failures.all()
    found: dict[str, Recurring] = {}
    for error in errors:
        if days_between(error.at, errors[-1].at) > RECENT_DAYS:
            continue
        causes = causes_of(error.command, error.error) or {error.signature: error.error}
        for cause, quote in causes.items():
            same = found.setdefault(cause, Recurring(cause))
            if all(earlier.session != error.session for earlier in same.errors):
                same.errors.append(error)
                same.evidence.append(Evidence(error.line, quote, "tool", error.at, error.session))
    return [one for one in found.values() if one.cause and len(one.errors) > 1]


def learn(store: Store) -> None:
    """Our lessons say only what was seen to fail, and hold no fix. One that was removed is not made again."""
    for subject, statement, evidence in _lessons(store):
        id, at = make_id("lesson", subject), max(seen.at for seen in evidence)
        lesson = store.learnings.get(id)
        if not lesson and id not in store.state.lessons:
            store.state.lessons = [*store.state.lessons, id]
            lesson = Learning(
                id, "pitfall", statement, at, topic="tooling", trust="observed", model="offline"
            )
        if lesson and lesson.status == "active" and policy.is_untouched(lesson):
            reword(store.learnings, lesson, statement, at)
            save(store, lesson, evidence)


def save(store: Store, lesson: Learning, evidence: list[Evidence]) -> None:
    lesson.said_at = max(seen.at for seen in evidence)
    lesson.sessions = len({seen.session for seen in evidence})
    store.learnings.save(lesson)
    for seen in evidence:
        transcript = store.queue.transcript_of(seen.line)
        agent = source_of(transcript).agent if transcript else seen.agent
        store.learnings.add_evidence(lesson.id, replace(seen, agent=agent))


def _lessons(store: Store) -> Iterator[tuple[str, str, list[Evidence]]]:
    """Each lesson's subject, which fixes its id, with its statement and one sighting from each session."""
    habits = {one.cause: one for one in recurring(store) if len(one.errors) >= HABIT}
    rules = [cause for cause in habits if cause.startswith("rule ")]
    commonest_first = sorted(rules, key=lambda cause: -len(habits[cause].errors))
    rules = sorted(commonest_first[:MOST_RULES])
    if rules:
        names = ", ".join(f"`{cause.removeprefix('rule ')}`" for cause in rules)
        statement = f"New code keeps breaking these lint rules, so follow them as you write: {names}."
        yield "rules", statement, [seen for cause in rules for seen in habits[cause].evidence]
    for cause, habit in habits.items():
        if cause.startswith("flag "):
            program, *words, flag = given(cause.rpartition(" ")[2].lstrip("-"), habit.errors[-1].command)
            command = " ".join([program, *filter(str.isalpha, words[:2])])
            yield cause, f"Do not pass `{flag}` to `{command}`: it has no such option.", habit.evidence
        elif cause.startswith("shell "):
            statement = "Quote URLs and patterns: this shell fails on a `*` or `?` that matches no file."
            yield cause, statement, habit.evidence
