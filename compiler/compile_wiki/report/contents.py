"""What the report shows, as plain data."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from compile_wiki.actions import repeats
from compile_wiki.actions.query import all_guards, reading, to_review
from compile_wiki.core.learning import Evidence, Learning
from compile_wiki.core.project import Project
from compile_wiki.core.text.dates import timestamp
from compile_wiki.core.text.markdown import unescape
from compile_wiki.delivery.errors import fix_to_tell
from compile_wiki.hook.shared.keywords import STOP_WORDS
from compile_wiki.llm.spending import spend_by_day
from compile_wiki.reconcile.status import MERGED
from compile_wiki.report import outcome, trends
from compile_wiki.search import graph
from compile_wiki.sources.digest import ERROR_BREAK
from compile_wiki.store import Store, open_store
from compile_wiki.store.failures import PastError
from compile_wiki.store.learnings import Step
from compile_wiki.store.pages import PageRecord
from compile_wiki.wiki.article import paragraphs
from compile_wiki.wiki.layout import description_of, layout, summary_of_page, title_of
from compile_wiki.wiki.page import SECTIONS, parse

SHOWN_FIELDS = (
    *("id", "kind", "statement", "why", "fix", "topic", "files", "importance", "trust", "status"),
    *("pinned", "stale", "note", "replaces", "superseded_by"),
)
SHOWN_EVIDENCE = ("quote", "role", "at", "session", "branch", "agent")
MOST_PASSAGES = 2000  # Of mined files. That is up to 3 MB.


def gather(project: Project) -> dict[str, Any]:
    pending = [learning.id for owner in (project, project.profile()) for learning in to_review(owner)]
    repeated = repeats.find(project, by_agent=False)
    with reading(project.profile()) as profile, reading(project) as store:
        # The project's sessions are told the user's own rules as well.
        owners = list({project.root: (project, store), project.home: (project.profile(), profile)}.values())
        records = {record.learning.id: record for _, own in owners for record in _records(own)}
        waiting = [learning.id for _, own in owners for learning in own.learnings.waiting()]
        statuses = Counter(record.learning.status for record in records.values())
        return {
            "project": project.root.name,
            "written_at": timestamp(),
            "totals": {
                "learnings": statuses["active"],
                "waiting": len(waiting),
                "deliveries": store.deliveries.total(),
                "came_again": len({(session, at) for _, session, at in store.deliveries.relapses()}),
            },
            "pages": [page for owner, own in owners for page in _pages(owner, own)],
            "entries": list(_entries(project, store, records)),
            "waiting": waiting,
            "to_review": list(dict.fromkeys(pending)),
            "repeats": [_repeat(repeat) for repeat in repeated],
            "errors": list(_errors(store)),
            "guards": all_guards(project, store),
            "mined": _mined(project, store),
            "graph": _graph(project, store),
            "growth": sorted(trends.growth(records.values())),
            "outcome": _outcome(store, repeated),
            "spend": {day: vars(usage) for day, usage in spend_by_day(project.home, project.root).items()},
            "stop_words": sorted(STOP_WORDS),
        }


def _records(store: Store) -> Iterator[trends.Record]:
    learnings = store.learnings
    for learning in learnings.all():
        # A wording that was replaced is part of its entry's history, and no learning of its own.
        if learning.origin != "wording":
            yield trends.Record(learning, learnings.evidence(learning.id), learnings.history(learning.id))


def _entries(project: Project, store: Store, own: dict[str, trends.Record]) -> Iterator[dict[str, Any]]:
    """The user's entries, then those that only the team's copy has."""
    with open_store(project.team(), create=False) as view:
        team = [one for one in view.learnings.all("active") if one.id not in own]
    delivered = _by_learning(store, store.deliveries.all())
    came_again = _by_learning(store, store.deliveries.relapses())
    for record in [*own.values(), *(trends.Record(learning, [], []) for learning in team)]:
        learning = record.learning
        yield {name: getattr(learning, name) for name in SHOWN_FIELDS} | {
            "said_at": record.said_at,
            "is_teams": learning.id not in own,
            "was_merged": learning.note == MERGED,
            "evidence": [_quote(seen) for seen in record.evidence],
            "history": [_step(step) for step in record.history],
            "delivered": len(delivered[learning.id]),
            "came_again": sorted(came_again[learning.id].values()),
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


def _quote(seen: Evidence) -> dict[str, str]:
    return {name: getattr(seen, name) for name in SHOWN_EVIDENCE}


def _repeat(repeat: repeats.Repeat) -> dict[str, Any]:
    return {
        "id": repeat.id,
        "statement": repeat.statement,
        "learning": repeat.learning.id if repeat.learning else None,
        "sessions": len(repeat.sessions()),
        "evidence": [_quote(seen) for seen in sorted(repeat.quotes(), key=lambda seen: seen.at)],
        "instruction": repeat.instruction and [repeat.instruction[0].name, repeat.instruction[1]],
    }


def _errors(store: Store) -> Iterator[dict[str, Any]]:
    """Each error with its occurrences, and the entry whose fix an agent is told."""
    branches = {handoff.session: handoff.branch for handoff in store.handoffs.latest()}
    occurrences: dict[str, list[PastError]] = defaultdict(list)
    for error in store.failures.all():
        occurrences[error.id].append(error)
    for id, seen in occurrences.items():
        told = fix_to_tell(store, id)
        yield {
            "id": id,
            "learning": told[1].id if told else None,
            "sessions": len({one.session for one in seen}),
            "occurrences": [
                {
                    "command": one.command,
                    "output": one.error.replace(ERROR_BREAK, "\n"),
                    "files": one.files + one.fixed_files,
                    "at": one.at,
                    "session": one.session,
                    "branch": branches.get(one.session, ""),
                }
                for one in reversed(seen)
            ],
        }


def _mined(project: Project, store: Store) -> dict[str, Any]:
    def shown(path: str) -> str:
        """A report may be shared, so it does not say where a file outside the project is."""
        return project.shortened(path) if project.root in Path(path).parents else Path(path).name

    passages = store.documents.after(0, "passage", MOST_PASSAGES)
    return {
        "passages": [{"id": one.id, "file": shown(one.source), "text": one.text} for one in passages],
        "left_out": store.documents.count("passage") - len(passages),
    }


def _outcome(store: Store, repeated: list[repeats.Repeat]) -> dict[str, Any]:
    measured = outcome.measure(store, repeated)
    verdict = outcome.verdict(measured.told, measured.untold)
    return asdict(measured) | {"verdict": verdict, "enough_sessions": outcome.ENOUGH_SESSIONS}


def _step(step: Step) -> dict[str, str]:
    was = step.before.text() if step.before and step.before.text() != step.after.text() else ""
    return {"at": step.at, "change": step.verb, "by": step.kind, "was": was}


def _graph(project: Project, store: Store) -> dict[str, Any]:
    """The graph without its unlinked nodes, which the pages already show."""
    whole = graph.build(store, project.root)
    shown = whole.only({end for edge in whole.edges for end in (edge.source, edge.target)}).to_json()
    for node in shown["nodes"]:
        node["label"] = node["label"].replace(ERROR_BREAK, "\n")
    return shown
