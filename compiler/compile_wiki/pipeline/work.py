"""What there is to compile or to publish. Every command asks this, so it imports little."""

import time
from dataclasses import dataclass, field
from pathlib import Path

from compile_wiki import agents
from compile_wiki.core import pauses
from compile_wiki.core.errors import CompileWikiError
from compile_wiki.core.learning import fingerprint
from compile_wiki.core.project import Project
from compile_wiki.hook.shared import team
from compile_wiki.hook.shared.snapshot import Snapshot
from compile_wiki.sources.commits.source import COMMITS
from compile_wiki.store import Store, open_store
from compile_wiki.store.queue import Job

NO_FILE = [0, 0]  # The stamp of a transcript that is gone while some of its lines are still queued.
NO_COMMITS = "No commit messages were read."
NEEDS_MODEL = (
    "`offline` cannot learn from them, since its rules cannot tell a lasting reason from a passing change. "
    "They stay unread until you choose a provider with `compile-wiki init`."
)
SHALLOW = "This is a shallow clone, so older commits cannot be read. `git fetch --unshallow` gets them."


@dataclass
class Work:
    """Transcripts with lines that are unread or not yet compiled. One that has expired can be among them."""

    transcripts: agents.Stamps = field(default_factory=dict)
    redo: bool = False
    since: str = ""
    jobs: list[Job] = field(default_factory=list)  # What hooks queued, to be finished along with it.
    is_given: bool = False  # The user named the files.
    searched_at: float = 0  # When the search began, if it was for all that the project has.
    notices: list[str] = field(default_factory=list)  # Why some commits cannot be read.

    def count_transcripts(self) -> int:
        """The commit messages are queued like a transcript, and are not counted as one."""
        return len(self.transcripts.keys() - {COMMITS})


def work_for(project: Project, store: Store, paths: list[Path], redo: bool = False, since: str = "") -> Work:
    """The work in these files and folders, or in the whole project if none is given."""
    pauses.spans(project)  # Notes a pause that was made or lifted in the settings file.
    started = time.time() - 1  # A file's time can lag behind the clock.
    read, unfinished = store.queue.stamps(), store.queue.unfinished()
    jobs = [] if paths else store.queue.jobs()
    if paths:
        found = agents.transcripts_under(paths)
    else:
        queued = [path for job in jobs for path in agents.with_subagents(job.path)]
        known = [*read, *queued, *store.state.unopened]
        searched_at = 0 if redo else store.state.searched_at
        found = dict.fromkeys(unfinished, NO_FILE) | agents.transcripts_of(project, known, searched_at)
    left = {
        path: stamp for path, stamp in found.items() if redo or stamp != read.get(path) or path in unfinished
    }
    work = Work(left, redo, since, jobs, is_given=bool(paths))
    if not paths and not since:
        work.searched_at = started
    if project.settings.provider == "offline":
        work.transcripts.pop(COMMITS, None)
    if project.settings.commits:
        add_commits(project, store, work)
    return work


def add_commits(project: Project, store: Store, work: Work) -> None:
    """Add the main branch to the work if it has moved, or else note why it cannot be read."""
    from compile_wiki.core.git.main_branch import MainBranch  # Late: most commands do not run git.

    branch = MainBranch(project.root)
    try:
        state = fingerprint(*branch.heads(), *branch.cut_at)
    except CompileWikiError as error:
        work.notices.append(f"{NO_COMMITS} {error}")
        return
    if branch.cut_at:
        work.notices.append(SHALLOW)
    if project.settings.provider == "offline":
        work.notices.append(f"{NO_COMMITS} {NEEDS_MODEL}")
        return
    stamp = [0, int(state[:15], 16)]  # With no time, commits come after every session.
    if work.redo or stamp != store.queue.stamps().get(COMMITS):
        work.transcripts[COMMITS] = stamp
    elif COMMITS in store.queue.unfinished():
        work.transcripts[COMMITS] = NO_FILE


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
    is_unfinished = store.state.taken_back or store.unreflected.due()
    return not (is_pending or is_unfinished) and is_published(project, store)


def catch_up(project: Project) -> None:
    """Take in edits to the pages, if there may be any."""
    if not project.is_profile:
        pauses.spans(project)
    with open_store(project, create=False) as store:
        if is_published(project, store):
            return
    from compile_wiki.pipeline import publish  # Late: most commands find nothing to publish.

    with open_store(project) as store:
        publish.refresh(project, store)
