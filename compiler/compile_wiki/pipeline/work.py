"""What there is to compile."""

from dataclasses import dataclass, field
from pathlib import Path

from compile_wiki import agents
from compile_wiki.core.project import Project
from compile_wiki.store import Store
from compile_wiki.store.queue import Job

NO_FILE = [0, 0]  # The stamp of a transcript that is gone while some of its lines are still queued.


@dataclass
class Work:
    """Transcripts with lines that are unread or not yet compiled. One that has expired can be among them."""

    transcripts: agents.Stamps = field(default_factory=dict)
    redo: bool = False
    since: str = ""
    jobs: list[Job] = field(default_factory=list)  # What hooks queued, to be finished along with it.


def work_for(project: Project, store: Store, paths: list[Path], redo: bool = False, since: str = "") -> Work:
    """The work in these files and folders, or in the whole project if none is given."""
    read, unfinished = store.queue.stamps(), store.queue.unfinished()
    jobs = [] if paths else store.queue.jobs()
    if paths:
        found = agents.transcripts_under(paths)
    else:
        queued = [path for job in jobs for path in agents.with_subagents(job.path)]
        known = [*read, *queued, *store.state.unopened]
        found = dict.fromkeys(unfinished, NO_FILE) | agents.transcripts_of(project, known)
    left = {
        path: stamp for path, stamp in found.items() if redo or stamp != read.get(path) or path in unfinished
    }
    return Work(left, redo, since, jobs)
