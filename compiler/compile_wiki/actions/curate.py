"""A change that takes effect at once, with no model: from a command, or from a tool of the MCP server."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from compile_wiki.actions.query import owner_of, reading
from compile_wiki.core.errors import UsageError
from compile_wiki.core.learning import KINDS, Learning, Remark, make_id, topic_name
from compile_wiki.core.project import Project
from compile_wiki.core.text.dates import timestamp
from compile_wiki.core.text.lines import one_line, wording
from compile_wiki.core.text.redact import Redactor
from compile_wiki.pipeline import publish
from compile_wiki.reconcile import neighbours
from compile_wiki.reconcile.curator import Curator, only_a_person
from compile_wiki.reconcile.status import close, hand_over_guards, reopen
from compile_wiki.reconcile.undo import latest, take_back
from compile_wiki.store import Store, open_store
from compile_wiki.store.learnings import Step
from compile_wiki.team.changes import adopt
from compile_wiki.upkeep.operations import Operations
from compile_wiki.wiki.history import History

MAX_CHARS = 2000


@contextmanager
def open_curator(project: Project, by_agent: bool) -> Iterator[Curator]:
    with open_store(project) as store, publish.editing(project, store, "command"):
        waiting = {learning.id for learning in store.learnings.waiting()}
        revision = store.learnings.revision()
        yield Curator(store, by_agent)
        # The compile that found these could not put them in their page's article.
        changed = store.learnings.changed_since(revision)
        publish.summarise_later(
            store, [one for one in changed if one.id in waiting and one.status == "active"]
        )


def require_a_person(action: str, by_agent: bool) -> None:
    if by_agent:
        raise only_a_person(action)


def cleaned(project: Project, text: str) -> str:
    text = one_line(Redactor(project.settings.redact)(text))
    if not wording(text) or len(text) > MAX_CHARS:
        raise UsageError(f"A learning is one short statement, of 1 to {MAX_CHARS:,} characters.")
    return text


def remember(
    project: Project,
    text: str,
    by_agent: bool,
    kind: str = "",
    topic: str = "",
    remarks: Sequence[Remark] = (),
) -> Learning:
    """`remarks` become its evidence."""
    statement = cleaned(project, text)
    default_kind = "preference" if project.is_profile else "convention"
    kind = kind.lower() or default_kind
    if kind not in KINDS:
        raise UsageError(f"There is no kind {kind!r}. Choose from {', '.join(KINDS)}.")
    new = Learning(make_id(str(project.is_profile), wording(statement)), kind, statement, timestamp())
    new.importance = 3 if by_agent else 4
    with open_curator(project, by_agent) as curator:
        closest = neighbours.find([new], curator.store, None)
        if topic:
            new.topic = topic_name(topic)
        elif closest:
            new.topic = closest[0].old.topic
        added = curator.add(new)
        if topic and not by_agent:  # It may be one that we already had, on another page.
            added.topic = new.topic
            curator.learnings.save(added)
        # One may have been purged while the person was deciding.
        if stored := [remark for remark in remarks if curator.store.remarks.get(remark.id)]:
            Operations(curator.store).confirm(added, stored)
    with open_store(project) as store:
        return store.learnings.require(added.id)  # As published: it may be held for review.


def similar_to(project: Project, learning: Learning) -> tuple[list[Learning], list[Learning]]:
    """The learnings that it replaced, and the active ones that it may repeat or reverse."""
    with reading(project) as store:
        pairs = neighbours.find([learning], store, None)
        similar = [pair.old for pair in pairs if pair.old.status == "active" and pair.relation != "distinct"]
        return store.learnings.replaced_by(learning.id), similar


def owner_for_change(project: Project, id: str, by_agent: bool) -> Project:
    """The project or profile that holds the learning. For a person, a team entry is first made their own."""
    owner = owner_of(project, id)
    if not by_agent:
        with reading(owner) as store:
            adopt(owner, store, id)
    return owner


def forget(project: Project, id: str, by_agent: bool) -> Learning:
    with open_curator(project, by_agent) as curator:
        learning = curator.learnings.require(id)
        curator.forget(learning)
    return learning


def restore(project: Project, ids: list[str], by_agent: bool) -> None:
    with open_curator(project, by_agent) as curator:
        for id in ids:
            curator.restore(curator.learnings.require(id))


def pin(project: Project, id: str, pinned: bool, by_agent: bool) -> None:
    with open_curator(project, by_agent) as curator:
        curator.pin(curator.learnings.require(id), pinned)


def review(project: Project, ids: list[str], action: str, text: str = "") -> None:
    """Apply a person's decision, oldest learning first: keep, edit (to `text`), reject, pin or global."""
    if action == "global" and not project.is_profile:
        make_global(project, ids[0])
        return
    with open_curator(project, by_agent=False) as curator:
        learnings = sorted(map(curator.learnings.require, ids), key=lambda learning: learning.said_at)
        for id in [learning.id for learning in learnings]:
            learning = curator.learnings.require(id)  # The decision on an earlier one may have changed it.
            if action == "reject":
                curator.forget(learning)
            elif action == "pin":
                curator.pin(learning)
            elif len(ids) == 1 or learning.status in ("active", "proposed"):
                curator.restore(learning)
            if action == "edit":
                curator.edit(learning, cleaned(project, text), learning.why, learning.fix)


def undo(project: Project) -> tuple[list[Step], list[Learning]]:
    """Return the steps that were undone, and the learnings that were kept because a person changed them."""
    with project.lock("compile"), open_store(project) as store, publish.editing(project, store, "undo"):
        first, steps = store.learnings.last_change() + 1, latest(store.learnings)
        kept = take_back(store.learnings, steps)
        if steps and (commit := store.learnings.commit_of(steps[0].change)):
            _remove_pages_begun_by(commit, project, store)
        return [step for step in store.learnings.steps_since(first) if step.after.origin != "wording"], kept


def _remove_pages_begun_by(commit: str, project: Project, store: Store) -> None:
    """Delete the pages that the undone commit created, unless they have changed since."""
    history = History(project)
    for name, record in store.pages.all().items():
        if not history.why_on_hold() and record.baseline == history.as_added_by(commit, f"{name}.md"):
            store.pages.remove(name)
            (project.wiki / f"{name}.md").unlink(missing_ok=True)


def make_global(project: Project, id: str) -> None:
    """Move a learning to the user's profile. It is added there first, so that a crash loses nothing."""
    with open_store(project) as store:
        learning, evidence = store.learnings.require(id), store.learnings.evidence(id)
    with open_curator(project.profile(), by_agent=False) as curator:
        copy = replace(learning, id=make_id("profile", learning.id), files=[])
        reopen(copy)
        added = curator.add(copy)
        hand_over_guards(learning, added)
        curator.learnings.save(added)
        for seen in evidence:
            curator.learnings.add_evidence(added.id, seen)
    with open_curator(project, by_agent=False) as curator:
        accepted = curator.restore(curator.learnings.require(id))  # What it was to replace goes too.
        accepted.pinned, accepted.guards = False, []
        close(curator.learnings, accepted, "archived", curator.at, note="made global")
