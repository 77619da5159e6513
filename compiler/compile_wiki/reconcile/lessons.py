"""Make a lesson of an error that keeps coming back, so that a session is warned before it makes it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from compile_wiki.agents import source_of
from compile_wiki.core.learning import HABIT, Evidence, Learning, make_id
from compile_wiki.core.text.dates import days_between
from compile_wiki.hook.shared.programs import given
from compile_wiki.reconcile import policy
from compile_wiki.reconcile.status import reword
from compile_wiki.sources.errors import causes_of
from compile_wiki.store import Store

RECENT_DAYS = 90
MOST_RULES = 8


def learn(store: Store) -> None:
    """A lesson says only what was seen to fail, and holds no fix. One that was removed is not made again."""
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
            lesson.said_at, lesson.sessions = at, len({seen.session for seen in evidence})
            store.learnings.save(lesson)
            for seen in evidence:
                transcript = store.queue.transcript_of(seen.line)
                agent = source_of(transcript).agent if transcript else seen.agent
                store.learnings.add_evidence(id, replace(seen, agent=agent))


def _lessons(store: Store) -> Iterator[tuple[str, str, list[Evidence]]]:
    """Each lesson's subject, which fixes its id, with its statement and one sighting from each session."""
    errors = store.failures.all()
    sessions: dict[str, dict[str, Evidence]] = defaultdict(dict)
    commands = {}
    for error in errors:
        if days_between(error.at, errors[-1].at) <= RECENT_DAYS:
            for cause, quote in causes_of(error.command, error.error).items():
                seen = Evidence(error.line, quote, "tool", error.at, error.session)
                sessions[cause].setdefault(error.session, seen)
                commands[cause] = error.command
    recurring = {cause: [*seen.values()] for cause, seen in sessions.items() if len(seen) >= HABIT}
    rules = [cause for cause in recurring if cause.startswith("rule ")]
    commonest_first = sorted(rules, key=lambda cause: -len(recurring[cause]))
    rules = sorted(commonest_first[:MOST_RULES])
    if rules:
        names = ", ".join(f"`{cause.removeprefix('rule ')}`" for cause in rules)
        statement = f"New code keeps breaking these lint rules, so follow them as you write: {names}."
        yield "rules", statement, [seen for cause in rules for seen in recurring[cause]]
    for cause, evidence in recurring.items():
        if cause.startswith("flag "):
            program, *words, flag = given(cause.rpartition(" ")[2].lstrip("-"), commands[cause])
            command = " ".join([program, *filter(str.isalpha, words[:2])])
            yield cause, f"Do not pass `{flag}` to `{command}`: it has no such option.", evidence
        elif cause.startswith("shell "):
            statement = "Quote URLs and patterns: this shell fails on a `*` or `?` that matches no file."
            yield cause, statement, evidence
