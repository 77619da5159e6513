"""Whether the pages still match the store. Every command asks this, so it imports little."""

from compile_wiki.core.project import Project
from compile_wiki.hook.shared import team
from compile_wiki.hook.shared.snapshot import Snapshot
from compile_wiki.pipeline.work import Work
from compile_wiki.store import Store, open_store


def is_published(project: Project, store: Store) -> bool:
    """Whether the pages and the snapshot are known to match the store, with no edit to read back."""
    if not project.is_profile and not team.is_current(str(project.folder), str(project.checkout)):
        return False
    if not project.store_path.exists():
        return not any(project.wiki.glob("user_profile.md" if project.is_profile else "wiki_*.md"))
    snapshot = Snapshot(str(project.folder))
    is_pending = store.state.uncommitted or "midway" in store.state.problems
    is_current = snapshot.data.get("revision") == store.learnings.revision() and not snapshot.is_outdated()
    return is_current and not is_pending


def is_idle(project: Project, store: Store, work: Work) -> bool:
    """Whether a compile would do nothing."""
    is_pending = work.transcripts or work.jobs or store.state.problems or store.state.to_summarise
    return not is_pending and is_published(project, store)


def catch_up(project: Project) -> None:
    """Take in edits to the pages, if there may be any."""
    with open_store(project, create=False) as store:
        if is_published(project, store):
            return
    from compile_wiki.pipeline import publish  # Late: most commands find nothing to publish.

    with open_store(project) as store:
        publish.refresh(project, store)


def owner_of(project: Project, id: str) -> Project:
    """The project, or the user's profile if the learning is there."""
    catch_up(project.profile())
    with open_store(project.profile(), create=False) as profile:
        return project.profile() if profile.learnings.get(id.strip().lower()) else project
