"""Read what is known: learnings, their history, and what a new session is told."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from compile_wiki.core.guard import describe
from compile_wiki.core.learning import Guard, Learning
from compile_wiki.core.project import Project
from compile_wiki.delivery.outcomes import take_deliveries
from compile_wiki.hook.claude_code import Payload
from compile_wiki.hook.events import Call, session_start
from compile_wiki.pipeline.work import catch_up
from compile_wiki.store import Store, open_store

PUBLIC_FIELDS = (
    *("id", "kind", "statement", "why", "fix", "topic", "files", "relations", "importance", "trust"),
    *("status", "stale", "pinned", "note", "replaces", "superseded_by", "prompt_version", "model"),
)
PUBLIC_EVIDENCE = ("quote", "role", "session", "branch", "at", "agent")


@contextmanager
def reading(project: Project) -> Iterator[Store]:
    """The project's store, with the latest edits to its pages taken in."""
    project.refuse_if_excluded()
    catch_up(project)
    with open_store(project, create=False) as store:
        take_deliveries(project, store)
        yield store


def take_in_edits(project: Project) -> None:
    """Read back any edits to the pages of the project and of the user's profile."""
    project.refuse_if_excluded()
    catch_up(project)
    catch_up(project.profile())


def to_json(learning: Learning, project: Project, store: Store) -> dict[str, Any]:
    evidence = store.learnings.evidence(learning.id)
    return {name: getattr(learning, name) for name in PUBLIC_FIELDS} | {
        "global": project.is_profile,
        "score": round(learning.score(store.today()), 4),
        "deliveries": store.deliveries.count(learning.id),
        "relapses": learning.relapses,
        "guards": learning.guards,
        "evidence": [{name: getattr(seen, name) for name in PUBLIC_EVIDENCE} for seen in evidence],
    }


def _guard_json(guard: Guard, learning: Learning, store: Store) -> dict[str, Any]:
    """`store` is that of the project whose firings are counted."""
    return guard | {
        "learning": learning.id,
        "statement": learning.statement,
        "active": learning.status == "active",
        "fires_on": describe(guard),
        "fired": store.firings.count(guard["id"]),
    }


def all_guards(project: Project, store: Store) -> list[dict[str, Any]]:
    """The guards of the project, of the user's profile and of the team, with those that have stopped."""
    learnings = store.learnings.guarded()
    if not project.is_profile:
        with open_store(project.profile(), create=False) as profile:
            learnings += profile.learnings.guarded()
        with open_store(project.team(), create=False) as view:
            learnings += [one for one in view.learnings.guarded() if one.status == "active"]
    return [_guard_json(guard, learning, store) for learning in learnings for guard in learning.guards]


def guards_in_force(project: Project, store: Store) -> list[dict[str, Any]]:
    return [row for row in all_guards(project, store) if row["active"]]


def learning_json(project: Project, id: str) -> dict[str, Any]:
    with reading(project) as store:
        return to_json(store.learnings.require(id), project, store)


def listed(project: Project, everything: bool) -> list[dict[str, Any]]:
    rows = []
    for owner in (project, project.profile()):
        with reading(owner) as store:
            learnings = store.learnings.all() if everything else store.learnings.all("active")
            # A wording that was replaced is part of its entry's history, and no learning of its own.
            rows += [to_json(one, owner, store) for one in learnings if one.origin != "wording"]
    return rows


def start_context(project: Project) -> str:
    home, root, checkout = str(project.home), str(project.root), str(project.checkout)
    return session_start.preview(Call(home, root, checkout, vars(project.settings), Payload()))


def to_review(project: Project) -> list[Learning]:
    """The learnings that wait for a decision, then those that are new and unreviewed."""
    with reading(project) as store:
        both = store.learnings.waiting() + store.learnings.unreviewed()
    return list({learning.id: learning for learning in both}.values())


def owner_of(project: Project, id: str) -> Project:
    """The project, or the user's profile if the learning is there."""
    catch_up(project.profile())
    with open_store(project.profile(), create=False) as profile:
        return project.profile() if profile.learnings.get(id.strip().lower()) else project
