"""Every change to a wiki takes the same steps: read edits back, change the store, publish."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from compile_wiki.core.errors import CompileWikiError, ProviderError
from compile_wiki.core.learning import Learning
from compile_wiki.core.project import Project
from compile_wiki.core.templates import SAMPLES, Template
from compile_wiki.delivery import guards, snapshot
from compile_wiki.llm.request import Model
from compile_wiki.reconcile import fixes, undo
from compile_wiki.reconcile.redate import redate
from compile_wiki.reconcile.status import NEEDS_REVIEW
from compile_wiki.store import Store
from compile_wiki.store.learnings import ChangeKind, Step
from compile_wiki.team import duplicates, view
from compile_wiki.wiki.history import History
from compile_wiki.wiki.readback import read_back
from compile_wiki.wiki.render import Renderer
from compile_wiki.wiki.write import EditedMeanwhile, write_and_commit

if TYPE_CHECKING:
    from compile_wiki.team.share import Report

MOST_TRIES = 5


def check_templates(project: Project) -> None:
    """Refuse a broken override before anything is spent or changed."""
    overridden = {name: template for name in SAMPLES if (template := Template.of(project, name)).is_override}
    for name, template in overridden.items():
        template.check(name)
    if overridden:
        Renderer(project).check()


@contextmanager
def editing(project: Project, store: Store, kind: ChangeKind, *, then_publish: bool = True) -> Iterator[None]:
    """Read people's edits of the pages into the store, run the body in one transaction, then publish."""
    project.refuse_if_excluded()
    check_templates(project)
    with project.lock():
        history = History(project)
        on_hold = history.why_on_hold()
        store.set_problem("midway", on_hold)
        if not on_hold:
            _read_edits(project, store, history)
        redate(store)
        with store.learnings.change(kind):
            yield
        if then_publish:
            checkouts = view.take_in(project, store)
            _hold_for_review(project, store)
            if not on_hold:
                _publish(project, store, history)
            shared = [entry for checkout in checkouts for entry in view.guarded(project, store, checkout)]
            guards.write(project, shared + store.learnings.guarded())
            snapshot.write(project, store, by_hand=kind == "command")
            view.write_declined(project, store)
            for checkout in checkouts:
                view.write(project, store, checkout)


def refresh(project: Project, store: Store) -> None:
    """Take in edits and bring the pages and the snapshot up to date. This needs no model."""
    with editing(project, store, "check"):
        pass


def summarise_later(store: Store, changed: Iterable[Learning]) -> None:
    topics = {learning.topic for learning in changed}
    store.state.to_summarise = sorted(topics.union(store.state.to_summarise))


def summarise(project: Project, store: Store, model: Model | None) -> None:
    """Have the model add to the articles of the pages that changed. The next refresh publishes them."""
    topics = store.state.to_summarise
    if topics and model and not project.is_profile and project.settings.review != "required":
        from compile_wiki.pipeline import articles  # Late: it loads pydantic.

        articles.write(project, store, topics, model)
    store.state.to_summarise = []


def share(project: Project, store: Store, ids: list[str], *, with_block: bool = False) -> "Report":
    """Write learnings to the team's folder. Refresh first, so that the store knows the team's commits."""
    from compile_wiki.team import claude_md  # These are late: most changes share nothing.
    from compile_wiki.team.share import Sharing

    instructions = claude_md.target(project.checkout) if with_block else None
    with editing(project, store, "check"):
        sharing = Sharing(project, store)
        report = sharing.run(ids)
        if instructions and claude_md.update(project, store, instructions, sharing.folder):
            report.updated.append(instructions.name)
    return report


def share_if_chosen(project: Project, store: Store) -> None:
    """Obey the `share` setting. If the folder cannot be written, say so without failing the compile."""
    store.set_problem("share", None)
    if project.settings.share:
        try:
            share(project, store, [])
        except (CompileWikiError, OSError) as error:
            store.set_problem("share", f"Nothing was shared. {error}")
            refresh(project, store)


def hide_team_duplicates(project: Project, store: Store, judge: Model) -> None:
    """If the judge is out of reach, sessions are told both wordings until a later compile."""
    with suppress(ProviderError):
        if duplicates.judge_new(project, store, judge):
            refresh(project, store)


def _read_edits(project: Project, store: Store, history: History) -> None:
    for commit, is_taken_back in history.reverted_since(store.state.wiki_head).items():
        _follow_revert(project, store, commit, is_taken_back)
    store.set_notices(read_back(project, store, history))


def _follow_revert(project: Project, store: Store, commit: str, is_taken_back: bool) -> None:
    """Undo the changes behind a commit, or make them count again. Edits by hand are read from the pages."""
    with store.learnings.change("undo"):
        committed = store.learnings.committed_in(commit, undone=not is_taken_back)
        # Whoever can write to the wiki can revert there, so that must not start or stop a guard.
        committed = [step for step in committed if not _touches_guard(step)]
        if steps := [step for step in committed if step.kind != "edit"]:
            if is_taken_back:
                undo.take_back(store.learnings, steps)
            else:
                undo.bring_back(store.learnings, steps)
            for name in store.pages.names():
                if not (project.wiki / f"{name}.md").exists():
                    store.pages.remove(name)


def _touches_guard(step: Step) -> bool:
    return bool(step.after.guards or (step.before and step.before.guards))


def _hold_for_review(project: Project, store: Store) -> None:
    if not store.state.old_fixes_rechecked:
        from compile_wiki.pipeline import old_fixes  # Late: a store needs it once.

        old_fixes.recheck(project, store)
    fixes.hold_doubtful(store)
    if project.settings.review == "required":
        with store.learnings.change("check"):
            for learning in store.learnings.unreviewed():
                learning.status, learning.note = "proposed", NEEDS_REVIEW
                store.learnings.save(learning)


def _publish(project: Project, store: Store, history: History) -> None:
    for _ in range(MOST_TRIES):
        try:
            return write_and_commit(project, store, history)
        except EditedMeanwhile:
            _read_edits(project, store, history)
            _hold_for_review(project, store)
    raise CompileWikiError(f"The pages in {project.wiki} keep changing. Run `compile-wiki` when they rest.")
