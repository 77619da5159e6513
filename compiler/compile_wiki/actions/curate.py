"""A change that takes effect at once, with no model: from a command, or from a tool of the MCP server."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from compile_wiki.core.errors import UsageError
from compile_wiki.core.learning import KINDS, Learning, make_id, topic_name
from compile_wiki.core.project import Project
from compile_wiki.core.text.dates import timestamp
from compile_wiki.core.text.lines import one_line, wording
from compile_wiki.core.text.redact import Redactor
from compile_wiki.pipeline import publish
from compile_wiki.reconcile import neighbours
from compile_wiki.reconcile.curator import Curator
from compile_wiki.reconcile.status import close, reopen
from compile_wiki.reconcile.undo import latest, take_back
from compile_wiki.store import Store, open_store
from compile_wiki.store.learnings import Step
from compile_wiki.wiki.history import History

MAX_CHARS = 2000


@contextmanager
def open_curator(project: Project, by_agent: bool) -> Iterator[Curator]:
    with open_store(project) as store, publish.editing(project, store, "command"):
        yield Curator(store, by_agent)


def cleaned(project: Project, text: str) -> str:
    text = one_line(Redactor(project.settings.redact)(text))
    if not wording(text) or len(text) > MAX_CHARS:
        raise UsageError(f"A learning is one short statement, of 1 to {MAX_CHARS:,} characters.")
    return text


def remember(project: Project, text: str, by_agent: bool, kind: str = "", topic: str = "") -> Learning:
    statement = cleaned(project, text)
    kind = kind.lower() or ("preference" if project.is_profile else "convention")
    if kind not in KINDS:
        raise UsageError(f"There is no kind {kind!r}. Choose from {', '.join(KINDS)}.")
    new = Learning(make_id(str(project.is_profile), wording(statement)), kind, statement, timestamp())
    new.importance = 3 if by_agent else 4
    with open_curator(project, by_agent) as curator:
        closest = neighbours.find([new], curator.store, None)[0]
        if topic:
            new.topic = topic_name(topic)
        elif closest:
            new.topic = closest[0].learning.topic
        added = curator.add(new)
        if topic and not by_agent:  # It may be one that we already had, on another page.
            added.topic = new.topic
            curator.learnings.save(added)
    with open_store(project) as store:
        return store.learnings.require(added.id)  # As published: it may be held for review.


def undo(project: Project) -> tuple[list[Step], list[Learning]]:
    """Return what was changed back, and the learnings that were kept for a person's sake."""
    with project.lock("compile"), open_store(project) as store, publish.editing(project, store, "undo"):
        first, steps = store.learnings.last_change() + 1, latest(store.learnings)
        kept = take_back(store.learnings, steps)
        if steps and (commit := store.learnings.commit_of(steps[0].change)):
            _remove_pages_begun_by(commit, project, store)
        return [step for step in store.learnings.steps_since(first) if step.after.origin != "wording"], kept


def _remove_pages_begun_by(commit: str, project: Project, store: Store) -> None:
    """A topic keeps its page once it has one, unless it never earned it. An edited page always stays."""
    history = History(project)
    for name, record in store.pages.all().items():
        if not history.is_midway() and record.baseline == history.as_added_by(commit, f"{name}.md"):
            store.pages.remove(name)
            (project.wiki / f"{name}.md").unlink(missing_ok=True)


def make_global(project: Project, id: str) -> None:
    """Move a learning to the user's profile. It is added there first, so that a crash loses nothing."""
    with open_store(project) as store:
        learning, evidence = store.learnings.require(id), store.learnings.evidence(id)
    with open_curator(project.profile(), False) as curator:
        copy = replace(learning, id=make_id("profile", learning.id), files=[])
        reopen(copy)
        added = curator.add(copy)
        for seen in evidence:
            curator.learnings.add_evidence(added.id, seen)
    with open_curator(project, False) as curator:
        accepted = curator.restore(curator.learnings.require(id))  # What it was to replace goes too.
        accepted.pinned = False
        close(curator.learnings, accepted, "archived", curator.at, note="made global")
