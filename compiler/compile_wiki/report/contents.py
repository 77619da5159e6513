"""What the report shows, as plain data."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from compile_wiki.core.guard import describe
from compile_wiki.core.learning import Learning
from compile_wiki.core.project import Project
from compile_wiki.core.text.dates import timestamp
from compile_wiki.core.text.markdown import unescape
from compile_wiki.llm.ledger import spend_by_day
from compile_wiki.report import trends
from compile_wiki.search import graph
from compile_wiki.store import Store
from compile_wiki.store.learnings import Step
from compile_wiki.store.pages import PageRecord
from compile_wiki.wiki.article import paragraphs
from compile_wiki.wiki.page import SECTIONS, parse
from compile_wiki.wiki.render import description_of, layout, summary_of_page, title_of

SHOWN_FIELDS = (
    *("id", "kind", "statement", "why", "fix", "topic", "files", "importance", "trust", "status"),
    *("pinned", "reviewed", "stale", "note", "replaces", "superseded_by", "said_at"),
)
SHOWN_EVIDENCE = ("quote", "role", "at", "session", "branch", "agent")


def gather(project: Project, store: Store, profile: Store) -> dict[str, Any]:
    """`profile` is the user's own store, whose rules the project's sessions are told as well."""
    owners = {project.root: (project, store), project.home: (project.profile(), profile)}.values()
    # A wording that was replaced is part of its entry's history, and no learning of its own.
    records = {
        learning.id: trends.Record(
            learning, own.learnings.evidence(learning.id), own.learnings.history(learning.id)
        )
        for _, own in owners
        for learning in own.learnings.all()
        if learning.origin != "wording"
    }
    deliveries = store.deliveries.all()
    relapses = store.deliveries.relapses()
    delivered, came_again = _by_learning(store, deliveries), _by_learning(store, relapses)
    waiting = [learning.id for _, own in owners for learning in own.learnings.waiting()]
    statuses = Counter(record.learning.status for record in records.values())
    return {
        "project": project.root.name,
        "written_at": timestamp(),
        "totals": {
            "learnings": statuses["active"],
            "waiting": len(waiting),
            "deliveries": len(deliveries),
            "came_again": len({(session, at) for _, session, at in relapses}),
        },
        "pages": [page for owner, own in owners for page in _pages(owner, own)],
        "entries": [
            _entry(record)
            | {"delivered": len(delivered[id]), "came_again": sorted(came_again[id].values())}
            | {"guards": _guards(record.learning, store)}
            for id, record in records.items()
        ],
        "waiting": waiting,
        "graph": _graph(store),
        "growth": trends.growth(records.values()),
        "corrections": trends.repeated_corrections(records.values()),
        "errors": trends.recurring_errors(store.failures.all()),
        "spend": {day: vars(usage) for day, usage in spend_by_day(project.home, project.root).items()},
    }


def _by_learning(store: Store, events: list[tuple[str, str, str]]) -> dict[str, dict[str, str]]:
    """Each id's sessions and their times. A past error's also count for the pitfall that its fix taught."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for id, session, at in events:
        found[id][session] = at
    for error in store.failures.latest_fixes():
        for pitfall in store.learnings.seen_on(error.fix_line):
            found[pitfall.id] |= found[error.id]
    return found


def _pages(project: Project, store: Store) -> Iterator[dict[str, Any]]:
    records = store.pages.all()
    for name, topics in sorted(layout(project, store).items()):
        yield {
            "name": name,
            "title": title_of(name),
            "description": description_of(name, summary_of_page(store, name)),
            "overview": _overview(records.get(name, PageRecord(name)).baseline),
            "sections": _sections(store.learnings.active_in(topics)),
        }


def _overview(page: str) -> str:
    """The article as it stands on the page, since a person may have rewritten it there."""
    intro = parse(page.partition("\n## ")[0]).intro
    lines = [line for line in intro if not line.startswith("# ")]
    return unescape("\n\n".join(" ".join(paragraph) for paragraph in paragraphs(lines)))


def _sections(learnings: list[Learning]) -> list[dict[str, Any]]:
    return [
        {"title": title, "ids": ids}
        for title, kinds in SECTIONS.items()
        if (ids := [learning.id for learning in learnings if learning.kind in kinds])
    ]


def _entry(record: trends.Record) -> dict[str, Any]:
    return {name: getattr(record.learning, name) for name in SHOWN_FIELDS} | {
        "evidence": [{name: getattr(seen, name) for name in SHOWN_EVIDENCE} for seen in record.evidence],
        "history": [_step(step) for step in record.history],
    }


def _guards(learning: Learning, store: Store) -> list[dict[str, Any]]:
    return [
        {"mode": guard["mode"], "fires_on": describe(guard), "fired": store.firings.count(guard["id"])}
        for guard in learning.guards
    ]


def _step(step: Step) -> dict[str, str]:
    was = step.before.text() if step.before and step.before.text() != step.after.text() else ""
    return {"at": step.at, "change": step.verb, "by": step.kind, "was": was}


def _graph(store: Store) -> dict[str, Any]:
    """The graph without its unlinked nodes, which the pages already show."""
    whole = graph.build(store)
    return whole.only({end for edge in whole.edges for end in (edge.source, edge.target)}).to_json()
