"""One sync: read the remote's logs, bring each project up to date, and push our own log."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from compile_wiki.agents import hooks
from compile_wiki.core import config
from compile_wiki.core.errors import CompileWikiError, explain
from compile_wiki.core.files import make_private
from compile_wiki.core.git.run import GitFailed, run_git
from compile_wiki.core.project import Project, known_projects
from compile_wiki.core.sync_status import FOLDER, SyncStatus
from compile_wiki.core.text.dates import timestamp
from compile_wiki.core.text.redact import Redactor
from compile_wiki.pipeline.work import catch_up
from compile_wiki.store import open_store
from compile_wiki.sync import conflicts
from compile_wiki.sync.ledger import WIPE_CLONE, Ledger, open_ledger
from compile_wiki.sync.remote import Remote, wipe_clone_if_due
from compile_wiki.sync.replica import Replica

MAIN_BRANCHES = ("refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master", "HEAD")


@dataclass
class Outcome:
    sent: int = 0
    received: int = 0
    problems: list[str] = field(default_factory=list)
    unnamed: list[str] = field(default_factory=list)  # Projects that cannot be known on another machine.
    failure: str = ""  # Why the remote could not be used.


def _profile(home: Path) -> Project:
    return Project(home, home, config.load(home, home))


def projects(home: Path) -> list[Project]:
    """The profile, and each project that is still there and not excluded."""
    return [_profile(home), *(project for project in known_projects(home) if project.root.is_dir())]


def name_of(project: Project) -> str:
    """What all machines know the project by, or "" if there is nothing."""
    if project.is_profile:
        return "the profile"
    if project.settings.sync_name:
        return project.settings.sync_name
    with open_store(project, create=False) as store:
        if not store.state.root_commit:  # It is kept, since finding it reads the whole history.
            store.state.root_commit = _root_commit(project.root)
        return store.state.root_commit


def _root_commit(root: Path) -> str:
    def git(*args: str) -> str:
        return run_git(root, *args, check=False, ours=False).decode().strip()

    if git("rev-parse", "--is-shallow-repository") != "false":
        return ""
    roots = (git("rev-list", "--max-parents=0", "--first-parent", ref, "--") for ref in MAIN_BRANCHES)
    return next(filter(None, roots), "")


@contextmanager
def _syncing(home: Path) -> Iterator[Ledger]:
    """This lock comes before those of any project."""
    folder = make_private(home / FOLDER)
    with _profile(home).lock("sync"), open_ledger(folder) as ledger:
        try:
            yield ledger
        finally:
            wipe_clone_if_due(folder, ledger)


def set_up(home: Path, url: str) -> None:
    """A remote that does not answer is not saved."""
    with _syncing(home) as ledger:
        try:
            Remote(url, home / FOLDER, ledger).tips()
        except GitFailed as error:
            raise CompileWikiError(f"Sync was not set up. {_cannot_use(url, error)}") from None
        SyncStatus(url).write(home)


def _cannot_use(url: str, error: GitFailed) -> str:
    return Redactor()(f"{url} could not be used ({error.reason}). Check that git reaches it with no prompt.")


def sync(current: Project) -> Outcome:
    """Sync every project. `current` is taken in even if it has no store yet."""
    home, outcome = current.home, Outcome()
    with _syncing(home) as ledger:
        status = SyncStatus.read(home)
        remote = Remote(status.remote, home / FOLDER, ledger)
        with _noting_failure(remote, outcome):
            outcome.problems += remote.pull(Redactor(_profile(home).settings.redact))
        for project in {one.root: one for one in (current, *projects(home))}.values():
            try:
                _update(project, ledger, outcome)
            except (CompileWikiError, OSError, sqlite3.Error) as error:
                outcome.problems.append(f"{project.root} was not synced. {explain(error) or error}")
        if not outcome.failure:
            with _noting_failure(remote, outcome):
                outcome.sent = remote.push(_excluded_stores(home, ledger))
                status.synced_at = timestamp()
        status.problems = list(filter(None, [outcome.failure, *outcome.problems]))
        status.write(home)
    return outcome


def _excluded_stores(home: Path, ledger: Ledger) -> list[str]:
    """The ledger still has what they held before they were excluded, and a new log would take it along."""
    roots = ledger.roots()
    return [
        store for store, root in roots.items() if Project(root, home, config.load(home, root)).is_excluded
    ]


@contextmanager
def _noting_failure(remote: Remote, outcome: Outcome) -> Iterator[None]:
    try:
        yield
    except GitFailed as error:
        outcome.failure = f"Sync failed, and will be tried again. {_cannot_use(remote.url, error)}"
        if not remote.is_sound():
            with remote.ledger.db:
                remote.ledger.set(WIPE_CLONE, "yes")


def _update(project: Project, ledger: Ledger, outcome: Outcome) -> None:
    if project.is_excluded:
        return
    name, is_new = name_of(project), not project.store_path.exists()
    if is_new and not ledger.has(name):
        return
    if not name:
        outcome.unnamed.append(str(project.root))
        return
    catch_up(project)
    with open_store(project) as store:
        replica = Replica(project, name, store, ledger)
        replica.collect()
        replica.take_purges()
        guarded = store.learnings.guarded()
        outcome.received += replica.take_news()
        if replica.progress.to_compare:
            conflicts.settle(replica)
        replica.collect()
        outcome.problems += replica.problems
        if guarded != store.learnings.guarded():
            hooks.follow_guards(project.home)


def take_in(project: Project) -> None:
    """Give a project that is new here what earlier syncs brought for it. The remote is not asked."""
    with _syncing(project.home) as ledger:
        _update(project, ledger, Outcome())


def follow_purge(project: Project, *, of_secrets: bool) -> None:
    """Erase our copies of what was just purged. The next sync tells the remote."""
    with _syncing(project.home) as ledger:
        if of_secrets:
            with ledger.db:
                ledger.redact(Redactor(project.settings.redact))
        elif name := name_of(project):
            with open_store(project) as store:
                replica = Replica(project, name, store, ledger)
                replica.collect()
                replica.take_purges()
