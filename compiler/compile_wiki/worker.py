"""The one background process. It compiles what hooks queued, and exits when nothing is left to wait for."""

import logging
import os
import sqlite3
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from compile_wiki import agents
from compile_wiki.core import config, environment
from compile_wiki.core.errors import CompileWikiError, explain
from compile_wiki.core.files import write_text
from compile_wiki.core.logs import FILE, logging_to
from compile_wiki.core.project import Project, known_projects
from compile_wiki.core.sync_status import SyncStatus
from compile_wiki.hook import EVENTS, spool
from compile_wiki.hook.claude_code import Payload
from compile_wiki.hook.shared import team
from compile_wiki.pipeline.work import NO_FILE, Work, add_commits, catch_up
from compile_wiki.store import Store, open_store
from compile_wiki.store.queue import Job

log = logging.getLogger(__name__)

POLL_SECONDS = 0.2
SETTLE_SECONDS = 0.3  # The transcript can lag behind the hook.
RETRY_SECONDS = 600


def main(home_folder: str) -> None:
    home = Path(home_folder)
    while lock := spool.try_worker_lock(home_folder):
        with lock, logging_to(home):
            try:
                environment.restore(home)
                os.chdir(home)
                worker = Worker(home)
                worker.run()
            except CompileWikiError as error:  # The settings are broken. The spool keeps the work.
                log.warning("%s", error)
                write_text(home / spool.HALTED, str(error))
                return
        # A hook may have queued work after our last look, while we still held the lock.
        if worker.left.issuperset(spool.waiting(home_folder)):
            return


class Worker:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.next_look: dict[Path, float] = {project.root: 0 for project in known_projects(home)}
        self.woken: set[Path] = set()
        self.to_sync: set[Path] = set()  # A session has started there, or has been compiled.
        self.left: set[str] = set()  # Spool files that could not be queued, for the next worker to try.

    def run(self) -> None:
        (self.home / spool.HALTED).unlink(missing_ok=True)
        while self.home.exists():
            self.take_spool()
            for root in [root for root, at in self.next_look.items() if at <= time.time()]:
                del self.next_look[root]
                self.attend(root)
            while self.to_sync:
                _sync(self.project(self.to_sync.pop()))
            if not self.next_look:
                return
            time.sleep(POLL_SECONDS)

    def project(self, root: Path) -> Project:
        """Settings are read anew for each job, and from the user's files alone."""
        return Project(root, self.home, config.load(self.home, root))

    def take_spool(self) -> None:
        for path in spool.waiting(str(self.home)):
            if path in self.left:
                continue
            config.read_saved(self.home)  # Broken settings must halt us, not cost the job.
            try:
                event, root, raw = spool.read(path)
                project = self.project(Path(root))
                if project.is_on:
                    self.next_look[project.root] = 0
                    self.woken.add(project.root)
                    if event == "SessionStart":
                        self.to_sync.add(project.root)
                    if event == team.CHANGED:
                        _view_checkout(self.home, Path(os.fsdecode(raw)))
                    elif not EVENTS[event].handler:
                        self.queue(project, event, raw, spool.queued_at(path))
            except (ValueError, KeyError, TypeError, RecursionError) as error:
                log.warning("A hook's input could not be read (%s).", type(error).__name__)
            except CompileWikiError as error:
                log.warning("%s", error)  # `run` still finds the transcript.
            except (OSError, sqlite3.Error) as error:
                log.warning("%s", explain(error) or error)
                self.left.add(path)
                continue
            Path(path).unlink(missing_ok=True)

    def queue(self, project: Project, event: str, raw: bytes, at: float) -> None:
        """A session that moved with `/cd` is work for each project that it was in."""
        transcript = _queue(project, event, raw, at)
        for root in agents.source_of(transcript).projects_of(transcript) - {project.root}:
            if (other := self.project(root)).is_on:
                _queue(other, event, raw, at)
                self.next_look[root] = 0
                self.woken.add(root)

    def attend(self, root: Path) -> None:
        project = self.project(root)
        if not project.is_on:
            return
        try:
            with open_store(project) as store:
                due, later = _due_jobs(project, store, retry=root in self.woken)
                if due:
                    self.to_sync.add(root)
                if due or root in self.woken:
                    _compile(project, store, due)
        except Exception as error:
            _tell_user(project, error)
            return
        finally:
            self.woken.discard(root)
        if later:
            self.next_look[root] = min(job.due for job in later)


def _sync(project: Project) -> None:
    if not SyncStatus.read(project.home).remote:
        return
    from compile_wiki.sync.run import sync  # Late: a waiting worker stays small.

    try:
        sync(project)
    except Exception as error:
        log.exception("The sync failed.")
        status = SyncStatus.read(project.home)
        status.problems = [f"Sync failed. {explain(error) or f'See the log, {FILE}.'}"]
        with suppress(OSError):
            status.write(project.home)


def _view_checkout(home: Path, checkout: Path) -> None:
    project = Project.at(checkout, home)
    try:
        catch_up(project)
    except Exception as error:
        _tell_user(project, error)


def _queue(project: Project, event: str, raw: bytes, at: float) -> str:
    """Return the transcript's path."""
    payload = Payload(raw)
    session, path = str(payload.session), str(payload.transcript)
    path = os.path.realpath(path) if os.path.isfile(path) else agents.find_session(session) or path
    if not path:
        raise KeyError("transcript_path")
    ended = event != "Stop"
    due = at + max(0 if ended else project.settings.idle_seconds, SETTLE_SECONDS)
    with open_store(project) as store:
        store.queue.put_job(Job(path, session, due, ended))
    return path


def _due_jobs(project: Project, store: Store, *, retry: bool) -> tuple[list[Job], list[Job]]:
    """Return the jobs to do now, and those to wait for. The worker does not wait to retry a failed one."""
    now = time.time()
    due: list[Job] = []
    later: list[Job] = []
    for job in store.queue.jobs():
        # A long turn is still writing to its transcript, and is not idle.
        if job.due <= now and not job.ended and os.path.isfile(job.path):
            idle_at = min(os.path.getmtime(job.path), now) + project.settings.idle_seconds
            if now < idle_at:
                job = replace(job, due=idle_at)
                store.queue.put_job(job)
        if job.due > now:
            later.append(job)
        else:
            due.append(job)
    # Along with new work, failed work gets an early try: the user may have mended the cause.
    is_time = any(job.retry_at <= now and (retry or not job.retry_at) for job in due)
    if not is_time:
        return [], later
    return due, later


def _compile(project: Project, store: Store, jobs: list[Job]) -> None:
    for job in jobs:  # Set first, so that a compile that crashes the process is not tried in a loop.
        store.queue.postpone(job, time.time() + RETRY_SECONDS)
    catch_up(project.profile())
    if jobs:
        from compile_wiki.pipeline.compile import compile_project  # Late: a waiting worker stays small.

        paths = [p for job in jobs for p in agents.with_subagents(_located(job))]
        work = Work(dict.fromkeys(paths, NO_FILE) | agents.stamped(paths), jobs=jobs)
        if project.settings.commits:
            add_commits(project, store, work)
        result = compile_project(project, work)
        log.info("%s: %d transcripts, %d changes.", project.root, len(paths), len(result.steps))
    else:
        if not store.queue.jobs() and not store.queue.unfinished():
            store.set_problem("compile", None)
        catch_up(project)


def _located(job: Job) -> str:
    return job.path if os.path.isfile(job.path) else agents.find_session(job.session) or job.path


def _tell_user(project: Project, error: Exception) -> None:
    from compile_wiki.delivery import snapshot  # Late, as above.

    if known := explain(error):
        log.warning("%s: %s", project.root, known)
        message = str(known)
    else:
        log.exception("%s: the compile failed.", project.root)
        message = f"The compile hit a bug ({type(error).__name__}). See {project.home / 'logs' / FILE}."
    # The store may be the trouble, so the message goes straight to the next session too.
    with suppress(Exception), open_store(project) as store:
        store.set_problem("compile", message)
    with suppress(OSError), project.lock():
        snapshot.add_problem(project, message, time.time() + RETRY_SECONDS)
